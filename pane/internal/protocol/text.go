package protocol

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxReportText bounds the text of a Report.
const MaxReportText = 2048

// ReportText makes text fit for a Report.
func ReportText(text string) string {
	return FirstBytes(strings.TrimSpace(Printable(text)), MaxReportText)
}

// Printable makes text valid UTF-8 on one line, without control characters.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t':
			return ' '
		case unicode.IsControl(r):
			return -1
		}
		return r
	}, text)
}

// FirstBytes cuts text to at most limit bytes, between characters.
func FirstBytes[Text string | []byte](text Text, limit int) Text {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit]
}

// Convert turns strings into bytes, or back.
func Convert[To, From string | []byte](items []From) []To {
	out := make([]To, len(items))
	for i, item := range items {
		out[i] = To(item)
	}
	return out
}
