package landing

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"shepherd/internal/git/worktree"
)

const (
	heads = "refs/heads/"
	// lockPatience is how long another git may hold a lock that a landing needs.
	lockPatience = 2 * time.Second
	pollInterval = 20 * time.Millisecond
)

// call is how to run git. Its zero value runs it in the worktree.
type call struct {
	dir    string // another checkout
	index  string // in place of the checkout's own
	env    []string
	input  string
	acting bool
}

// try returns git's error, and does not keep it.
func (l *landing) try(c call, args ...string) (string, error) {
	if l.err != nil {
		return "", l.err
	}
	// The locked file is git's input, so a git that outlives this process keeps the next landing out.
	_, writeErr := l.lock.WriteAt([]byte(c.input), 0)
	_, seekErr := l.lock.Seek(0, io.SeekStart)
	if err := errors.Join(writeErr, seekErr, l.lock.Truncate(int64(len(c.input)))); err != nil {
		return "", err
	}
	var out strings.Builder
	run := worktree.Call{Env: c.env, Stdin: l.lock, Stdout: &out, Acting: c.acting}
	if c.index != "" {
		run.Env = append(slices.Clip(run.Env), "GIT_INDEX_FILE="+c.index)
	}
	var err error
	switch {
	case c.dir != "":
		_, err = l.w.RunIn(l.ctx, c.dir, run, args...)
	case l.bare:
		_, err = l.w.RunInRepo(l.ctx, run, args...)
	default:
		_, err = l.w.Run(l.ctx, run, args...)
	}
	if l.ctx.Err() != nil { // out may still be written to
		return "", l.ctx.Err()
	}
	return out.String(), err
}

// run returns all of git's output.
func (l *landing) run(c call, args ...string) string {
	out, err := l.try(c, args...)
	if l.check(err); err != nil {
		return ""
	}
	return out
}

// git runs in the worktree, and returns the output without its last newline.
func (l *landing) git(args ...string) string { return chomp(l.run(call{}, args...)) }

// ask is for a command whose status 1 means no.
func (l *landing) ask(args ...string) (out string, yes bool) {
	out, err := l.try(call{}, args...)
	if worktree.ExitStatus(err) != 1 {
		l.check(err)
	}
	return out, err == nil
}

func (l *landing) isAncestor(ancestor, of string) bool {
	_, yes := l.ask("merge-base", "--is-ancestor", ancestor, of)
	return yes
}

func (l *landing) snapshot() (state worktree.State) {
	if l.err == nil {
		state, l.err = worktree.Snapshot(l.ctx, l.w)
	}
	return state
}

// provide records that these paths, as they are now, are no work.
func (l *landing) provide(paths []string) {
	if l.err == nil && len(paths) > 0 {
		l.err = worktree.Provide(l.ctx, l.w, time.Time{}, paths...)
	}
}

// check keeps the first error.
func (l *landing) check(err error) {
	if l.err == nil {
		l.err = err
	}
}

func (l *landing) fail(format string, args ...any) { l.check(fmt.Errorf(format, args...)) }

// waitUntil reports whether done came true within lockPatience.
func (l *landing) waitUntil(done func() bool) bool {
	for limit := time.Now().Add(lockPatience); !done(); time.Sleep(pollInterval) {
		if l.check(l.ctx.Err()); l.err != nil || time.Now().After(limit) {
			return false
		}
	}
	return true
}

func chomp(text string) string { return strings.TrimSuffix(text, "\n") }

func splitZero(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == 0 })
}

func joinZero(parts []string) string { return strings.Join(append(slices.Clip(parts), ""), "\x00") }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func readFile(path string) string {
	content, _ := os.ReadFile(path)
	return chomp(string(content))
}
