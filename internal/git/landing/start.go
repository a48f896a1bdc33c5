package landing

import (
	"path/filepath"
	"strings"

	"shepherd/internal/git/worktree"
)

// start is the worktree as a round finds it.
type start struct {
	worktree.State
	ref  string // what HEAD names, or "HEAD" if it is detached
	work string // Head, or a commit on it of what is uncommitted
}

func (l *landing) findStart() start {
	if operation := operationIn(l.admin); operation != "" {
		l.fail("a %s is in progress in %s; finish or abort it there, and land again", operation, l.w.Path)
	}
	if lock := filepath.Join(l.admin, "index.lock"); !l.waitUntil(func() bool { return !exists(lock) }) {
		l.fail("another git holds %s; let it finish, or delete that file if none is running", lock)
	}
	s := start{State: l.snapshot()}
	var tree string
	tree, s.ref, _ = strings.Cut(l.git("rev-parse", s.Head+"^{tree}", "--symbolic-full-name", "HEAD"), "\n")
	if s.ref == heads+l.Into {
		l.fail("the worktree has %s itself checked out; run `git switch -c NAME` there, and land again", l.Into)
	}
	if s.work = s.Head; s.Tree != tree {
		s.work = l.scratch(s.Tree, s.Head)
	}
	return s
}

// operationIn names the git operation that a checkout is in the middle of.
func operationIn(admin string) string {
	for _, operation := range []struct{ file, name string }{
		{"rebase-merge", "rebase"}, {"rebase-apply", "rebase"}, {"MERGE_HEAD", "merge"}, {"BISECT_START", "bisect"},
		{"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"}, {"sequencer", "cherry-pick or revert"},
	} {
		if exists(filepath.Join(admin, operation.file)) {
			return operation.name
		}
	}
	return ""
}
