package worktree

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Whatever a file is called, its name comes back from the real git unchanged.
func FuzzFileNames(f *testing.F) {
	f.Add("1 a\tb\n")
	f.Add(":(top)*\xff\" ")
	f.Fuzz(func(t *testing.T, name string) {
		if strings.ContainsAny(name, "/\x00") || strings.HasPrefix(name, ".") || strings.HasSuffix(name, ".log") {
			return
		}
		r := newFixture(t)
		write := func(dir, name, text string) error { return os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600) }
		if write(r.repo, name+".log", "mine") != nil {
			return // the file system takes no such name
		}
		r.must(write(r.repo, includeFile, "*.log\n"))
		w := r.create(r.plan(r.repo, ""), "w")
		if copied, err := os.ReadFile(filepath.Join(w.Path, name+".log")); string(copied) != "mine" {
			t.Fatalf("it was not copied: %v", err)
		}
		if write(w.Path, name, "new") != nil {
			return // a folder has that name
		}
		for _, kind := range []byte{untracked, '1'} {
			found, err := w.status(t.Context(), Call{}, "--untracked-files=all")
			if !slices.ContainsFunc(found.changes, func(c change) bool { return c.name == name && c.kind == kind }) {
				t.Fatalf("got %+v, %v", found, err)
			}
			_, _ = w.Run(t.Context(), Call{}, "add", "-A") // it refuses names such as git~1
			if staged, _ := w.Run(t.Context(), Call{}, "diff", "--cached", "--name-only"); staged == "" {
				return
			}
		}
	})
}
