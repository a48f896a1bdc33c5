package local

import (
	"context"
	"io"

	"shepherd/internal/git/review"
	"shepherd/internal/git/worktree"
	"shepherd/internal/host"
	"shepherd/internal/host/local/step"
	"shepherd/internal/launch"
	"shepherd/tasks"
)

func (child) LookAtWorktree(ctx context.Context, plan launch.Plan) (tasks.Work, error) {
	return step.Look(ctx, *plan.Worktree)
}

func (child) FindConflicts(ctx context.Context, plan launch.Plan, work tasks.Work, siblings []host.Sibling) ([]tasks.Conflict, error) {
	names, sides := map[string]string{}, make([]review.Side, len(siblings))
	for i, sibling := range siblings {
		names[sibling.ID], sides[i] = sibling.Name, review.Side{Name: sibling.ID, State: step.StateOf(sibling.Work)}
	}
	withSiblings, withTarget, err := review.Conflicts(ctx, *plan.Worktree, step.StateOf(work), sides)
	var conflicts []tasks.Conflict
	if len(withTarget) > 0 {
		conflicts = append(conflicts, tasks.Conflict{With: plan.Worktree.Target, Files: withTarget})
	}
	for _, conflict := range withSiblings {
		conflicts = append(conflicts, tasks.Conflict{With: names[conflict.With], Sibling: conflict.With, Files: conflict.Files})
	}
	return conflicts, err
}

func (child) ChangedFiles(ctx context.Context, plan launch.Plan, work tasks.Work, paths []string) ([]review.File, error) {
	return review.Files(ctx, *plan.Worktree, step.StateOf(work), paths)
}

func (child) ShowDiff(ctx context.Context, plan launch.Plan, work tasks.Work, env launch.Words, stat bool, paths []string) error {
	w := *plan.Worktree
	w.Environ = env
	return review.Show(ctx, w, step.StateOf(work), stat, paths)
}

func (child) WriteDiff(ctx context.Context, plan launch.Plan, work tasks.Work, to io.Writer, stat bool, paths []string) error {
	form := "--patch"
	if stat {
		form = "--stat=200"
	}
	_, err := plan.Worktree.RunInRepo(ctx, worktree.Call{Stdout: to}, append([]string{"diff-tree", "-r", "-M", form, work.Base, work.Tree, "--"}, paths...)...)
	return err
}
