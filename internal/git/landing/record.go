package landing

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"shepherd/internal/git/worktree"
	"shepherd/internal/sys/disk"
)

// The files of a landing, in a folder of their own in the admin folder.
const (
	lockFile     = "lock"
	recordFile   = "record.json"
	savedIndex   = "index-before" // the worktree's own, from before a trial
	movingIndex  = "index-moving" // for changing the worktree's files
	editingIndex = "index-editing"
	updatingFile = "updating" // there while the files of the target's checkout may be half changed
	checkingFile = "checking" // there while a check runs, with the tree that it began on
)

// record is what one call leaves for the next.
type record struct {
	ID     string  `json:"id"`
	Backup string  `json:"backup,omitempty"` // the first that was made for this ID
	Landed *Result `json:"landed,omitempty"`
	Trial  *trial  `json:"trial,omitempty"`
	Folded folded  `json:"folded,omitzero"` // outlasts the ID
	Sent   sent    `json:"sent,omitzero"`   // so does this
}

// sent is the work that was last left for an arrival, which may never have come.
type sent struct {
	Branch string `json:"branch"`
	Commit string `json:"commit"`
	Onto   string `json:"onto,omitempty"`  // the branch's tip, when the work was last rebased
	Mixed  bool   `json:"mixed,omitempty"` // Onto may have earlier work of this worktree's
}

func (l *landing) file(name string) string { return filepath.Join(l.admin, "shepherd-landing", name) }

// open waits until no other landing, and no git that one started, is at work here.
func open(ctx context.Context, w worktree.Worktree, r Request, out io.Writer) (l *landing, err error) {
	l = &landing{Request: r, ctx: ctx, w: w, out: out, admin: w.AdminDir()}
	if l.admin == "" || !exists(w.Path) {
		return nil, fmt.Errorf("the worktree %s is gone; merge its branch %s yourself, if it has one", w.Path, w.Branch)
	}
	return l, l.begin()
}

func (l *landing) begin() (err error) {
	if err := os.MkdirAll(l.file(""), 0o700); err != nil {
		return err
	}
	for {
		if l.lock, err = disk.TryLock(l.file(lockFile)); err == nil {
			break
		}
		if !errors.Is(err, disk.ErrLocked) || l.ctx.Err() != nil {
			return errors.Join(l.ctx.Err(), err)
		}
		time.Sleep(pollInterval)
	}
	_ = os.Remove(l.file(movingIndex + ".lock"))
	_ = os.Remove(l.file(editingIndex + ".lock"))
	data, err := os.ReadFile(l.file(recordFile))
	if err == nil {
		err = json.Unmarshal(data, &l.record)
	}
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		_ = l.lock.Close()
		return fmt.Errorf("cannot read %s (%w); delete it, and land again", l.file(recordFile), err)
	}
	return nil
}

func (l *landing) save() {
	data, err := json.Marshal(l.record)
	if l.check(err); l.err == nil {
		l.err = disk.Replace(l.file(recordFile), data)
	}
}

// copyIndex keeps the file's time, by which git knows which entries to trust.
func (l *landing) copyIndex(from, to string) {
	info, err := os.Stat(from)
	if l.check(err); l.err != nil {
		return
	}
	data, err := os.ReadFile(from)
	if l.check(err); l.err == nil {
		draft := l.file("index-draft")
		l.err = errors.Join(os.WriteFile(draft, data, info.Mode()), os.Chtimes(draft, time.Time{}, info.ModTime()))
		if l.err == nil {
			l.err = os.Rename(draft, to)
		}
	}
}
