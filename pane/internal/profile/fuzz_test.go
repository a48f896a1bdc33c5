package profile

import (
	"bytes"
	"regexp"
	"testing"
)

// Keys keep their order, little is held back, and nothing but a colour is taken for one, as children are told it.
func FuzzSurvey(f *testing.F) {
	f.Add([]byte("a\x1b]11;rgb:ffff/ffff/ffff\x1b\\\x1b]4;1;rgba:1/2/3/4\a\x1b[4;480;640t\x1b[A\x1b[?1u\x1b[?997;2n\x1b[?62;4c\x1b"), uint8(9))
	f.Add([]byte("\x1b[6;99999999999999999999;1t\x1b]4;99999999999999999999;rgb:0/0/0\a\x1b]10;"), uint8(0))
	color := regexp.MustCompile(`^(rgb:[[:xdigit:]/]{5,14})?$`)
	f.Fuzz(func(t *testing.T, input []byte, part uint8) {
		s := Survey{cols: 80, rows: 24, open: true}
		var keys []byte
		for rest := input; len(rest) > 0; {
			n := min(int(part)+1, len(rest))
			if keys, rest = append(keys, s.Take(rest[:n])...), rest[n:]; len(s.held) > 100 {
				t.Fatalf("it holds back %q", s.held)
			}
		}
		keys = append(keys, s.TakeDoubtful()...)
		if !bytes.Contains(input, []byte("\x1b")) && !bytes.Equal(keys, input) {
			t.Errorf("the keys are %q", keys)
		}
		for _, key := range keys {
			var found bool
			if _, input, found = bytes.Cut(input, []byte{key}); !found {
				t.Fatalf("the keys %q were not typed", keys)
			}
		}
		p := s.Profile("")
		for _, c := range append(p.Colors.Palette[:], p.Colors.Foreground, p.Colors.Background, p.Colors.Cursor) {
			if !color.MatchString(c) {
				t.Errorf("a colour is %q", c)
			}
		}
		if min(p.CellWidth, p.CellHeight) < 0 || max(p.CellWidth, p.CellHeight) > 1000 {
			t.Errorf("a cell is %dx%d", p.CellWidth, p.CellHeight)
		}
	})
}
