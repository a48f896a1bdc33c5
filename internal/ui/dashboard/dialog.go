package dashboard

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"shepherd/internal/host"
	"shepherd/internal/text/lazy"
)

const (
	// dialogReach is how many lines are read, as a dialog may be taller than its screen.
	dialogReach = 300
	// plainQuestion is how many lines count as a question that has no indent or box to show where it starts.
	plainQuestion = 8
	// mostAfterChoices is how many lines may follow a list that is still being offered.
	mostAfterChoices = 8
)

// dialog is the screen of a child that waits for a person, without blank lines and boxes.
type dialog struct {
	// before is what led up to it, and lines run from its question to the end of the screen.
	before, lines []string
	// choices is how many digits, from 1, it offers, and lastChoice is the last of the lines with one.
	choices, lastChoice int
}

var numbered = lazy.Regexp(`(?:^|[^\pL\pN.])([1-9])[.)\]] +\S`)

func readDialog(terminal host.Terminal) (dialog, error) {
	screen, err := readScreen(terminal, dialogReach)
	return findDialog(screen), err
}

func findDialog(screen string) (d dialog) {
	lines := slices.DeleteFunc(harmless(screen), func(line string) bool { return strings.TrimSpace(line) == "" })
	first, last, choices := findChoices(lines)
	start := max(len(lines)-plainQuestion, 0)
	if choices > 0 {
		start = questionStart(lines, first)
	}
	d.choices, d.lastChoice = choices, len(unboxed(lines[start:max(last+1, start)]))-1
	d.before, d.lines = unboxed(lines[:start]), unboxed(lines[start:])
	return d
}

// findChoices finds the lines of the last list that counts up from 1, if that is at the end of the screen.
func findChoices(lines []string) (first, last, choices int) {
	offered := map[string]bool{}
	for first = len(lines) - 1; first >= 0; first-- {
		for _, match := range numbered().FindAllStringSubmatch(lines[first], -1) {
			offered[match[1]], last = true, max(last, first)
		}
		if offered["1"] && offered["2"] {
			break
		}
	}
	if first < 0 || len(lines)-1-last > mostAfterChoices {
		return 0, 0, 0
	}
	for offered[strconv.Itoa(choices+1)] {
		choices++
	}
	return first, last, choices
}

// questionStart relies on how agents draw a dialog: indented or in a box, with dashed rules at most, below something that is not.
func questionStart(lines []string, firstChoice int) int {
	start := firstChoice
	for start > 0 && strings.IndexAny(lines[start-1], " │┃╌") == 0 {
		start--
	}
	if start == firstChoice {
		return max(start-plainQuestion, 0)
	}
	return start
}

func unboxed(lines []string) (kept []string) {
	for _, line := range lines {
		if !isBlank(line) {
			indent := line[:len(line)-len(strings.TrimLeft(line, " │┃"))]
			kept = append(kept, strings.TrimRight(strings.NewReplacer("│", "", "┃", "").Replace(indent)+line[len(indent):], "│┃ "))
		}
	}
	return kept
}

// offer is what an answer would agree to. A spinner or a moved cursor does not change it.
func (d dialog) offer() string { return bare(strings.Join(d.lines[:d.lastChoice+1], "")) }

// says reports whether the dialog has this text, wherever its lines break.
func (d dialog) says(text string) bool {
	return strings.Contains(bare(strings.Join(d.lines, "")), bare(text))
}

func bare(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r > unicode.MaxASCII && (unicode.IsSymbol(r) || unicode.IsPunct(r)) {
			return -1
		}
		return r
	}, text)
}
