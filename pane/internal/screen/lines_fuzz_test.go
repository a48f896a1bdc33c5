package screen

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

// Lines are harmless, and the same however the output was cut into writes.
func FuzzLines(f *testing.F) {
	f.Add("1\r\n2\r\n3\n\x1b[31mneedle\x1b[m\n5\t6\r\né認 a line that is longer than a row\n\n\n\n\n10%\r99%\x1b[K\x1b[2Ax\x1b]0;a\n\u202e\xff", false)
	f.Add("a\r\n\x1b[1;4mb\n\n\n\n\n\x1b[?1049h\x1b[Hfile\n", true)
	f.Add("\x1b\x1b[mn \x1b[3\x1b[0mneedle \xc3\x1b[1m\xa9", false)
	f.Fuzz(func(t *testing.T, output string, styled bool) {
		got := linesOf(output, len(output), styled, "")
		if want := linesOf(output, 1, styled, ""); got != want {
			t.Errorf("got %q, and a byte at a time %q", got, want)
		}
		if !styled && (!utf8.ValidString(got) || strings.ContainsFunc(got, func(r rune) bool {
			return r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control)
		})) {
			t.Errorf("got %q", got)
		}
	})
}
