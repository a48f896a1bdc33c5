package tasks

import (
	"fmt"
	"strings"
	"time"
	"unicode"
)

// MaxText is the most bytes that a message, a task's text or a result may have.
const MaxText = 1 << 20

const (
	maxLabel     = 200
	defaultLabel = 60
)

func checkSize(what, text string) error {
	if len(text) > MaxText {
		return fmt.Errorf("the %s is over the limit of 1 MiB; put it in a file and pass the path", what)
	}
	return nil
}

// CheckText refuses a text that is blank or over MaxText; what names it in the error.
func CheckText(what, text string) error {
	if strings.TrimSpace(text) == "" {
		return misuse("the %s is empty", what)
	}
	return checkSize(what, text)
}

// excerpt is the start of text as one harmless line of at most limit characters.
func excerpt(text string, limit int) string {
	line := make([]rune, 0, min(limit, len(text)))
	gap := false
	for _, c := range text {
		if unicode.IsSpace(c) || unicode.IsControl(c) {
			gap = len(line) > 0
			continue
		}
		if gap {
			line, gap = append(line, ' '), false
		}
		if line = append(line, c); len(line) > limit {
			return strings.TrimRight(string(line[:limit-1]), " ") + "…"
		}
	}
	return string(line)
}

// span rounds a duration down to the unit that a person would say it in.
func span(d time.Duration) string {
	switch d = max(d, 0); {
	case d < time.Minute:
		return fmt.Sprintf("%ds", d/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	default:
		return fmt.Sprintf("%dh%02dm", d/time.Hour, d%time.Hour/time.Minute)
	}
}

func words[S ~string](state S) string { return strings.ReplaceAll(string(state), "_", " ") }

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return line
}
