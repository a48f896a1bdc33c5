package dashboard

import (
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"
)

func TestWrappingLosesNothing(t *testing.T) {
	pieces := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "--flag", "/long/path", " ", "    ", "認証", "🚀", "é", "\x1b[31m", "\x1b[0;1m", "\x1b[m"}), 0, 80)
	letters := func(text string) string { return strings.ReplaceAll(ansi.Strip(text), " ", "") }
	rapid.Check(t, func(t *rapid.T) {
		line, width := strings.Join(pieces.Draw(t, "line"), ""), rapid.IntRange(2, 100).Draw(t, "width")
		rows := wrap([]string{line}, width)
		if letters(strings.Join(rows, "")) != letters(line) || slices.ContainsFunc(rows, func(row string) bool { return ansi.StringWidth(row) > width }) {
			t.Fatalf("%q became %q", line, rows)
		}
	})
}

func TestAWrappedLineKeepsItsIndentAndColour(t *testing.T) {
	got, want := wrap([]string{"  \x1b[31mone two three\x1b[m four"}, 12), []string{"  \x1b[31mone two\x1b[m", "  \x1b[31mthree\x1b[m four"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
