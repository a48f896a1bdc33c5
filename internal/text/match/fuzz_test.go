package match

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// It finds the lines that package regexp does.
func FuzzFinder(f *testing.F) {
	f.Add(`(err|fail)+ \d`, "ok\nFAIL 1\nerr 2\n", true)
	f.Add(`(?i:sk)é|^$`, "\u017f\u212aé\n\nSKÉ", false)
	f.Fuzz(func(t *testing.T, expression, text string, ignoreCase bool) {
		pattern, err := Compile(expression, ignoreCase)
		if err != nil || !utf8.ValidString(text) { // a screen gives only UTF-8
			return
		}
		if ignoreCase {
			expression = "(?i)" + expression
		}
		reference := regexp.MustCompile(expression)
		want := slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return !reference.MatchString(line) })
		var got []string
		finder := Finder{Pattern: pattern, Found: func(line string) error { got = append(got, line); return nil }}
		if _, err := finder.Write([]byte(text + "\n")); err != nil || !slices.Equal(got, want) {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
		for _, line := range want {
			if !strings.Contains(line, pattern.Word()) {
				t.Errorf("%q lacks the word %q", line, pattern.Word())
			}
		}
	})
}
