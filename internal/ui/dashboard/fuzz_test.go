package dashboard

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"
)

// A dialog is harmless, and offers only digits that are on the screen.
func FuzzDialog(f *testing.F) {
	f.Add("ran ls\n╭────╮\n│ Run it?\x1b[6n │\n│ ❯ 1. Yes │\n│   2) No  3] Always │\n╰────╯\n\n esc")
	f.Add("Password:")
	f.Fuzz(func(t *testing.T, screen string) {
		d := findDialog(screen)
		if shown := strings.Join(slices.Concat(d.before, d.lines), ""); strings.ContainsFunc(shown, unicode.IsControl) {
			t.Errorf("it shows %q", shown)
		}
		for choice := 1; choice <= d.choices; choice++ {
			if !strings.Contains(d.offer(), strconv.Itoa(choice)) {
				t.Errorf("choice %d is not in %q", choice, d.offer())
			}
		}
		if !d.says(d.offer()) {
			t.Errorf("%q lacks its offer %q", d.lines, d.offer())
		}
	})
}
