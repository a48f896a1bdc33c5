package verbs

import (
	"flag"
	"slices"
	"strings"
	"testing"
)

// Sorting a command line loses no word and leaves a command alone, and a value that is taken is shown as it is meant.
func FuzzCommandLine(f *testing.F) {
	f.Add("run\x00--delay\x001h30m\x00--priority=-1\x00text\x00--retries\x003\x00--\x00ls\x00--json\x00--")
	f.Add("spawn\x00web\x00--service\x00--ready-port\x0080\x00--redy\x00-5\x002562047h")
	f.Fuzz(func(t *testing.T, joined string) {
		line := strings.Split(joined, "\x00")
		for _, word := range line {
			for _, value := range []flag.Value{new(span), new(count), new(number)} {
				if value.Set(word) != nil {
					continue
				}
				_, signed := value.(*number)
				if shown := value.String(); value.Set(shown) != nil || value.String() != shown || !signed && shown[0] == '-' {
					t.Errorf("%q is taken for %s", word, shown)
				}
			}
		}
		v, err := findVerb(line[0])
		if err != nil {
			return
		}
		line = line[1:]
		w, err := v.sort(line)
		if err != nil {
			return
		}
		words := func(line []string) []string {
			return slices.DeleteFunc(slices.Sorted(slices.Values(line)), func(word string) bool { return word == "--" })
		}
		if !slices.Equal(words(slices.Concat(w.flags, w.args, w.command)), words(line)) || !slices.Equal(w.command, line[len(line)-len(w.command):]) {
			t.Errorf("it is sorted into %q", w)
		}
	})
}
