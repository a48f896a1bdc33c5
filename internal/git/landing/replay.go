package landing

import (
	"slices"
	"strings"
)

// plan is the work as it will be on the target.
type plan struct {
	tip    commit // the last commit that applied, or the target's
	count  int    // of the commits that applied
	merged        // all the work; what tip lacks of it is still to be committed
	folded folded // the commits whose changes are in that rest
	work   string // a commit of all the work, before the rebase
}

// replay works out the rebase, and changes no file and no ref. It keeps the
// commits up to the first that does not apply, and folds the rest into one merge.
func (l *landing) replay(s start, t target) plan {
	commits, baseLanded := l.ownCommits(s, t)
	commits, s = l.withoutProvided(commits, s)
	p := plan{tip: t.commit, folded: l.record.Folded, work: s.work}
	tree := t.tree
	// origin merges with any of the work's commits from the right base.
	origin := t.id
	if baseLanded != "" {
		origin = l.scratch(t.tree, t.id, baseLanded)
	}
	// onto does so too, and has the commits that applied. It is origin where merges leave no single line to follow.
	onto, straight := origin, !slices.ContainsFunc(commits, commit.isMerge)
	sign := len(commits) > 0 && l.signs()
	squash := l.Squash && !l.RebaseOnly
	var applied *commit
	rest := slices.DeleteFunc(slices.Clone(commits), commit.isMerge)
	for ; len(rest) > 0 && l.err == nil; rest = rest[1:] {
		c := rest[0]
		m := merged{tree: c.tree}
		switch {
		case len(c.parents) == 0:
			m.conflicts = []string{""}
		case c.parents[0] == p.tip.id, applied != nil && applied.id == c.parents[0] && applied.tree == tree:
		case applied == nil && straight:
			m = l.merge(origin, c.id)
		default:
			m = l.merge(l.scratch(tree, c.parents[0]), c.id)
		}
		if len(m.conflicts) > 0 || len(l.markers(tree, m.tree)) > 0 {
			break
		}
		if m.tree != tree && squash {
			p.folded.add(c)
		} else if m.tree != tree {
			p.tip, p.count = l.recommit(c, m.tree, p.tip.id, sign), p.count+1
		}
		tree, applied = m.tree, &c
	}
	switch {
	case applied == nil && t.id == s.Head, applied != nil && applied.tree == tree && straight:
		onto = ""
	case applied != nil && straight:
		onto = l.scratch(tree, applied.id)
	}
	fold := func(work, tree string) merged {
		if onto == "" { // the work is on top of the target as it is
			return merged{tree: tree}
		}
		return l.merge(onto, work)
	}
	for _, c := range rest {
		p.folded.add(c)
	}
	if l.RebaseOnly && (len(rest) > 0 || !straight) {
		l.commitFolded(&p, fold(s.Head, commits[len(commits)-1].tree), sign)
	}
	if s.work != s.Head && len(l.record.Folded.Messages) == 0 && len(p.folded.Messages) > 0 {
		p.folded.add(commit{message: l.Message})
	}
	p.merged = fold(s.work, s.Tree)
	return p
}

// commitFolded keeps what was committed apart from what was not, if it merges cleanly.
func (l *landing) commitFolded(p *plan, m merged, sign bool) {
	if len(m.conflicts) == 0 && m.tree != p.tip.tree && len(l.markers(p.tip.tree, m.tree)) == 0 {
		p.tip = l.recommit(commit{author: p.folded.Author, message: p.folded.message(l.Message)}, m.tree, p.tip.id, sign)
		p.folded = folded{}
	}
}

// ownCommits lists, oldest first, the commits that the target lacks. If the
// worktree started from other work that has landed since, or from another
// branch, it leaves that out, and returns its last commit.
func (l *landing) ownCommits(s start, t target) (commits []commit, baseLanded string) {
	if s.Head == t.id {
		return nil, ""
	}
	commits = l.log(s.Head, "^"+t.id)
	lacks := func(id string) bool { return slices.ContainsFunc(commits, func(c commit) bool { return c.id == id }) }
	switch sent := l.record.Sent; {
	case sent.Branch != l.Into && sent.Mixed:
	case lacks(sent.Commit) && l.hasLanded(sent.Commit, t): // signing gave it another id
		return l.log(s.Head, "^"+t.id, "^"+sent.Commit), sent.Commit
	case lacks(sent.Onto): // that is another branch's, or was dropped since
		return l.log(s.Head, "^"+t.id, "^"+sent.Onto), sent.Onto
	}
	if lacks(l.w.Base) && (l.BaseLanded || l.hasLanded(l.w.Base, t)) {
		return l.log(s.Head, "^"+t.id, "^"+l.w.Base), l.w.Base
	}
	if l.StartedOn != "" && l.StartedOn != l.Into && !l.RebaseOnly {
		if fork, _ := l.try(call{}, "merge-base", s.Head, heads+l.StartedOn); lacks(chomp(fork)) {
			return l.log(s.Head, "^"+t.id, "^"+chomp(fork)), chomp(fork)
		}
	}
	return commits, ""
}

// hasLanded reports whether the target, at some time, had all of a commit's
// changes. Its tip alone cannot tell, as it may have changed those lines again.
func (l *landing) hasLanded(work string, t target) bool {
	const mostCandidates, mostPaths = 50, 200
	fork, related := l.ask("merge-base", work, t.id)
	if !related {
		return false
	}
	paths := pathsOf(l.diff(chomp(fork), work))
	args := []string{"--literal-pathspecs", "rev-list", "--reverse", "--no-commit-header", "--format=%H %T", t.id, "^" + work, "--"}
	candidates := strings.Fields(l.git(append(args, paths[:min(len(paths), mostPaths)]...)...))
	candidates = append([]string{t.id, t.tree}, candidates[:min(len(candidates), 2*mostCandidates)]...)
	for c := range slices.Chunk(candidates, 2) {
		if m := l.merge(c[0], work); len(m.conflicts) == 0 && m.tree == c[1] {
			return true
		}
	}
	return false
}
