package dashboard

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"shepherd/internal/text/lazy"
	"shepherd/internal/text/plain"
)

// harmless makes untrusted text into lines that can be drawn.
func harmless(text string) []string { return splitLines(plain.Text(text)) }

func splitLines(text string) []string {
	return strings.Split(strings.ReplaceAll(strings.TrimRight(text, "\n"), "\t", "    "), "\n")
}

// wrap breaks lines, which may hold styles, so that none is wider than width and nothing but spaces is lost.
func wrap(lines []string, width int) (wrapped []string) {
	for _, line := range lines {
		wrapped = appendWrapped(wrapped, line, max(width, 2))
	}
	return wrapped
}

// appendWrapped gives each part of a line the line's indent, and the styles that were in force.
func appendWrapped(wrapped []string, line string, width int) []string {
	text := ansi.Strip(line)
	indent := min(len(text)-len(strings.TrimLeft(text, " ")), width/4)
	for lead, styles, room := "", "", width; ; {
		end := breakPoint(line, room)
		part := lead + styles + line[:end]
		if styles = stylesAfter(styles, line[:end]); styles != "" {
			part += ansi.ResetStyle
		}
		if wrapped, line = append(wrapped, part), strings.TrimLeft(line[end:], " "); line == "" {
			return wrapped
		}
		lead, room = strings.Repeat(" ", indent), width-indent
	}
}

// breakPoint is how many bytes of a line go in a row: whole words, unless that would leave half of it empty.
func breakPoint(line string, width int) int {
	used, lastSpace := 0, 0
	for at := 0; at < len(line); {
		piece, columns, size, _ := ansi.DecodeSequence(line[at:], ansi.NormalState, nil)
		if piece == " " && used > width/2 {
			lastSpace = at
		}
		if used += columns; used > width && lastSpace > 0 {
			return lastSpace
		} else if used > width && used > columns {
			return at
		}
		at += size
	}
	return len(line)
}

// stylesAfter adds the style sequences of a text to those before it.
func stylesAfter(styles, text string) string {
	for {
		_, rest, found := strings.Cut(text, "\x1b[")
		if !found {
			return styles
		}
		var parameters string
		if parameters, text, _ = strings.Cut(rest, "m"); parameters == "" || parameters == "0" || strings.HasPrefix(parameters, "0;") {
			styles = ""
		}
		if parameters != "" && parameters != "0" {
			styles += "\x1b[" + parameters + "m"
		}
	}
}

var wideGap = lazy.Regexp(` {12,}`)

// narrowed closes the gaps with which a wider screen pushes text to its right edge, in the lines that do not fit.
func narrowed(lines []string, width int) []string {
	lines = slices.Clone(lines)
	for i, line := range lines {
		if ansi.StringWidth(line) > width {
			lines[i] = wideGap().ReplaceAllString(line, "    ")
		}
	}
	return lines
}

// isBlank reports whether a line of a screen has only spaces and the strokes of a rule or a box.
func isBlank(line string) bool {
	return !strings.ContainsFunc(ansi.Strip(line), func(r rune) bool { return r != ' ' && r != '\u00a0' && (r < '─' || r > '▟') })
}
