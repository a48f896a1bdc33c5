package worktree

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
)

// birthmark goes in a branch's reflog as it is made, so that we never take
// someone else's branch of the same name for ours. git folds white space there.
func (w Worktree) birthmark() string {
	return "shepherd: for the worktree " + strings.Join(strings.Fields(w.Path), " ")
}

// findOwnBranch gives the present name of the branch that was made for this
// path, or "". A reflog follows its branch through a rename, and into a copy.
func (w Worktree) findOwnBranch(ctx context.Context) string {
	const copied = "Branch: copied "
	out, _ := w.inRepo(ctx, "log", "--walk-reflogs", "--no-show-signature", "--format=%gD %gs", "--fixed-strings",
		"--grep-reflog="+w.birthmark(), "--grep-reflog="+copied, "--branches", "--")
	var marked, copies []string
	for _, line := range splitNonEmpty(out, "\n") {
		entry, subject, _ := strings.Cut(line, " ")
		branch, _, _ := strings.Cut(strings.TrimPrefix(entry, heads), "@{")
		if subject == w.birthmark() {
			marked = append(marked, branch)
		} else if strings.HasPrefix(subject, copied) {
			copies = append(copies, branch)
		}
	}
	if marked = slices.DeleteFunc(marked, func(branch string) bool { return slices.Contains(copies, branch) }); len(marked) == 0 {
		return ""
	}
	return marked[0]
}

// presentName follows a rename of the worktree's branch, given the one that is checked out.
func (w Worktree) presentName(ctx context.Context, current string) string {
	if current == w.Branch {
		return current
	}
	return cmp.Or(w.findOwnBranch(ctx), w.Branch)
}

// startedHere reports whether a branch was made by switching to it in this worktree.
func (w Worktree) startedHere(ctx context.Context, branch string) bool {
	first := func(ref string, matches func(subject string) bool) (at int, found bool) {
		out, _ := w.Run(ctx, Call{}, "log", "--walk-reflogs", "--no-show-signature", "--date=unix", "--format=%gd %gs", ref, "--")
		for _, line := range splitNonEmpty(out, "\n") {
			if entry, subject, _ := strings.Cut(line, "} "); matches(subject) {
				at, _ = strconv.Atoi(entry[strings.LastIndexByte(entry, '{')+1:])
				found = true
			}
		}
		return at, found
	}
	made, isMade := first(heads+branch, func(subject string) bool { return subject == "branch: Created from HEAD" })
	left, hasLeft := first("HEAD", func(subject string) bool { return strings.HasPrefix(subject, "checkout: ") })
	return branch != w.Target && isMade && hasLeft && made >= left-1
}

// commitAt gives the commit that a name stands for, or "" if there is none.
func (w Worktree) commitAt(ctx context.Context, name string) (string, error) {
	return w.inRepo(ctx, "rev-list", "--ignore-missing", "--max-count=1", name, "--")
}

// targetTip is "" if there is no target, or it is gone.
func (w Worktree) targetTip(ctx context.Context) (string, error) {
	if w.Target == "" {
		return "", nil
	}
	return w.commitAt(ctx, heads+w.Target)
}

// ownBase gives the commit from which the work that ends in tip starts.
func (w Worktree) ownBase(ctx context.Context, tip string) (string, error) {
	if tip == w.Base {
		return tip, nil
	}
	target, err := w.targetTip(ctx)
	if err != nil || target == "" {
		return w.Base, err
	}
	// Of three commits, git finds the latest that the first shares with either of the others.
	base, err := w.inRepo(ctx, "merge-base", tip, target, w.Base)
	if ExitStatus(err) == 1 {
		return w.Base, nil
	}
	return base, err
}
