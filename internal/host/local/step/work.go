package step

import (
	"context"

	"shepherd/internal/git/worktree"
	"shepherd/tasks"
)

// Look says what a worktree holds now, in the registry's terms.
func Look(ctx context.Context, w worktree.Worktree) (tasks.Work, error) {
	// Most work still starts at the worktree's own base.
	ownBaseTree := make(chan string, 1)
	go func() { ownBaseTree <- treeOf(ctx, w, w.Base) }()
	state, err := worktree.Snapshot(ctx, w)
	switch baseTree := <-ownBaseTree; {
	case err != nil:
		return tasks.Work{}, err
	case state.Base == w.Base:
		return workOn(baseTree, state), nil
	default:
		return workOf(ctx, w, state), nil
	}
}

func treeOf(ctx context.Context, w worktree.Worktree, commit string) string {
	tree, _ := w.RunInRepo(ctx, worktree.Call{}, "rev-parse", commit+"^{tree}")
	return tree
}

func workOf(ctx context.Context, w worktree.Worktree, state worktree.State) tasks.Work {
	return workOn(treeOf(ctx, w, state.Base), state)
}

func workOn(baseTree string, state worktree.State) tasks.Work {
	return tasks.Work{Base: state.Base, Head: state.Head, Tree: state.Tree, Empty: state.Tree == baseTree, OnBranch: state.Branch}
}

// StateOf is a look in git's terms again.
func StateOf(work tasks.Work) worktree.State {
	return worktree.State{Base: work.Base, Head: work.Head, Tree: work.Tree, Branch: work.OnBranch}
}
