package worktree

import (
	"slices"
	"strings"
)

const abandoned = "abandoned "

// abandonedCommits counts those that only this worktree's reflog knows. Beside
// other work they are not worth naming.
func (in *inspection) abandonedCommits(tip string) {
	if in.found != nil && !in.marking {
		return
	}
	left := in.leftBehind(tip)
	lost := in.unreachable(left)
	for _, commit := range left {
		if in.found == nil && slices.Contains(lost, commit) && !in.earlier.Seen[abandoned+commit] && in.isMerged(commit) {
			left = append(left, "^"+commit)
			lost = in.unreachable(left)
		}
	}
	var n int
	for _, commit := range lost {
		if in.isNew(abandoned + commit) {
			n++
		}
	}
	if in.found == nil {
		in.add(n, "abandoned commit")
	}
}

// leftBehind lists the commits that HEAD has been at, newest first. Those that
// came before tip was made are its drafts, unless HEAD was switched away from them.
func (in *inspection) leftBehind(tip string) (commits []string) {
	var drafts, switched bool
	for _, entry := range splitNonEmpty(in.git("log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "HEAD", "--"), "\n") {
		commit, subject, _ := strings.Cut(entry, " ")
		if commit != in.Base && commit != tip && (!drafts || switched) {
			commits = append(commits, commit)
		}
		switched = strings.HasPrefix(subject, "checkout: ")
		drafts = drafts || commit == tip && tip != in.Base && !switched && !strings.HasPrefix(subject, "reset: ")
	}
	return commits
}

// unreachable lists those of these commits and their ancestors that no lasting ref holds.
func (in *inspection) unreachable(commits []string) []string {
	if len(commits) == 0 {
		return nil
	}
	held := []string{"--not", "--branches", "--tags", "--remotes", "--glob=refs/shepherd/backup", "--"}
	return strings.Fields(in.git(slices.Concat([]string{"rev-list"}, commits, held)...))
}
