package worktree

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// comparison finds out what the target branch has already. Whatever git
// cannot answer, the target is taken to lack.
type comparison struct {
	Worktree
	ctx    context.Context
	target string // a commit
}

// compareWithTarget reports false if the target has nothing after base, and so none of the work that starts there.
func (w Worktree) compareWithTarget(ctx context.Context, base string) (comparison, bool) {
	target, err := w.targetTip(ctx)
	return comparison{w, ctx, target}, err == nil && target != "" && target != base
}

func (c comparison) git(input string, args ...string) (string, error) {
	return c.RunInRepo(c.ctx, Call{Stdin: strings.NewReader(input + "\n")}, append([]string{"--literal-pathspecs"}, args...)...)
}

// hasCommits reports whether the commits from base to tip were copied to the
// target. It may judge more loosely than lacks, as their branch stays.
func (c comparison) hasCommits(base, tip string) bool {
	if left, err := c.git("", "rev-list", "--cherry-pick", "--right-only", "--max-count=1", c.target+"..."+tip, "^"+base, "--"); err == nil && left == "" {
		return true
	}
	names, err := c.changed(base, tip)
	if err != nil || len(names) == 0 {
		return false
	}
	if lacking, err := c.lacks(base, tip); err == nil && len(lacking) == 0 {
		return true
	}
	return c.hasSquash(base, tip, names)
}

// hasSquash finds a squash even if the target has changed the same lines since.
func (c comparison) hasSquash(base, tip string, names []string) bool {
	since := base + ".." + c.target
	// `git merge --squash` lists the commits in its message, which still tells after a conflict.
	if found, _ := c.git("", "rev-list", "--max-count=1", "--grep=^commit "+tip+"$", since, "--"); found != "" {
		return true
	}
	commits, _ := c.git("", append([]string{"rev-list", "--no-merges", "--max-count=200", since, "--"}, names...)...)
	if commits == "" {
		return false
	}
	patchIDs := func(pairs string) []string {
		patches, _ := c.git(pairs, append([]string{"diff-tree", "--stdin", "-p", "-U0", "--full-index", "--"}, names...)...)
		ids, _ := c.git(patches, "patch-id", "--stable")
		return strings.Fields(ids)
	}
	own := patchIDs(tip + " " + base)
	return len(own) > 0 && slices.Contains(patchIDs(commits), own[0])
}

// changed is sorted.
func (c comparison) changed(from, to string) ([]string, error) {
	out, err := c.git("", "diff-tree", "-r", "-z", "--name-only", "--ignore-submodules=none", from, to, "--")
	return slices.Sorted(slices.Values(splitNonEmpty(out, "\x00"))), err
}

// lacks lists, sorted, the files whose change between two trees the target's files do not show.
func (c comparison) lacks(from, to string) ([]string, error) {
	names, err := c.changed(from, to)
	if err != nil {
		return nil, err
	}
	unlike, err := c.changed(c.target, to)
	if err != nil {
		return nil, err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !inSorted(unlike, name) })
	if len(names) > 0 && c.canUndo(from, to, names) {
		return nil, nil
	}
	return names, nil
}

// canUndo reports whether a change could be taken back out of the target, which then has it among others.
func (c comparison) canUndo(from, to string, names []string) bool {
	patch, err := c.git("", append([]string{"diff-tree", "-p", "--binary", from, to, "--"}, names...)...)
	if err != nil || strings.Contains(patch, "\nold mode ") { // git apply only warns of a wrong mode
		return false
	}
	dir, err := os.MkdirTemp(c.AdminDir(), "shepherd-index-") // where what a crash leaves goes with the worktree
	if err != nil {
		return false
	}
	defer os.RemoveAll(dir)
	call := Call{Env: []string{"GIT_INDEX_FILE=" + filepath.Join(dir, "index")}}
	if _, err = c.RunInRepo(c.ctx, call, "-c", "core.splitIndex=false", "read-tree", c.target); err == nil {
		call.Stdin = strings.NewReader(patch + "\n")
		_, err = c.RunInRepo(c.ctx, call, "apply", "--cached", "--check", "--reverse", "--no-ignore-whitespace", "--whitespace=nowarn")
	}
	return err == nil
}

func inSorted(names []string, name string) bool {
	_, found := slices.BinarySearch(names, name)
	return found
}

// isMerged reports whether the target has the work that ends in a commit.
func (in *inspection) isMerged(tip string) bool {
	base, err := in.ownBase(in.ctx, tip)
	if err != nil {
		return false
	}
	c, moved := in.compareWithTarget(in.ctx, base)
	if !moved {
		return false
	}
	if c.hasCommits(base, tip) {
		return true
	}
	// The target may have got them together with later edits to the same lines.
	edits := in.mergedEdits()
	return edits.head == tip && edits.all
}

// mergedEdits is what the target has of the uncommitted work.
type mergedEdits struct {
	head  string
	names []string // sorted
	all   bool     // the commits too
}

// mergedEdits takes a snapshot at most once, and only if the target has moved.
func (in *inspection) mergedEdits() mergedEdits {
	if in.merged != nil {
		return *in.merged
	}
	in.merged = &mergedEdits{}
	c, moved := in.compareWithTarget(in.ctx, in.Base)
	if !moved {
		return *in.merged
	}
	s, err := in.snapshot(in.ctx)
	if err != nil || s.Base == c.target {
		return *in.merged
	}
	names, errNames := c.changed(s.Head, s.Tree)
	// An edit that only undoes a commit is like the target without having reached it.
	sinceBase, errBase := c.changed(s.Base, s.Tree)
	lacking, errLacking := c.lacks(s.Base, s.Tree)
	if errNames == nil && errBase == nil && errLacking == nil && len(names) > 0 {
		count := len(names)
		names = slices.DeleteFunc(names, func(name string) bool { return !inSorted(sinceBase, name) || inSorted(lacking, name) })
		in.merged = &mergedEdits{s.Head, names, len(lacking) == 0 && len(names) == count}
	}
	return *in.merged
}
