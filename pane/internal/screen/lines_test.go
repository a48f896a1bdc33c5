package screen

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"
)

// linesOf writes output to a small screen in parts of this size.
func linesOf(output string, part int, styled bool, wanted string) string {
	var text strings.Builder
	lines := NewLines(20, 4, func(p []byte) { text.Write(p) })
	lines.Styled, lines.Wanted = styled, []byte(wanted)
	for ; output != ""; output = output[min(part, len(output)):] {
		lines.Write([]byte(output[:min(part, len(output))]))
	}
	lines.Close()
	return text.String()
}

func TestLinesAreWhatTheTerminalShowed(t *testing.T) {
	long, many := strings.Repeat("word ", 30)+"end", strings.Repeat("line\n", 20)
	for name, c := range map[string]struct{ output, want string }{
		"line ends":      {"a\r\n\r\nb\nc", "a\n\nb\nc\n"},
		"progress":       {"10%\r50%\r100%\r\nlonger\rok\x1b[K\r\nabcdef\rXY\r\n", "100%\nok\nXYcdef\n"},
		"backspace":      {"tab\b\bhe x\b \b\r\n", "the\n"},
		"cursor up":      {many + "a 1\r\nb 1\r\n\x1b[2Aa 2\r\nb 2\r\n", many + "a 2\nb 2\n"},
		"wrapped":        {"\x1b[?25l" + long + "\r\n", long + "\n"},
		"wrapped redraw": {long + "\r\nxxxxxxxxxxxxxxxxxxxxyy\r\n\x1b[2A\x1b[Jz\r\n", long + "\nz\n"},
		"wide":           {"a" + strings.Repeat("認", 30), "a" + strings.Repeat("認", 30) + "\n"},
		"tabs":           {"a\tb\t\tc\td\te\t\n\tx", "a\tb\t\tc\td\te\t\n\tx\n"},
		"tab over text":  {"0123456789\r\tX\na\tb\rxyz", "01234567X9\nxyz     b\n"},
		"cleared":        {"old\r\n\x1b[H\x1b[2J\x1b[3Jnew\r\n", "old\nnew\n"},
		"editor left":    {"a\r\n\x1b[?1049hfile\x1b[?1049lb\r\n", "a\nb\n"},
		"editor showing": {"a\r\n\x1b[?1049h\x1b[Hfile\nx", "a\nfile\n    x\n"},
		"controls":       {"\x1b]2;title\a\x1b[31ma\x1b[m\a\x00\x7f\u009bb\u202ec\xff\n" + many, "abc\ufffd\n" + many},
		"unended string": {"a\x1b]0;b\nc\x1bPd\ne\n", "a\nc\ne\n"},
	} {
		for _, part := range []int{1, 7, 1 << 20} {
			if got := linesOf(c.output, part, false, ""); got != c.want {
				t.Errorf("%s, in parts of %d: got %q, want %q", name, part, got, c.want)
			}
		}
	}
}

func TestAStyledLineOpensAndClosesItsOwnStyle(t *testing.T) {
	got := linesOf("\x1b[31m"+strings.Repeat("a\r\n", 9)+"\x1b[m\x1b[?1000hb\r\n", 1000, true, "")
	if want := strings.Repeat("\x1b[0;31ma"+defaultStyle+"\n", 9) + "b\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// A byte at a time, nothing bypasses the screen.
func TestBypassingTheScreenChangesNoLine(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"a", "needle", "  ", "\t", "é認", "a line that is longer than a row", "\n", "\r\n", "1\r\n2\r\n3\nneedle\n5\n6\r\n", "\r", "\b", "\x7f", "\xff", "\u009b", "\u202e",
		"\x1b[31m", "\x1b[m", "\x1b[A", "\x1b[3A", "\x1b[H", "\x1b[K", "\x1b[2J", "\x1b[?1049h", "\x1b[?1049l", "\x1b[1;2r", "\x1b[r", "\x1b[?7l", "\x1b[?7h",
	})
	rapid.Check(t, func(t *rapid.T) {
		output, styled := strings.Join(rapid.SliceOfN(pieces, 0, 60).Draw(t, "output"), ""), rapid.Bool().Draw(t, "styled")
		want := linesOf(output, 1, styled, "")
		if got := linesOf(output, len(output), styled, ""); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
		if got := linesOf(output, len(output), styled, "needle"); strings.Count(got, "needle") != strings.Count(want, "needle") {
			t.Fatalf("got %q, which lacks a needle of %q", got, want)
		}
	})
}

func TestNoBytesGiveAControlCharacter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		margin := strings.Repeat("0123456789\n", 6)
		output := rapid.OneOf(rapid.String(), rapid.Map(rapid.SliceOf(rapid.Byte()), func(b []byte) string { return string(b) })).Draw(t, "output")
		got := linesOf(margin+output+margin, 1<<20, false, "")
		if !utf8.ValidString(got) || strings.ContainsFunc(got, func(r rune) bool {
			return r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control)
		}) {
			t.Fatalf("got %q", got)
		}
	})
}

func TestEightBytesAtOnceAgreeWithOneAtATime(t *testing.T) {
	for pair := range 1 << 16 {
		for at := range 8 {
			text := []byte("abcdefghi")
			text[at], text[at+1] = byte(pair>>8), byte(pair)
			want := true
			for i, b := range text[:8] {
				want = want && (printable(b) || b == '\t' || b == '\n' || b == '\r' && text[i+1] == '\n')
			}
			if simpleASCII(text) != want {
				t.Fatalf("%q: want %v", text, want)
			}
		}
	}
}

func TestFlushGivesEachLineOnceAndAgainIfItChanges(t *testing.T) {
	var got string
	lines := NewLines(20, 4, func(p []byte) { got += string(p) })
	for _, step := range []struct{ output, want string }{
		{"a\r\n\r\nb 1%", "a\n\n"},
		{"\rb 99%\r\nc\r\nc\r\n", "b 99%\nc\nc\n"},
		{"\x1b[2Ad\r\n\r\n", "d\n"},
		{strings.Repeat("x", 200), ""},
		{"\r\n", strings.Repeat("x", 200) + "\n"},
		{strings.Repeat("c\n", 30) + "last", strings.Repeat("c\n", 30)},
	} {
		got = ""
		lines.Write([]byte(step.output))
		if lines.Flush(); got != step.want {
			t.Fatalf("after %q: got %q, want %q", step.output, got, step.want)
		}
	}
	got = ""
	if lines.Close(); got != "last\n" {
		t.Errorf("at the end: got %q", got)
	}
}

func TestAnEndlessLineLeavesInPieces(t *testing.T) {
	total, longest := 0, 0
	lines := NewLines(120, 40, func(p []byte) { total, longest = total+len(p), max(longest, len(p)) })
	for range 80 {
		lines.Write([]byte(strings.Repeat("x", 64<<10)))
		lines.Flush()
	}
	if lines.Close(); total != 5<<20+1 || longest > maxLine+120 {
		t.Errorf("%d bytes came, %d at once", total, longest)
	}
}
