package worktree

import "testing"

const (
	longFile   = "seq 30 >long; git add long; git commit -qm long"
	twoCommits = "echo 31 >>long; git commit -qam a; echo 32 >>long; printf '\\0' >b; git add b; git commit -qam b; git commit -q --amend -m c; "
	editTop    = "(echo 0; cat long) >new; mv new long; git commit -qam top; "
	squash     = "git merge -q --squash shepherd/scout; git commit -qm squashed; "
	applyEdits = "git -C ../real/w diff main@{1} | git apply; git commit -qam applied; "
)

func TestWhatTheTargetHasIsNoWork(t *testing.T) {
	for _, c := range []struct{ name, child, person, childAgain, want string }{
		{"fast-forward", twoCommits, "git merge -q shepherd/scout", "", NoChanges},
		{"merge", twoCommits, editTop + "git merge -q --no-edit shepherd/scout", "", NoChanges},
		{"squash", twoCommits, squash, "", NoChanges},
		{"squash among other edits", twoCommits, editTop + squash, "", NoChanges},
		{"squash and rewrite", twoCommits, editTop + squash + "echo new >long; git commit -qam new", "", NoChanges},
		{"squash with a conflict", twoCommits, "echo x >>long; git commit -qam x; git merge --squash shepherd/scout || seq 40 >long; git commit -qa --no-edit", "", NoChanges},
		{"two squashes", twoCommits, editTop + "git cherry-pick -n shepherd/scout^; echo x >x; git add x; git commit -qm x; git cherry-pick shepherd/scout", "", NoChanges},
		{"cherry-pick and rewrite", twoCommits, editTop + "git cherry-pick ..shepherd/scout; echo new >long; git commit -qam new", "", NoChanges},
		{"squash and reset", twoCommits, squash, "git reset -q --hard main", NoChanges},
		{"only caught up", "", editTop, "git merge -q main", NoChanges},
		{"edits", "echo 31 >>long; rm src/a; echo b >b", "echo 31 >>long; rm src/a; echo b >b; git add b; git commit -qam same", "", NoChanges},
		{"edits among others", "echo 31 >>long", editTop + applyEdits, "", NoChanges},
		{"commits and edits", "echo 31 >>long; git commit -qam a; seq 30 >long; echo 32 >>long", editTop + applyEdits, "", NoChanges},

		{"not merged", twoCommits, editTop, "", "2 commits (2 files, +2 -0)"},
		{"rebased", twoCommits, editTop, "git rebase -q main", "2 commits (2 files, +2 -0)"},
		{"half picked", twoCommits, editTop + "git cherry-pick shepherd/scout^", "", "2 commits (2 files, +2 -0)"},
		{"commit after a merge", twoCommits, "git merge -q shepherd/scout", "echo 33 >>long; git commit -qam d", "1 commit (1 file, +1 -0)"},
		{"edit after a squash", twoCommits, squash, "echo 33 >>long", "1 edited file"},
		{"undone after a squash", twoCommits, squash, "seq 30 >long", "1 edited file"},
		{"empty commit", "git commit -q --allow-empty -m a", editTop, "", "1 commit (0 files, +0 -0)"},
		{"thrown away", "echo 31 >>long; git commit -qam a", editTop, "git reset -q --hard main", "1 abandoned commit"},
		{"detached before", "git checkout -q --detach; git rm -q src/a; git commit -qm x; git checkout -q -; " + twoCommits, squash, "", "1 abandoned commit"},
		{"some edits", "echo 31 >>long; echo b >b", "echo 31 >>long; git commit -qam same", "", "1 untracked file"},
		{"other indentation", "echo ' 31' >>long", "echo '  31' >>long; git commit -qam near", "", "1 edited file"},
		{"other mode", "echo 31 >>long; chmod +x long", "echo 31 >>long; git commit -qam near", "", "1 edited file"},
		{"staged version", "echo x >>long; git add long; seq 31 >long", "seq 31 >long; git commit -qam same", "", "1 edited file"},
		{"target deleted", twoCommits, "git checkout -qb other; git branch -qD main", "", "2 commits (2 files, +2 -0)"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			f, w := newWorktree(t, longFile)
			f.sh(w.Path, c.child)
			f.sh(f.repo, c.person)
			f.sh(w.Path, c.childAgain)
			f.expectSummary(w, c.want)
			f.expectSince(w, Mark{}, c.want)
		})
	}
}

func TestRemovingAMergedWorktreeLeavesItsBranch(t *testing.T) {
	f, w := newWorktree(t, longFile)
	f.sh(w.Path, twoCommits)
	f.sh(f.repo, squash)
	f.must(Remove(t.Context(), w, false))
	f.expectOnly("main shepherd/scout")
}

func TestTaskAfterARebaseReportsOnlyItsOwnCommit(t *testing.T) {
	f, w := newWorktree(t, longFile)
	f.sh(w.Path, twoCommits)
	mark := f.expectSince(w, Mark{}, "2 commits (2 files, +2 -0)")
	f.sh(f.repo, editTop+"git -C ../real/w rebase -q main; git merge -q shepherd/scout")
	f.sh(w.Path, "echo 33 >>long; git commit -qam d")
	f.expectSince(w, mark, "1 commit (1 file, +1 -0)")
}

func TestRenamedBranchIsFollowed(t *testing.T) {
	f, w := newWorktree(t, "")
	f.sh(w.Path, "git branch -m fix/login")
	f.expectSummary(w, NoChanges)
	f.sh(w.Path, "echo two >>src/a; git commit -qam second; echo three >src/a; git stash -q")
	f.expectSummary(w, "1 commit (1 file, +1 -0), 1 stashed change")
	if state, again := f.expectSnapshot(w, "M src/a"), f.create(w, "w"); state.Branch != "fix/login" || again.Branch != "fix/login" {
		t.Errorf("got %q and %q", state.Branch, again.Branch)
	}
}
