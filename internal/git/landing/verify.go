package landing

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"shepherd/internal/git/worktree"
	"shepherd/internal/sys/disk"
)

// maxRuns limits how often a check runs because the files changed under it.
const maxRuns = 3

// Checker runs the check once, in the worktree.
type Checker func(ctx context.Context) (passed bool, err error)

// Verify runs the check until a run leaves the work as it found it, and returns
// that work's tree. The tree is "" if the files changed during every run. New
// files that prove to be the check's output are recorded as provided.
func Verify(ctx context.Context, w worktree.Worktree, check Checker) (tree string, passed bool, err error) {
	l, err := open(ctx, w, Request{Check: check}, io.Discard)
	if err != nil {
		return "", false, err
	}
	defer l.lock.Close()
	state := l.snapshot()
	state, passed = l.verify(state, l.leftByLastCheck(state))
	if l.err != nil {
		return "", false, l.err
	}
	return state.Tree, passed, nil
}

// verify is given the files that an earlier check may have made. It runs again
// after a failure too, or that run's output would pass for work the next time.
func (l *landing) verify(state worktree.State, suspects []string) (_ worktree.State, passed bool) {
	if len(suspects) == 0 && l.err == nil {
		l.err = disk.Replace(l.file(checkingFile), []byte(state.Tree))
	}
	changedIn := map[string]int{} // how many runs each path has changed in
	steady := false
	for run := 1; run <= maxRuns && !steady && l.err == nil; run++ {
		var began time.Time
		if len(suspects) > 0 {
			began, l.err = worktree.Now(l.w)
		}
		if l.err == nil {
			passed, l.err = l.Check(l.ctx)
		}
		before := state
		state = l.snapshot()
		changes := l.diff(before.Tree, state.Tree)
		output := l.findOutput(suspects, began, state.Tree, changes, changedIn)
		if len(output) > 0 {
			l.say("leaving out the check's own %s, which %s keeps", list(output), l.keepTree(state.Tree, state.Head))
			l.provide(output)
			state = l.snapshot()
		}
		_, changes = partition(changes, output)
		steady = len(changes) == 0
		suspects = l.untracked(append(suspects, addedBy(changes)...))
	}
	if l.err == nil {
		l.err = os.Remove(l.file(checkingFile))
	}
	if !steady {
		state.Tree = ""
	}
	return state, passed
}

// findOutput picks, among files that appeared during a check, those that this
// run has shown to be its own. An agent may have made one and edited it again,
// so a file must be written again just as it was, or else change in every run
// while nothing older does. In doubt it is work.
func (l *landing) findOutput(suspects []string, began time.Time, tree string, changes []change, changedIn map[string]int) (output []string) {
	changed := setOf(pathsOf(changes))
	for path := range changed {
		changedIn[path]++
	}
	_, others := partition(changes, suspects)
	written := func(path string) bool {
		var stat unix.Stat_t
		return unix.Lstat(filepath.Join(l.w.Path, path), &stat) == nil && stat.Ctim.Nano() >= began.UnixNano()
	}
	for _, path := range suspects {
		if written(path) && (!changed[path] || changedIn[path] == maxRuns && len(others) == 0) {
			output = append(output, path)
		}
	}
	if len(output) == 0 {
		return nil
	}
	// A formatter writes every file of a kind, whoever made it.
	formatted, suspect := map[string]bool{}, setOf(suspects)
	for _, path := range splitZero(l.git("ls-tree", "-r", "-z", "--name-only", tree)) {
		if !suspect[path] && !changed[path] && written(path) {
			formatted[filepath.Ext(path)] = true
		}
	}
	return slices.DeleteFunc(output, func(path string) bool { return formatted[filepath.Ext(path)] })
}

// leftByLastCheck lists the files that have appeared since a check that was cut short began.
func (l *landing) leftByLastCheck(state worktree.State) []string {
	tree := readFile(l.file(checkingFile))
	if tree == "" {
		return nil
	}
	out, _ := l.try(call{}, slices.Concat(diffTree, []string{tree, state.Tree, "--"})...) // git may have pruned the tree
	return l.untracked(addedBy(parseChanges(out)))
}

// untracked keeps the paths that nobody has added to git.
func (l *landing) untracked(paths []string) []string {
	if len(paths) == 0 {
		return nil
	}
	tracked := setOf(splitZero(l.git("ls-files", "-z")))
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return tracked[path] })
}
