package worktree

import (
	"context"
	"errors"
	"strings"
	"testing"
)

// newLanded gives a worktree whose commits are on main, and a folder to keep its files in.
func newLanded(t *testing.T) (f fixture, w Worktree, landed State, keepDir string) {
	f, w = newWorktree(t, longFile+"; echo 1 | tee copied.log same.log; echo copied.log >.worktreeinclude")
	f.setUp(w, "echo 1 | tee made made.log")
	f.sh(w.Path, twoCommits)
	f.sh(f.repo, "git merge -q shepherd/scout")
	return f, w, f.expectSnapshot(w, ""), t.TempDir() + "/kept"
}

func (f fixture) expectRetired(w Worktree, landed State, keepDir, want string) {
	f.Helper()
	f.must(CanRetire(f.Context(), w, landed, 100))
	kept, err := Retire(f.Context(), w, landed, keepDir, 100)
	if got := strings.Join(kept, " "); err != nil || got != want {
		f.Errorf("got %q, %v", got, err)
	}
}

func TestRetireKeepsTheChildsIgnoredFiles(t *testing.T) {
	f, w, landed, keepDir := newLanded(t)
	f.sh(w.Path, `git branch -m fix; mkdir -p out.log/cache; touch out.log/cache/CACHEDIR.TAG
		echo 1 >same.log; echo 2 | tee copied.log made out.log/a; ln -s a out.log/b`)
	for range 2 {
		f.expectRetired(w, landed, keepDir, "copied.log made out.log/a out.log/b")
	}
	f.expect(keepDir, "cat copied.log made out.log/a; readlink out.log/b", "2 2 2 a")
	f.expectOnly("main")
}

func TestRetireRefusesLaterWork(t *testing.T) {
	for _, c := range []struct{ script, want string }{
		{"echo 2 >src/a", "edits"},
		{"touch new", "edits"},
		{"git commit -q --allow-empty -m more", "other commits"},
		{"git rm -q b; git commit -qm more; git reset -q --hard HEAD^", "1 abandoned commit"},
		{"echo 2 >src/a; git stash -q", "1 stashed change"},
		{"echo 2 >src/a; git add src; echo one >src/a", "1 staged file"},
		{"git init -q inner", "1 nested checkout"},
		{"git init -q deps.log/inner", "1 nested checkout"},
		{"git update-index --assume-unchanged src/a; echo 2 >src/a", "1 unchecked file"},
		{"touch lib/notes", "1 used submodule"},
		{"git worktree lock .", "locked"},
		{"git bisect start", "a git operation in progress"},
		{"rm .git", "could not be inspected"},
	} {
		t.Run(c.want, func(t *testing.T) {
			t.Parallel()
			f, w, landed, keepDir := newLanded(t)
			f.sh(w.Path, c.script)
			_, err := Retire(t.Context(), w, landed, keepDir, 1<<20)
			for _, err := range []error{err, CanRetire(t.Context(), w, landed, 1<<20)} {
				if !errors.Is(err, ErrHoldsWork) || !strings.Contains(err.Error(), "("+c.want) {
					t.Errorf("got %v", err)
				}
			}
			f.expectLeft("main shepherd/scout 2")
		})
	}
}

func TestRetireRefusesTooMuchToKeep(t *testing.T) {
	f, w, landed, keepDir := newLanded(t)
	f.sh(w.Path, "head -c 2048 /dev/zero >big.log; head -c 1024 /dev/zero >small.log")
	_, err := Retire(t.Context(), w, landed, keepDir, 100)
	if err == nil || !strings.Contains(err.Error(), `3.0 KiB, and only 100 bytes can be kept (the largest is "big.log", 2.0 KiB)`) || !missing(keepDir) {
		t.Errorf("got %v", err)
	}
	f.expectLeft("main shepherd/scout 2")
}

func TestRetireThatWasCutShort(t *testing.T) {
	f, w, landed, keepDir := newLanded(t)
	f.sh(w.Path, "echo mine >a.log")
	whole := context.WithoutCancel(t.Context())
	for _, ctx := range []context.Context{cancelledOnceThere{whole, keepDir + "/a.log"}, cancelledOnceGone{whole, w.Path + "/a.log"}} {
		if _, err := Retire(ctx, w, landed, keepDir, 100); !errors.Is(err, context.Canceled) {
			t.Fatalf("got %v", err)
		}
	}
	f.expectRetired(w, landed, keepDir, "a.log")
	f.expect(keepDir, "cat a.log", "mine")
	f.expectOnly("main")
}

func TestRetireDeletesOnlyItsOwnBranchAsItLanded(t *testing.T) {
	for _, script := range []string{
		"git branch -f shepherd/scout $(git commit-tree -p HEAD -m more HEAD^{tree})",
		"git branch -qD shepherd/scout; git branch shepherd/scout",
		"git checkout -q shepherd/scout",
	} {
		f, w, landed, keepDir := newLanded(t)
		f.sh(f.repo, "git -C ../real/w checkout -q --detach; "+script)
		f.expectRetired(w, landed, keepDir, "")
		f.expectOnly("main shepherd/scout")
	}
}
