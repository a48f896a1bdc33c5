// Package plain makes untrusted text harmless to a terminal.
package plain

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
)

// Text returns text without escape sequences and control characters, but for
// line feeds and tabs.
func Text(text string) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	if strings.ContainsRune(text, ansi.ESC) {
		// Line by line, so that a sequence with no end swallows no more than its own.
		lines := strings.Split(text, "\n")
		for i, line := range lines {
			lines[i] = ansi.Strip(line)
		}
		text = strings.Join(lines, "\n")
	}
	return strings.Map(func(c rune) rune {
		switch {
		case c == '\r':
			return '\n'
		case c != '\n' && c != '\t' && (unicode.IsControl(c) || c > unicode.MaxASCII && unicode.Is(unicode.Bidi_Control, c)):
			return -1
		}
		return c
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

// Line is Text on one line, with single spaces.
func Line(text string) string { return strings.Join(strings.Fields(Text(text)), " ") }

// FirstLine is the first line of text that is not blank, as by Line.
func FirstLine(text string) string {
	for line := range strings.Lines(text) {
		if line = Line(line); line != "" {
			return line
		}
	}
	return ""
}

// LastLine is the last line of text that is not blank, as by Line.
func LastLine(text string) string {
	text = strings.TrimSpace(text)
	return Line(text[strings.LastIndexByte(text, '\n')+1:])
}

// Count is a number and its noun, as in "1 file" and "2 files".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// Rounded is a large count in a few characters, such as 41k.
func Rounded(n int) string {
	switch {
	case n >= 1e6:
		return fmt.Sprintf("%.1fM", float64(n)/1e6)
	case n >= 1e3:
		return strconv.Itoa(n/1e3) + "k"
	default:
		return strconv.Itoa(n)
	}
}

// Clip cuts a text to about this many bytes, and marks the cut.
func Clip(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}
