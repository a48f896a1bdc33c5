package review

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

// The text is read as git's output, and then put into well-formed output as a file's name.
func FuzzReviewOutput(f *testing.F) {
	const first, second = "aaaa bbbb\n", "aaaa cccc\n"
	f.Add("1\t2\ta\ttab\x00-\t-\tbinary\x00")
	f.Add("aaaa\nrefs/heads/gone missing\nbbbb")
	f.Add(first + "d\x00new\nfile\x00" + second + "d/e\x00")
	f.Add("tree\x00a\x00\x001\x00a\x00Auto-merging\x00text\n\x002\x00a\x00b\x00CONFLICT (rename/delete)\x00text\n\x00")
	f.Add("/a\x00\x009223372036854775807\x00")
	f.Fuzz(func(t *testing.T, text string) {
		fields := strings.Split(text, "\x00")
		for _, file := range parseFiles(text) {
			if !strings.Contains(text, "\t"+file.Path) || file.Added < 0 || file.Removed < 0 {
				t.Errorf("no record gives %+v", file)
			}
		}
		if ids := parseIDs(text, 3); len(ids) != 3 || strings.ContainsAny(strings.Join(ids, ""), " \n") {
			t.Errorf("three names gave %q", ids)
		}
		changed := parseChangedPaths(text, []string{first, second})
		for _, path := range candidates(changed[0], changed[1]) {
			if !strings.Contains(text, path+"\x00") {
				t.Errorf("%q ends no field", path)
			}
		}
		for path := range parseConflicts(text) {
			if !slices.Contains(fields, path) {
				t.Errorf("%q is no field", path)
			}
		}

		name := fields[0]
		// No name can start with the ids of the trees that hold it.
		if name == "" || strings.HasPrefix(name, second) {
			return
		}
		if got := parseFiles("1\t2\t" + name + "\x00-\t-\t" + name + "\x00"); !slices.Equal(got, []File{{name, 1, 2}, {name, 0, 0}}) {
			t.Errorf("got the files %+v", got)
		}
		changed = parseChangedPaths(first+name+"\x00"+second+name+"\x00"+name+"/below\x00", []string{first, second})
		if !slices.Equal(changed[0], []string{name}) || !slices.Equal(changed[1], []string{name, name + "/below"}) {
			t.Errorf("got the paths %q", changed)
		}
		if got := candidates(changed[0], changed[1][1:]); len(got) != 2 {
			t.Errorf("a file and a folder of one name gave %q", got)
		}
		merged := strings.Join([]string{"tree", name, "", "1", name, "CONFLICT (contents)", "note", "2", name, name + "2", "Auto-merging", "quiet", ""}, "\x00")
		if got := parseConflicts(merged); !maps.Equal(got, map[string]bool{name: true, name + "2": false}) {
			t.Errorf("got the conflicts %v", got)
		}
	})
}
