package guide

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"shepherd/internal/testing/rig"
)

// Shell is a script for sh -c that runs each line typed at it on a clear screen, and then prints a numbered mark.
const Shell = `stty -echo; export GIT_PAGER=cat; typed=0
while printf '\n<mark %d, status %d>\n' "$typed" $? && read -r line; do
	typed=$((typed + 1)); printf '\033[H\033[2J'; eval "$line"
done`

// The terminal is so large that no line wraps, is cut short or scrolls away.
const (
	Cols = 250
	Rows = 100
)

// shownHome is the reader's home folder on the page.
const shownHome = "/home/you"

// onlyLooks matches the commands that a reader would repeat, if they came a moment too early.
var onlyLooks = regexp.MustCompile(`^shepherd (ls|statusline|read|logs|diff|hosts)\b`)

// Follow types the page's commands at a terminal that runs Shell, in a folder that has the examples.
func Follow(t *testing.T, page string, terminal *rig.Terminal, home string) {
	steps := parse(strings.ReplaceAll(page, shownHome, home))
	if len(steps) == 0 {
		t.Fatal("the guide has no commands")
	}
	reader := &reader{terminal: terminal}
	terminal.See(`^<mark 0,`)
	for _, s := range steps {
		for giveUp := time.Now().Add(rig.Patience / 3); ; time.Sleep(100 * time.Millisecond) {
			output, status := reader.run(s.command)
			if status == s.status && s.shows(output) {
				break
			}
			if !onlyLooks.MatchString(s.command) || time.Now().After(giveUp) {
				t.Fatalf("docs/guide.md:%d: %s\nThe page has status %s and:\n%s\n\nIt gave status %s and:\n%s",
					s.line, s.command, s.status, strings.Join(s.output, "\n"), status, output)
			}
		}
	}
}

type reader struct {
	terminal *rig.Terminal
	typed    int
}

func (r *reader) run(command string) (output, status string) {
	r.typed++
	r.terminal.Type(command + "\r")
	mark := fmt.Sprintf("<mark %d, status ", r.typed)
	output, rest, _ := strings.Cut(r.terminal.See(mark+`\d+>`), mark)
	status, _, _ = strings.Cut(rest, ">")
	return output, status
}
