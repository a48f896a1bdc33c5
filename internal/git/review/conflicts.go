package review

import (
	"context"
	"os"
	"slices"
	"strings"

	"shepherd/internal/git/worktree"
)

// Side is another worktree's work.
type Side struct {
	Name  string
	State worktree.State
}

// Conflict names the files in which the work would not merge with a Side's.
type Conflict struct {
	With  string
	Files []string
}

// Conflicts compares the work with its siblings' and with the tip of its target.
// Two git calls find the paths that each side has changed, and only those that share one are merged.
func Conflicts(ctx context.Context, w worktree.Worktree, work worktree.State, siblings []Side) (withSiblings []Conflict, withTarget []string, err error) {
	c := comparison{ctx: ctx, w: w}
	target := "refs/heads/" + w.Target
	names := []string{target, target + "^{tree}", work.Base + "^{tree}"}
	for _, sibling := range siblings {
		names = append(names, sibling.State.Base+"^{tree}", sibling.State.Tree)
	}
	ids := c.resolve(names)
	if c.err != nil {
		return nil, nil, c.err
	}
	changed := c.changedPaths(slices.Concat([]string{ids[2], work.Tree, ids[2], ids[1]}, ids[3:]))
	withTarget = c.conflicts(work, worktree.State{Base: work.Base, Head: ids[0], Tree: ids[1]}, candidates(changed[0], changed[1]))
	for i, sibling := range siblings {
		if files := c.conflicts(work, sibling.State, candidates(changed[0], changed[i+2])); len(files) > 0 {
			withSiblings = append(withSiblings, Conflict{sibling.Name, files})
		}
	}
	return withSiblings, withTarget, c.err
}

// comparison stops at the first error.
type comparison struct {
	ctx context.Context
	w   worktree.Worktree
	err error
}

func (c *comparison) git(call worktree.Call, args ...string) (out string) {
	if c.err == nil {
		out, c.err = c.w.RunInRepo(c.ctx, call, args...)
	}
	return out
}

// resolve gives "" for a name that stands for nothing.
func (c *comparison) resolve(names []string) []string {
	out := c.git(worktree.Call{Stdin: strings.NewReader(strings.Join(names, "\n") + "\n")}, "cat-file", "--batch-check=%(objectname)")
	return parseIDs(out, len(names))
}

// changedPaths takes trees in pairs, and lists the paths in which each pair differs.
func (c *comparison) changedPaths(trees []string) [][]string {
	var lines []string
	for pair := range slices.Chunk(trees, 2) {
		if slices.Contains(pair, "") {
			pair = []string{trees[1], trees[1]}
		}
		lines = append(lines, strings.Join(pair, " ")+"\n")
	}
	out := c.git(worktree.Call{Stdin: strings.NewReader(strings.Join(lines, ""))}, "diff-tree", "--stdin", "-r", "-z", "--name-only", "--no-renames")
	return parseChangedPaths(out, lines)
}

// candidates gives all that either has changed, as a file that was renamed conflicts under its
// new name. It gives none unless both changed one path, or one's file is the other's folder.
func candidates(ours, theirs []string) []string {
	if !reaches(ours, theirs) && !reaches(theirs, ours) {
		return nil
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(ours, theirs))))
}

func reaches(paths, others []string) bool {
	files := map[string]bool{}
	for _, name := range others {
		files[name] = true
	}
	for _, name := range paths {
		for ; name != ""; name = name[:max(strings.LastIndexByte(name, '/'), 0)] {
			if files[name] {
				return true
			}
		}
	}
	return false
}

// conflicts keeps those of the paths that conflict from whichever start they are merged. History
// alone would mislead: work that began from another's edits shares no commit with those edits.
func (c *comparison) conflicts(ours, theirs worktree.State, paths []string) []string {
	for _, parents := range slices.Compact([][2]string{{ours.Head, theirs.Head}, {ours.Base, ours.Base}, {theirs.Base, theirs.Base}}) {
		if len(paths) == 0 || ours.Tree == theirs.Tree {
			return nil
		}
		named := c.merge(c.commit(ours.Tree, parents[0]), c.commit(theirs.Tree, parents[1]))
		paths = slices.DeleteFunc(paths, func(path string) bool { return !named[path] })
	}
	return paths
}

// commit has a fixed date, so that looking again adds nothing to the repository.
func (c *comparison) commit(tree, parent string) string {
	env := append(worktree.OwnIdentity(), "GIT_AUTHOR_DATE=@4000000000 +0000", "GIT_COMMITTER_DATE=@4000000000 +0000")
	return c.git(worktree.Call{Env: env}, "commit-tree", "--no-gpg-sign", "-m", "Uncommitted work", "-p", parent, tree)
}

// merge gives the paths that its conflicts name, under the worktree's attributes, as a landing's would.
func (c *comparison) merge(ours, theirs string) map[string]bool {
	run := c.w.Run
	if _, gone := os.Stat(c.w.Path); gone != nil {
		run = c.w.RunInRepo
	}
	if c.err != nil {
		return nil
	}
	out, err := run(c.ctx, worktree.Call{}, "merge-tree", "--write-tree", "-z", "--name-only", "--allow-unrelated-histories", ours, theirs)
	if worktree.ExitStatus(err) != 1 {
		c.err = err
		return nil
	}
	return parseConflicts(out)
}
