package landing

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

const reflogMessage = "shepherd: land"

// trial is a worktree's move to a plan, with all that it takes to move back.
// Its two trees have the provided and ignored files that the move changes.
type trial struct {
	Ref      string   `json:"ref"`  // what HEAD named
	Head     string   `json:"head"` // and its commit
	Home     string   `json:"home"` // the files before
	Away     string   `json:"away"` // and after
	Provided []string `json:"provided,omitempty"`
	Moving   bool     `json:"moving,omitempty"` // each file may be either tree's, or half written
	Heads    []string `json:"heads,omitempty"`  // where the trial has had HEAD; empty while git may be moving it
	Update   *update  `json:"update,omitempty"`
}

// beginTrial moves HEAD to the plan's tip, and the files and the index to its tree.
func (l *landing) beginTrial(s start, p plan) {
	index, moving := filepath.Join(l.admin, "index"), call{index: l.file(movingIndex)}
	l.copyIndex(index, l.file(savedIndex))
	t := trial{Ref: s.ref, Head: s.Head, Away: p.tree, Moving: true}
	t.Home = l.withFilesOnDisk(s.Tree, l.diff(s.Tree, p.tree))
	var kept []string
	if t.Home != s.Tree {
		if l.snapshot() != s.State {
			l.check(errChanged)
		}
		t.Provided = pathsOf(l.diff(s.Tree, t.Home))
		t.Away, kept = l.mergeProvided(s, t.Home, p.tree)
	}
	if l.err != nil {
		return
	}
	l.record.Trial = &t
	l.save()
	l.moveFiles(t.Home, t.Away)
	if t.Away != p.tree {
		l.run(moving, "read-tree", "--reset", p.tree)
	}
	l.copyIndex(moving.index, index)
	if s.ref != heads+s.Branch { // a branch that is not the worktree's own stays where it is
		l.git("update-ref", "-m", reflogMessage, "--no-deref", "HEAD", p.tip.id, s.Head)
	} else if p.tip.id != s.Head {
		l.git("update-ref", "-m", reflogMessage, "HEAD", p.tip.id, s.Head)
	}
	l.provide(kept)
	t.Moving = l.err != nil
	l.save()
}

// mergeProvided carries what set-up changed over to the rebased files. Where
// the two clash the rebased file wins, as the check must see it.
func (l *landing) mergeProvided(s start, home, rebased string) (tree string, kept []string) {
	m := l.mergeTrees(s.Tree, rebased, home)
	provided, _ := partition(l.diff(rebased, m.tree), pathsOf(l.diff(s.Tree, home)))
	_, provided = partition(provided, m.conflicts)
	if len(m.conflicts) > 0 {
		l.say("%s replaces the worktree's own %s, which %s keeps", l.Into, list(m.conflicts), l.keepTree(home, s.Head))
	}
	return l.edit(rebased, provided), pathsOf(provided)
}

// withFilesOnDisk loads the moving index with a tree, and then with whatever on
// disk these changes would replace.
func (l *landing) withFilesOnDisk(tree string, changes []change) string {
	moving := call{index: l.file(movingIndex)}
	l.copyIndex(filepath.Join(l.admin, "index"), moving.index)
	l.run(moving, "read-tree", "--reset", tree)
	paths := untrackedInTheWay(l.w.Path, changes)
	for _, c := range changes {
		if !c.from.isAbsent() && !c.from.isSubmodule() {
			paths = append(paths, c.path)
		}
	}
	if len(paths) == 0 {
		return tree
	}
	moving.input = joinZero(paths)
	l.run(moving, "update-index", "--add", "--remove", "--replace", "--ignore-skip-worktree-entries", "-z", "--stdin")
	return chomp(l.run(moving, "write-tree"))
}

// moveFiles follows withFilesOnDisk. Git refuses it if a file has changed since.
func (l *landing) moveFiles(from, to string) {
	if from != to {
		l.run(call{index: l.file(movingIndex)}, "read-tree", "-m", "-u", "--no-recurse-submodules", from, to)
	}
}

// rest notes that any further move of HEAD, from these commits, is someone else's.
func (l *landing) rest(head string) {
	if l.err == nil {
		l.record.Trial.Heads = []string{head}
		l.save()
	}
}

// leaveUncommitted ends the trial where it is, with what the plan's tip lacks as edits.
func (l *landing) leaveUncommitted(p plan) {
	if l.err != nil {
		return
	}
	t := l.record.Trial
	t.Heads = nil
	l.save()
	// A new file that git ignores is work only while the index has it.
	ignored := splitZero(l.git("ls-files", "-z", "--cached", "--ignored", "--exclude-standard"))
	// Logged as a reset, this would look as if someone had abandoned the trial's commit.
	l.run(call{env: []string{"GIT_REFLOG_ACTION=" + reflogMessage}}, "reset", "--quiet", "--mixed", p.tip.id, "--")
	if len(ignored) > 0 {
		forced, _ := partition(l.diff(p.tip.tree, p.tree), ignored)
		l.stage(call{}, forced)
	}
	if l.err == nil {
		l.record.Trial, l.record.Folded = nil, p.folded
		l.save()
	}
}

// undoTrial puts back HEAD, the index and the files, with any edits made since.
// If that would lose something, the worktree stays as it is.
func (l *landing) undoTrial() {
	t := l.record.Trial
	if len(t.Heads) == 0 {
		l.removeOwnLocks(t)
	}
	if t.Moving {
		l.rewind(call{index: l.file(movingIndex)}, t.Away, t.Home)
	}
	if t.Moving || l.moveBack(t) {
		l.restoreHead(t)
		l.copyIndex(l.file(savedIndex), filepath.Join(l.admin, "index"))
		l.provide(t.Provided)
		l.provideUncovered(t)
	} else {
		l.say("the worktree stays rebased, as it has changed since; %s keeps the work as it was", l.record.Backup)
	}
	if l.err == nil {
		l.record.Trial = nil
		l.save()
	}
}

func (l *landing) moveBack(t *trial) bool {
	state := l.snapshot()
	ref := l.git("rev-parse", "--symbolic-full-name", "HEAD")
	if ref != t.Ref && ref != "HEAD" || len(t.Heads) > 0 && !slices.Contains(t.Heads, state.Head) {
		return false
	}
	now := l.withFilesOnDisk(state.Tree, slices.Concat(l.diff(state.Tree, t.Home), l.diff(state.Tree, t.Away)))
	m := l.mergeTrees(t.Away, t.Home, now)
	if len(m.conflicts) > 0 || l.err != nil {
		return false
	}
	edited := setOf(pathsOf(l.diff(t.Home, m.tree)))
	t.Provided = slices.DeleteFunc(t.Provided, func(path string) bool { return edited[path] })
	t.Home, t.Away, t.Moving, t.Heads = m.tree, now, true, nil
	l.save()
	l.moveFiles(t.Away, t.Home)
	return true
}

func (l *landing) restoreHead(t *trial) {
	if t.Ref != "HEAD" && l.git("rev-parse", "--symbolic-full-name", "HEAD") == "HEAD" {
		l.git("symbolic-ref", "-m", reflogMessage, "HEAD", t.Ref)
	} else {
		l.git("update-ref", "-m", reflogMessage, "HEAD", t.Head)
	}
}

// provideUncovered keeps the check's output from becoming work, when only the
// target's .gitignore covered it.
func (l *landing) provideUncovered(t *trial) {
	if slices.ContainsFunc(l.diff(t.Away, t.Home), func(c change) bool { return path.Base(c.path) == ".gitignore" }) {
		l.provide(pathsOf(l.diff(t.Home, l.snapshot().Tree, "--diff-filter=A")))
	}
}

// removeOwnLocks removes what a killed git has left. A live one soon lets go.
func (l *landing) removeOwnLocks(t *trial) {
	locks := []string{filepath.Join(l.admin, "index.lock"), filepath.Join(l.admin, "HEAD.lock")}
	if strings.HasPrefix(t.Ref, heads) {
		locks = append(locks, filepath.Join(l.w.GitDir, t.Ref+".lock"))
	}
	if !l.waitUntil(func() bool { return !slices.ContainsFunc(locks, exists) }) && l.err == nil {
		for _, lock := range locks {
			_ = os.Remove(lock)
		}
	}
}
