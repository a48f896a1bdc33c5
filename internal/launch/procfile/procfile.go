// Package procfile reads a Procfile, and the .env beside it.
package procfile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"shepherd/internal/config/trust"
	"shepherd/internal/text/plain"
	"shepherd/tasks"
)

// MaxEntries bounds a Procfile.
const MaxEntries = 100

// Entry is a name and its shell line.
type Entry struct {
	Name, Command string
	Line          int
}

// Read returns the entries in their order. Unlike foreman it skips no line
// that it does not understand, as a stack would then start without a part.
func Read(path string) (entries []Entry, err error) {
	lines, err := readLines(path)
	if err != nil {
		return nil, err
	}
	for i, line := range lines {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		entry, err := parse(line, entries)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, i+1, err)
		}
		entry.Line = i + 1
		entries = append(entries, entry)
	}
	if entries == nil {
		return nil, fmt.Errorf("%s has no entries; add a line such as: web: npm start", path)
	}
	return entries, nil
}

func parse(line string, earlier []Entry) (Entry, error) {
	name, command, found := strings.Cut(line, ":")
	name, command = strings.TrimSpace(name), strings.TrimSpace(command)
	same := slices.IndexFunc(earlier, func(e Entry) bool { return e.Name == name })
	switch {
	case !found || name == "":
		return Entry{}, fmt.Errorf("%q is no entry; write NAME: COMMAND, or # before a comment", plain.Clip(line, 60))
	case tasks.CheckName(name) != nil:
		return Entry{}, tasks.CheckName(name)
	case command == "" || command[0] == '#':
		return Entry{}, fmt.Errorf("%s has no command; put it on the same line", name)
	case (len(command)-len(strings.TrimRight(command, `\`)))%2 == 1:
		return Entry{}, fmt.Errorf("the command of %s ends in a backslash; put all of it on one line", name)
	case same >= 0:
		return Entry{}, fmt.Errorf("%s is on line %d already; rename or remove one", name, earlier[same].Line)
	case len(earlier) == MaxEntries:
		return Entry{}, fmt.Errorf("more than %d entries; split the file", MaxEntries)
	}
	return Entry{Name: name, Command: command}, nil
}

func readLines(path string) ([]string, error) {
	text, err := trust.ReadText(path)
	return regexp.MustCompile(`\r*\n|\r`).Split(string(text), -1), err
}
