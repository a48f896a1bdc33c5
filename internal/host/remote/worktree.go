package remote

import (
	"context"
	"errors"
	"fmt"
	"path"

	"shepherd/internal/git/worktree"
	"shepherd/internal/host"
	"shepherd/internal/host/link"
	"shepherd/internal/launch"
	"shepherd/pane"
	"shepherd/tasks"
)

// onWorktree runs work that can be repeated, on a copy of the repository that is up to date.
func (c child) onWorktree(ctx context.Context, plan launch.Plan, work func() error) error {
	try := func() error {
		if err := c.supply(ctx, *plan.Worktree, false); err != nil {
			return err
		}
		return work()
	}
	var err error
	if host.Outwaits(ctx) {
		err = c.showingCuts(ctx, try)
	} else {
		err = try()
	}
	if errors.Is(err, pane.ErrLost) && c.fleet.isForgotten(c.Dest) {
		return leftBehind(ctx, c.Dest, *plan.Worktree)
	}
	return on(c.Dest, err)
}

// leftBehind says where to find the work of a worktree whose host was forgotten.
func leftBehind(ctx context.Context, dest string, w worktree.Worktree) error {
	here := ""
	if _, unfetched := git(ctx, w, "rev-parse", "--verify", keptRef(w)); unfetched == nil {
		here = fmt.Sprintf("; the branch %s has the commits that came home, and the other edits are in: git show %s", w.Branch, keptRef(w))
	}
	return fmt.Errorf("%w, and the worktree is still at %s%s", forgotten(dest), w.Path, here)
}

func inWorktree[Q any](plan launch.Plan, question Q) link.InWorktree[Q] {
	return link.InWorktree[Q]{Launch: outgoing(plan, host.Identity{}, nil), Question: question}
}

func askOfWorktree[Q, A any](ctx context.Context, c child, op link.Op[link.InWorktree[Q], A], plan launch.Plan, question Q) (answer A, err error) {
	err = c.onWorktree(ctx, plan, func() (err error) {
		answer, err = ask(ctx, c, op, inWorktree(plan, question))
		return err
	})
	return answer, err
}

func (c child) MakeWorktree(ctx context.Context, plan launch.Plan, name string) (launch.Plan, error) {
	w := *plan.Worktree
	w.Environ, _ = c.Environment(plan)
	var made link.Checkout
	err := c.showingCuts(ctx, func() (err error) {
		if err = c.supply(ctx, w, true); err == nil {
			made, err = ask(ctx, c, link.MakeWorktree, inWorktree(plan, name))
		}
		return err
	})
	if err != nil {
		return plan, on(c.Dest, err)
	} else if !path.IsAbs(made.Path) || made.Path != note(made.Path) {
		return plan, fmt.Errorf("%s gave its worktree a path that is none", c.Dest)
	}
	w.Path, w.Port = c.Dest+":"+made.Path, made.Port
	w.Branch, err = worktree.ClaimBranch(ctx, w)
	w.Environ, plan.Worktree = nil, &w
	return plan, err
}

func (c child) InspectWorktree(ctx context.Context, plan launch.Plan, task string) string {
	summary, err := askOfWorktree(ctx, c, link.InspectWorktree, plan, task)
	if err != nil {
		return "could not be inspected: " + err.Error()
	}
	return note(summary)
}

func (c child) LookAtWorktree(ctx context.Context, plan launch.Plan) (work tasks.Work, err error) {
	if plan.Worktree.Path == "" {
		return c.Child.LookAtWorktree(ctx, plan) // it is still its base
	}
	err = c.onWorktree(ctx, plan, func() (err error) {
		if work, err = ask(ctx, c, link.LookAtWorktree, inWorktree(plan, link.None{})); err == nil {
			work, err = c.bringHome(ctx, plan, work)
		}
		return err
	})
	if err != nil {
		return tasks.Work{}, err
	}
	return work, nil
}

func (c child) FindVisitor(plan launch.Plan, _ ...string) error {
	_, err := askBriefly(c, link.FindVisitor, inWorktree(plan, link.None{}))
	return on(c.Dest, err)
}

// HasWorktree takes one that cannot be reached to be there.
func (c child) HasWorktree(plan launch.Plan) bool {
	has, err := askBriefly(c, link.HasWorktree, inWorktree(plan, link.None{}))
	return has || err != nil && !errors.Is(err, pane.ErrLost)
}

func (c child) IsSetUp(plan launch.Plan) bool {
	is, _ := askBriefly(c, link.IsSetUp, inWorktree(plan, link.None{}))
	return is
}

func (c child) CheckRemoval(ctx context.Context, plan launch.Plan, landed *tasks.Work, run string) error {
	_, err := askOfWorktree(ctx, c, link.CheckRemoval, plan, link.Removal{Landed: landed, Run: run})
	if errors.Is(err, pane.ErrLost) {
		return fmt.Errorf("its worktree was forgotten with %s; give it up with --force", c.Dest)
	}
	return err
}

func (c child) RetireWorktree(ctx context.Context, plan launch.Plan, landed tasks.Work) (string, error) {
	kept, err := askOfWorktree(ctx, c, link.RetireWorktree, plan, link.Removal{Landed: &landed})
	if err == nil {
		err = release(ctx, *plan.Worktree, true)
	}
	if kept != "" {
		kept = note(kept) + " on " + c.Dest
	}
	return kept, err
}

func (c child) RemoveWorktree(ctx context.Context, plan launch.Plan, force bool) error {
	_, err := askOfWorktree(ctx, c, link.RemoveWorktree, plan, link.Removal{Force: force})
	if err != nil && (!force || !errors.Is(err, pane.ErrLost)) {
		return err
	}
	return release(ctx, *plan.Worktree, false)
}
