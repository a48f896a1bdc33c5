package landing

import (
	"slices"
	"strings"
	"testing"
)

// The text is read as git's output, and then put into well-formed output as a file's name.
func FuzzGitOutput(f *testing.F) {
	f.Add(":100644 000000 a b D\x00a file\x00")
	f.Add("a\x00\x001\x00a\x00CONFLICT (binary)\x00text\x002\x00a\x00b\x00CONFLICT (rename/delete)\x00text\n\x00")
	f.Add("\x00-2\x00a\x00")
	f.Add("1\n\t:odd \"name\"")
	f.Fuzz(func(t *testing.T, text string) {
		fields := strings.Split(text, "\x00")
		var read merged
		read.readConflicts(fields, strings.NewReplacer())
		for _, path := range append(pathsOf(parseChanges(text)), read.conflicts...) {
			if !slices.Contains(fields, path) {
				t.Errorf("%q is no field", path)
			}
		}
		name := fields[0]
		if name == "" {
			return
		}
		want := change{name, entry{"100644", "a"}, entry{"100755", "b"}}
		if got := parseChanges(strings.Repeat(":100644 100755 a b M\x00"+name+"\x00", 2)); !slices.Equal(got, []change{want, want}) {
			t.Errorf("got %+v", got)
		}
		var m merged
		m.readConflicts([]string{name, "", "1", name, "Auto-merging", "quiet", "1", name, "CONFLICT (modify/delete)", "note", ""}, strings.NewReplacer())
		if !slices.Equal(m.conflicts, []string{name}) || !slices.Equal(m.notes, []string{"note"}) {
			t.Errorf("got %+v", m)
		}
	})
}
