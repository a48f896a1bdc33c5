package procfile

import (
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/subosito/gotenv"

	"shepherd/internal/launch"
)

const (
	// The library's time for a value grows with the square of its lines.
	maxLines = 10_000
	// A few lines that each use the last one twice would fill any memory.
	maxExpanded = 1 << 20
)

// checkSize adds up what the variables would come to, as the library has no limit of its own.
func checkSize(path string, lines []string, known launch.Words) error {
	if len(lines) > maxLines && strings.Join(lines[maxLines:], "\n") != "" {
		return fmt.Errorf("%s has more than %d lines; remove some", path, maxLines)
	}
	// With a zero byte for each $, which no text file has, the library replaces nothing.
	use := regexp.MustCompile(`\x00\{?([A-Z0-9_]+)`)
	total, sizes := 0, map[string]int{}
	for _, variable := range known {
		name, value, _ := strings.Cut(variable, "=")
		sizes[name] = len(value)
	}
	for at, end := 0, 0; at < len(lines); at = end {
		end = at + assignmentLines(lines[at:])
		assigned, _ := gotenv.StrictParse(strings.NewReader(strings.ReplaceAll(strings.Join(lines[at:end], "\n"), "$", "\x00")))
		for name, value := range assigned {
			size := len(value)
			for _, used := range use.FindAllStringSubmatch(value, -1) {
				size += max(sizes[used[1]], len(os.Getenv(used[1])))
			}
			sizes[name], total = size, total+len(name+"=")+size
		}
		if total > maxExpanded {
			return fmt.Errorf("%s:%d: with each $NAME replaced, the variables come to over %d MiB; shorten them", path, at+1, maxExpanded>>20)
		}
	}
	return nil
}

// assignmentLines counts the lines of the first assignment by the library's rule: a quote that its own line does not close goes on.
func assignmentLines(lines []string) int {
	line := strings.TrimSpace(lines[0])
	_, value, found := strings.Cut(line, "=")
	if !found {
		_, value, _ = strings.Cut(line, ":")
	}
	if value = strings.TrimSpace(value); value == "" || line[0] == '#' || value[0] != '"' && value[0] != '\'' {
		return 1
	}
	quote := value[:1]
	if last := strings.LastIndex(strings.TrimSpace(value[1:]), quote); last >= 0 && value[last] != '\\' {
		return 1
	}
	for i, line := range lines[1:] {
		if last := strings.LastIndex(line, quote); last == 0 || last > 0 && line[last-1] != '\\' {
			return i + 2
		}
	}
	return len(lines)
}
