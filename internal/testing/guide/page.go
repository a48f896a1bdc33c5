// Package guide follows docs/guide.md as a reader would, and fails a test when
// a command does not print what the page shows.
//
// It runs each line that starts with "$ " in the page's console blocks, all in
// one shell at one terminal. A command must succeed, unless it ends with the
// comment "# exits N". The lines below it are its whole output, in which "…"
// stands for any text, and on a line of its own for any lines. Ids, commits,
// times and the width of gaps may differ.
package guide

import (
	"cmp"
	"regexp"
	"strings"
)

// step is one command, and what the page says that it does.
type step struct {
	line            int
	command, status string
	output          []string
}

var exitComment = regexp.MustCompile(`# exits (\d+)$`)

func parse(page string) (steps []step) {
	inConsole := false
	for i, line := range strings.Split(page, "\n") {
		command, isCommand := strings.CutPrefix(line, "$ ")
		switch {
		case strings.HasPrefix(line, "```"):
			inConsole = line == "```console"
		case inConsole && isCommand:
			steps = append(steps, step{line: i + 1, command: command, status: cmp.Or(statusIn(command), "0")})
		case inConsole:
			last := &steps[len(steps)-1]
			last.output = append(last.output, line)
		}
	}
	return steps
}

func statusIn(command string) string {
	if found := exitComment.FindStringSubmatch(command); found != nil {
		return found[1]
	}
	return ""
}

// varying is what differs from one run to the next, with the word that takes its place.
var varying = []struct {
	pattern *regexp.Regexp
	word    string
}{
	{regexp.MustCompile(`(shepherd-[a-z]+|worktrees/[a-z]+)-[0-9a-z]{8}\b`), "$1-ID"},
	{regexp.MustCompile(`\b([0-9a-f]{12}|[0-9a-f]{7})\b`), "COMMIT"},
	{regexp.MustCompile(`\b\d\d:\d\d\b`), "CLOCK"},
	{regexp.MustCompile(`\b(\d+(\.\d+)?(ms|[hms]))+\b`), "DURATION"},
	{regexp.MustCompile(`[ \t]+`), " "},
}

// normalize returns the lines that are not blank, without what varies.
func normalize(lines []string) (kept []string) {
	for _, line := range lines {
		for _, v := range varying {
			line = v.pattern.ReplaceAllString(line, v.word)
		}
		if line = strings.TrimSpace(line); line != "" {
			kept = append(kept, line)
		}
	}
	return kept
}

// shows reports whether the page shows this output for the step.
func (s step) shows(output string) bool {
	var pattern, got strings.Builder
	for _, line := range normalize(s.output) {
		if line == "…" {
			pattern.WriteString(`(.*\n)*`)
		} else {
			pattern.WriteString(strings.ReplaceAll(regexp.QuoteMeta(line), "…", ".*") + `\n`)
		}
	}
	for _, line := range normalize(strings.Split(output, "\n")) {
		got.WriteString(line + "\n")
	}
	return regexp.MustCompile(`\A` + pattern.String() + `\z`).MatchString(got.String())
}
