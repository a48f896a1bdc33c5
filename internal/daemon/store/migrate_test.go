package store

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"shepherd/tasks"
)

func formatOne(t *testing.T) (path string, contents []byte) {
	dir := t.TempDir()
	check(t, exec.Command("tar", "-xzf", "testdata/format-1.tar.gz", "-C", dir).Run())
	contents, err := os.ReadFile(filepath.Join(dir, "state.db"))
	check(t, err)
	return filepath.Join(dir, "state.db"), contents
}

func TestMigrationKeepsTheOldStoreAndListsEveryRecord(t *testing.T) {
	path, before := formatOne(t)
	s := opened(t, path)
	if kept, err := os.ReadFile(path + ".format-1"); err != nil || !bytes.Equal(kept, before) {
		t.Errorf("the old store was not kept as it was: %v", err)
	}
	check(t, s.Check())
	all, err := s.All()
	check(t, err)
	unfinished, archive, err := s.Unfinished()
	check(t, err)
	if len(unfinished.Tasks) == 0 || len(unfinished.Tasks) == len(all.Tasks) {
		t.Errorf("%d of %d tasks are unfinished", len(unfinished.Tasks), len(all.Tasks))
	}
	told := func(r *tasks.Registry) string {
		person := tasks.Caller{Herd: "default", Party: tasks.Person}
		latest, older := r.Latest(person.Herd, 2)
		data, err := json.Marshal([]any{r.Children(person.Herd), r.Tasks(person.Herd, true), r.Unread(person), r.Sent(person), latest, older, r.Uncollected(person.Herd, tasks.Blocked)})
		check(t, err)
		return string(data)
	}
	if got, want := told(tasks.New(unfinished)), told(tasks.New(all)); got != want {
		t.Errorf("from the archive:\n%s\nfrom memory:\n%s", got, want)
	}
	check(t, archive.TakeError())
}

func TestDamagedOldStoreIsNotMigrated(t *testing.T) {
	path, whole := formatOne(t)
	damaged := bytes.ReplaceAll(whole, []byte("an unread note"), []byte("an unread vote"))
	check(t, os.WriteFile(path, damaged, 0o600))
	if _, err := Open(path); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("Open says %v", err)
	}
	names, _ := filepath.Glob(path + "*")
	if now, _ := os.ReadFile(path); !bytes.Equal(now, damaged) || !slices.Equal(names, []string{path}) {
		t.Errorf("it was touched: %v", names)
	}
}
