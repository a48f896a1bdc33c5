package store

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"shepherd/internal/launch"
	"shepherd/mailbox"
	"shepherd/tasks"
)

// Each fixture is a home, with what the version that made it read from its store.
func TestFixturesOpenWhole(t *testing.T) {
	for format := 1; format <= Format; format++ {
		dir := t.TempDir()
		if said, err := exec.Command("tar", "-xzf", fmt.Sprintf("testdata/format-%d.tar.gz", format), "-C", dir).CombinedOutput(); err != nil {
			t.Fatalf("every format needs a fixture; see docs/testing.md: %s", said)
		}
		s := opened(t, filepath.Join(dir, "state.db"))
		var read struct {
			tasks.Records
			Plans  map[string]launch.Plan
			Events []tasks.Event
		}
		var err error
		read.Records, err = s.All()
		check(t, err)
		if format == 1 {
			slices.SortFunc(read.Children, func(a, b *tasks.Child) int { return strings.Compare(a.ID, b.ID) })
			slices.SortFunc(read.Tasks, func(a, b *tasks.Task) int { return strings.Compare(a.ID, b.ID) })
			slices.SortFunc(read.Messages, func(a, b *mailbox.Message) int { return strings.Compare(a.ID, b.ID) })
		}
		read.Events, err = s.Events("default", 0)
		check(t, err)
		read.Plans = map[string]launch.Plan{}
		for _, child := range read.Children {
			read.Plans[child.ID], err = s.Plan(child.ID)
			check(t, err)
		}
		now, err := json.Marshal(read)
		check(t, err)
		then, err := os.ReadFile(filepath.Join(dir, "contents.json"))
		check(t, err)
		var got, want any
		check(t, json.Unmarshal(now, &got))
		check(t, json.Unmarshal(then, &want))
		includes(t, fmt.Sprint("format ", format), got, want)
	}
}

// includes allows for fields that later versions have added.
func includes(t *testing.T, path string, got, want any) {
	switch want := want.(type) {
	case map[string]any:
		fields, _ := got.(map[string]any)
		for name, field := range want {
			includes(t, path+"."+name, fields[name], field)
		}
	case []any:
		items, _ := got.([]any)
		if len(items) != len(want) {
			t.Fatalf("%s has %d items, not %d", path, len(items), len(want))
		}
		for i, item := range want {
			includes(t, fmt.Sprintf("%s[%d]", path, i), items[i], item)
		}
	default:
		if got != want {
			t.Errorf("%s is %v, not %v", path, got, want)
		}
	}
}
