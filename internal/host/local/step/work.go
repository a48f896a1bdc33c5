package step

import (
	"context"

	"shepherd/internal/git/worktree"
	"shepherd/tasks"
)

// Look says what a worktree holds now, in the registry's terms.
func Look(ctx context.Context, w worktree.Worktree) (tasks.Work, error) {
	state, err := worktree.Snapshot(ctx, w)
	if err != nil {
		return tasks.Work{}, err
	}
	return workOf(ctx, w, state), nil
}

func workOf(ctx context.Context, w worktree.Worktree, state worktree.State) tasks.Work {
	baseTree, _ := w.RunInRepo(ctx, worktree.Call{}, "rev-parse", state.Base+"^{tree}")
	return tasks.Work{Base: state.Base, Head: state.Head, Tree: state.Tree, Empty: state.Tree == baseTree, OnBranch: state.Branch}
}

// StateOf is a look in git's terms again.
func StateOf(work tasks.Work) worktree.State {
	return worktree.State{Base: work.Base, Head: work.Head, Tree: work.Tree, Branch: work.OnBranch}
}
