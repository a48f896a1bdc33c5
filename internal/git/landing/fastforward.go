package landing

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"shepherd/internal/text/lazy"
)

// update is a fast-forward that may have begun.
type update struct {
	Branch   string `json:"branch"`
	Checkout string `json:"checkout,omitempty"`
	From     string `json:"from"`
	Result   Result `json:"result"`
}

// checkoutHook changes a checkout's files while `git update-ref` holds the
// locks of the branch and of HEAD, and has found the branch unmoved. `git merge`
// changes the files first, and takes whichever branch is checked out by then.
const checkoutHook = `#!/bin/sh
test "$1" = prepared || exit 0
test "$(git symbolic-ref -q HEAD)" = "$SHEPHERD_BRANCH" || { echo switched branches >&2; exit 1; }
git update-index -q --refresh
: >"$SHEPHERD_UPDATING"
exec git read-tree -m -u --no-recurse-submodules "$SHEPHERD_FROM" "$SHEPHERD_TO"
`

// What git says when it has refused before changing anything.
var (
	saysBusy     = lazy.Regexp(`File exists|but expected|switched branches`)
	saysInTheWay = lazy.Regexp(`(?:Entry|Untracked working tree file|Updating) '(.*?)' (?:not uptodate|would )`)
)

// fastForward moves the target to the result's commit if it is still at from.
func (l *landing) fastForward(from string, landed Result) (result Result) {
	var err error
	if !l.waitUntil(func() bool {
		result, err = l.tryFastForward(from, landed)
		return err == nil
	}) {
		l.fail("another git is at work on %s (%w); land again when it has finished", l.Into, err)
	}
	return result
}

// tryFastForward returns an error only if it is worth trying again.
func (l *landing) tryFastForward(from string, landed Result) (Result, error) {
	t, _ := l.lookUp(l.Into)
	if t.id != from {
		return Result{Code: again, Reason: l.Into + " has moved"}, nil
	}
	l.requireIdle(t)
	c, args := call{dir: t.checkout}, []string{"update-ref", "-m", reflogMessage + " " + landed.State.Branch, heads + l.Into, landed.Commit, from}
	if t.checkout != "" {
		if paths := l.inTheWay(t.checkout, l.diff(from, landed.Commit)); len(paths) > 0 {
			return blockedBy(t.checkout, paths), nil
		}
		c.env = []string{"SHEPHERD_BRANCH=" + heads + l.Into, "SHEPHERD_FROM=" + from, "SHEPHERD_TO=" + landed.Commit, "SHEPHERD_UPDATING=" + l.file(updatingFile)}
		args = append([]string{"-c", "core.hooksPath=" + l.writeHook()}, args...)
	}
	if l.check(l.ctx.Err()); l.err != nil {
		return Result{}, nil
	}
	_ = os.Remove(l.file(updatingFile))
	l.record.Trial.Update = &update{l.Into, t.checkout, from, landed}
	l.save()

	ctx := l.ctx
	l.ctx = context.WithoutCancel(ctx)
	defer func() { l.ctx = ctx }()
	_, err := l.try(c, args...)
	if err == nil {
		l.markLanded()
		return landed, nil
	}
	blocked := saysInTheWay().FindStringSubmatch(err.Error())
	if blocked == nil && !saysBusy().MatchString(err.Error()) {
		l.fail("cannot move %s: %w", l.Into, err)
		return Result{}, nil
	}
	l.record.Trial.Update = nil
	if l.save(); blocked != nil {
		return blockedBy(t.checkout, blocked[1:]), nil
	}
	return Result{}, err
}

func blockedBy(checkout string, paths []string) Result {
	reason := fmt.Sprintf("landing would overwrite %s in %s; commit, stash or move what you have there, and land again", list(paths), checkout)
	return Result{Code: InTheWay, Files: paths, Reason: reason}
}

func (l *landing) writeHook() (folder string) {
	hook := l.file("reference-transaction")
	l.check(os.WriteFile(hook, []byte(checkoutHook), 0o700))
	// Git would pass over it, and move the branch without its files.
	if unix.Access(hook, unix.X_OK) != nil {
		l.fail("no program can run from %s; check out another branch than %s, and land again", l.w.GitDir, l.Into)
	}
	return filepath.Dir(hook)
}

func (l *landing) markLanded() {
	l.record = record{ID: l.record.ID, Backup: l.record.Backup, Sent: l.record.Sent, Landed: &l.record.Trial.Update.Result}
	_ = os.Remove(l.file(savedIndex))
	_ = os.Remove(l.file(movingIndex))
	l.save()
}

// settleUpdate finds out how a fast-forward ended, and takes back one that stopped halfway.
func (l *landing) settleUpdate() {
	u := l.record.Trial.Update
	t, _ := l.lookUp(u.Branch)
	if t.id != "" && l.isAncestor(u.Result.Commit, t.id) {
		l.markLanded()
		return
	}
	begun := exists(l.file(updatingFile))
	// A lock with this landing's commit in it was left by its git, as were those that it took next.
	if lock := filepath.Join(l.w.GitDir, heads+u.Branch+".lock"); l.err == nil && readFile(lock) == u.Result.Commit {
		if u.Checkout != "" {
			index := filepath.Join(adminOf(u.Checkout), "index.lock")
			if !l.waitUntil(func() bool { return !exists(index) }) {
				_ = os.Remove(index)
			}
			_ = os.Remove(filepath.Join(adminOf(u.Checkout), "HEAD.lock"))
		}
		_ = os.Remove(lock)
	}
	if begun && t.id == u.From && t.checkout == u.Checkout {
		l.rewind(call{dir: u.Checkout}, u.Result.Commit, u.From)
	}
	if l.err == nil {
		l.record.Trial.Update = nil
		l.save()
	}
}
