package landing

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"time"
)

const (
	backups    = "refs/shepherd/backup/"
	backupDays = 30
)

// backUp keeps the commits, and on top of them a commit of what is uncommitted.
func (l *landing) backUp(s start) {
	l.record.Backup = cmp.Or(l.record.Backup, l.keep(s.work, s.Head, s.Tree))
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
