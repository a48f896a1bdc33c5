package match

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func find(p *Pattern, writes ...string) (found []string) {
	finder := Finder{Pattern: p, Found: func(line string) error {
		found = append(found, line)
		return nil
	}}
	for _, text := range writes {
		_, _ = finder.Write([]byte(text))
	}
	return found
}

func TestLookingForWordsFirstLosesNoMatch(t *testing.T) {
	joined := func(parts ...string) *rapid.Generator[string] {
		return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(parts), 0, 5), func(s []string) string { return strings.Join(s, "") })
	}
	rapid.Check(t, func(t *rapid.T) {
		expression := joined("a", "Ks", "σ", "|", "?", "*", "+", "(a|k)", "(?i)", "(?-i)", "[Ss]", "^", "$", ".").Draw(t, "expression")
		ignoreCase := rapid.Bool().Draw(t, "ignoreCase")
		p, err := Compile(expression, ignoreCase)
		if err != nil {
			return
		}
		if ignoreCase {
			expression = "(?i)" + expression
		}
		lines := rapid.SliceOfN(joined("a", "A", "k", "K", "\u212a", "s", "S", "ſ", "σ", "ς", "Σ"), 1, 20).Draw(t, "lines")
		want := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return !regexp.MustCompile(expression).MatchString(line) })
		if got := find(p, strings.Join(lines, "\n")+"\n"); !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
		if slices.ContainsFunc(want, func(line string) bool { return !strings.Contains(line, p.Word()) }) {
			t.Fatalf("not all of %q have %q", want, p.Word())
		}
	})
}

func TestALongLineMatchesOnceAndAcrossItsPieces(t *testing.T) {
	filler := strings.Repeat("x", 3*overlap)
	pieces := []string{"a" + filler + "nee", "dle" + filler + "y", filler + "z\nnext\n"}
	for expression, want := range map[string]int{"needle": 1, "x": 2, "^a": 1, "^x": 0, "y$": 0, "z$": 1, "^next$": 1} {
		p, _ := Compile(expression, false)
		found := find(p, pieces...)
		if len(found) != want || slices.ContainsFunc(found, func(line string) bool { return len(line) > 2*overlap || !p.expression.MatchString(line) }) {
			t.Errorf("%s: got %.40q, want %d excerpts that match", expression, found, want)
		}
	}
}
