package relay

import (
	"context"
	"os"

	"shepherd/internal/host"
	"shepherd/internal/host/link"
	"shepherd/internal/launch"
	"shepherd/tasks"
)

func (r *relay) worktreeRoutes() []link.Route {
	type none = link.None
	return []link.Route{
		link.OnStream(link.Supply, r.supply),
		link.OnStream(link.Export, r.export),
		link.OnStream(link.RunStep, r.runStep),
		inWorktree(r, link.MakeWorktree, func(ctx context.Context, c host.Child, plan launch.Plan, name string) (link.Checkout, error) {
			made, err := c.MakeWorktree(ctx, plan, name)
			return link.Checkout{Path: made.Worktree.Path, Port: made.Worktree.Port}, err
		}),
		inWorktree(r, link.InspectWorktree, func(ctx context.Context, c host.Child, plan launch.Plan, task string) (string, error) {
			return c.InspectWorktree(ctx, plan, task), nil
		}),
		inWorktree(r, link.LookAtWorktree, func(ctx context.Context, c host.Child, plan launch.Plan, _ none) (tasks.Work, error) {
			return c.LookAtWorktree(ctx, plan)
		}),
		inWorktree(r, link.FindVisitor, func(_ context.Context, c host.Child, plan launch.Plan, _ none) (none, error) {
			return none{}, c.FindVisitor(plan)
		}),
		inWorktree(r, link.HasWorktree, func(_ context.Context, c host.Child, plan launch.Plan, _ none) (bool, error) {
			return c.HasWorktree(plan), nil
		}),
		inWorktree(r, link.IsSetUp, func(_ context.Context, c host.Child, plan launch.Plan, _ none) (bool, error) {
			return c.IsSetUp(plan), nil
		}),
		inWorktree(r, link.CheckRemoval, func(ctx context.Context, c host.Child, plan launch.Plan, how link.Removal) (none, error) {
			return none{}, c.CheckRemoval(ctx, plan, how.Landed, how.Run)
		}),
		inWorktree(r, link.RetireWorktree, func(ctx context.Context, c host.Child, plan launch.Plan, how link.Removal) (string, error) {
			return c.RetireWorktree(ctx, plan, *how.Landed)
		}),
		inWorktree(r, link.RemoveWorktree, func(ctx context.Context, c host.Child, plan launch.Plan, how link.Removal) (none, error) {
			return none{}, c.RemoveWorktree(ctx, plan, how.Force)
		}),
	}
}

func inWorktree[Q, A any](r *relay, op link.Op[link.InWorktree[Q], A], answer func(context.Context, host.Child, launch.Plan, Q) (A, error)) link.Route {
	return onChild(r, op, func(ctx context.Context, c host.Child, q link.InWorktree[Q]) (A, error) {
		plan, _, err := r.localize(q.Launch)
		if err != nil {
			return *new(A), err
		}
		return answer(ctx, c, plan, q.Question)
	})
}

// addWorktree gives a plan the worktree that a checkout means on this machine.
func (r *relay) addWorktree(plan *launch.Plan, c link.Checkout) error {
	w, err := r.repository(c.Repository)
	// It may take another name than at home, where it is known by that one.
	w.Subdir, w.Base, w.Branch, w.Stem, w.Target, w.Path, w.Port, w.Umask = c.Subdir, c.Base, c.Branch, c.Branch, c.Target, c.Path, c.Port, plan.Umask
	if info, absent := os.Stat(r.fromHome(c.Project)); absent == nil && info.IsDir() {
		w.Project = r.fromHome(c.Project)
	}
	plan.Worktree = &w
	return err
}

func (r *relay) runStep(s *link.Stream, id string, q link.InWorktree[link.StepOrder]) error {
	plan, env, err := r.localize(q.Launch)
	c := r.host.Child(id)
	if err == nil {
		err = c.SetEnvironment(env)
	}
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	if q.Question.Stop {
		stop()
	}
	go func() {
		if _, err := link.Receive[link.None](s); err == nil {
			stop()
		}
	}()
	verdict, holder := c.RunStep(ctx, plan, q.Launch.Who, q.Question.Step, func() {
		_ = c.SetEnvironment(nil)
		_ = link.Send(s, (*tasks.Verdict)(nil))
	})
	if _ = c.SetEnvironment(nil); holder != nil {
		holder.Confirm()
		_ = holder.Close()
	}
	return link.Send(s, &verdict)
}
