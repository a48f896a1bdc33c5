package procfile

import (
	"bufio"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/subosito/gotenv"

	"shepherd/internal/config/trust"
	"shepherd/internal/launch"
)

// MaxVariables bounds a .env file.
const MaxVariables = 1000

// ReadEnv returns a .env file's variables as KEY=VALUE, or none if there is no such file. A $NAME in
// a value comes from the environment, or else from an earlier line or from known. An error shows no value.
func ReadEnv(path string, known launch.Words) (env launch.Words, err error) {
	if info, err := os.Stat(path); trust.Absent(err) || err == nil && info.IsDir() {
		return nil, nil // Python's virtual environments often have this name
	}
	lines, err := readLines(path)
	if err != nil {
		return nil, err
	}
	// The library would turn ${PORT:-80} into ":-80}".
	if at := slices.IndexFunc(lines, regexp.MustCompile(`^[^#']*[^#'\\]\$\{\w+[^\w}]`).MatchString); at >= 0 {
		return nil, fmt.Errorf("%s:%d: only $NAME and ${NAME} are replaced; write the value itself, or put it in single quotes", path, at+1)
	}
	if err := checkSize(path, lines, known); err != nil {
		return nil, err
	}
	var text strings.Builder
	for _, variable := range known {
		text.WriteString(strings.Replace(variable, "=", "='", 1) + "'\n")
	}
	values, err := gotenv.StrictParse(strings.NewReader(text.String() + strings.Join(lines, "\n")))
	if err != nil {
		return nil, locate(path, lines, err)
	}
	if len(values) > MaxVariables+len(known) {
		return nil, fmt.Errorf("%s has more than %d variables; remove some", path, MaxVariables)
	}
	for name, value := range values {
		if _, isKnown := known.Lookup(name); !isKnown {
			env = append(env, name+"="+value)
		}
	}
	slices.Sort(env)
	return env, nil
}

// locate words the library's error anew, as that has no line number and may quote a secret.
func locate(path string, lines []string, fault error) error {
	if at := slices.IndexFunc(lines, func(line string) bool { return len(line) >= bufio.MaxScanTokenSize }); at >= 0 {
		return fmt.Errorf("%s:%d: a line of %d KiB or more; shorten it", path, at+1, bufio.MaxScanTokenSize>>10)
	}
	for i, line := range slices.Backward(lines) {
		_, err := gotenv.StrictParse(strings.NewReader(line))
		if err != nil && (err.Error() == fault.Error() || strings.Contains(fault.Error(), "`"+strings.TrimSpace(line)+"\n")) {
			path = fmt.Sprintf("%s:%d", path, i+1)
			break
		}
	}
	return fmt.Errorf("%s: not NAME=VALUE with its quotes closed; mend the line, or put # before it", path)
}

// Unset has a note for each $NAME in a .env file that neither env nor the environment gives a value.
func Unset(path string, env launch.Words) (notes []string) {
	lines, _ := readLines(path)
	env = slices.Concat(os.Environ(), env)
	literal, use := regexp.MustCompile(`=\s*'.*|\\.|(^|\s)#.*`), regexp.MustCompile(`\$\{?([A-Z_][A-Z0-9_]*)`)
	for i, line := range lines {
		for _, used := range use.FindAllStringSubmatch(literal.ReplaceAllString(line, ""), -1) {
			if _, isSet := env.Lookup(used[1]); isSet {
				continue
			}
			note := fmt.Sprintf("%s:%d: $%s is not set, and stands for nothing", path, i+1, used[1])
			if used[1] == "PORT" {
				note += "; each entry has its own only in the Procfile"
			}
			notes = append(notes, note)
		}
	}
	return notes
}
