package landing

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"shepherd/internal/git/worktree"
)

const (
	backups    = "refs/shepherd/backup/"
	backupDays = 30
)

// backUp keeps the commits, and on top of them a commit of what is uncommitted.
func (l *landing) backUp(s start) {
	l.record.Backup = cmp.Or(l.record.Backup, l.keep(s.work, s.Head, s.Tree))
}

// KeepChanges keeps a worktree's files if they are not as before, and returns the ref.
func KeepChanges(ctx context.Context, w worktree.Worktree, before worktree.State) (ref string, err error) {
	l, err := open(ctx, w, Request{}, io.Discard)
	if err != nil {
		return "", nil //nolint:nilerr // the worktree is gone, and its files with it
	}
	defer l.lock.Close()
	if now := l.snapshot(); now.Tree != before.Tree {
		ref = l.keepTree(now.Tree, now.Head)
	}
	return ref, l.err
}

// keepTree keeps files that a trial replaces, and returns the ref.
func (l *landing) keepTree(tree, parent string) string {
	return l.keep(l.scratch(tree, parent), parent, tree)
}

// keep names the ref by what it holds, so that a repeat makes no second one.
func (l *landing) keep(commit, head, tree string) string {
	ref := fmt.Sprintf("%s%s/%s-%.6s%.6s", backups, time.Now().UTC().Format(time.DateOnly), filepath.Base(l.admin), head, tree)
	if l.git("update-ref", ref, commit); l.err != nil {
		return ""
	}
	return ref
}

// deleteOldBackups may fail, as the next landing tries again.
func (l *landing) deleteOldBackups(refs []string) {
	var old strings.Builder
	for _, ref := range refs {
		date, _, _ := strings.Cut(strings.TrimPrefix(ref, backups), "/")
		if day, err := time.Parse(time.DateOnly, date); err == nil && time.Now().After(day.AddDate(0, 0, backupDays+1)) {
			fmt.Fprintln(&old, "delete", ref)
		}
	}
	if old.Len() > 0 {
		_, _ = l.try(call{input: old.String()}, "update-ref", "--stdin")
	}
}
