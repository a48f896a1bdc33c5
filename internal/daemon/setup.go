package daemon

import (
	"context"
	"errors"
	"time"

	"shepherd/internal/launch"
	"shepherd/tasks"
)

// setupFailure ends a child without its having been started.
type setupFailure struct{ verdict tasks.Verdict }

func (f setupFailure) Error() string { return f.verdict.Reason }

// keepEnvironment saves the launch's for what will start unattended later, if anything will.
func (v *supervisor) keepEnvironment(s *supervision, plan launch.Plan) error {
	needed := plan.Teardown != ""
	v.withLock(func() {
		c := v.registry.Child(s.id)
		needed = needed || c.HasChecks || plan.Worktree != nil && plan.Role != nil && c.ProjectCheck != ""
	})
	if !needed {
		return nil
	}
	unlock, _ := v.environments.changing.lockName(context.Background(), s.id)
	defer unlock()
	env, _ := s.Environment(plan)
	return s.SetEnvironment(env)
}

// prepareWorktree makes a child's worktree and sets it up. It can be repeated.
func (v *supervisor) prepareWorktree(s *supervision, name string, plan launch.Plan) (_ launch.Plan, err error) {
	if plan.Worktree.Path == "" {
		if plan, err = v.followDependencies(s, plan); err != nil {
			return plan, err
		}
	}
	if plan, err = v.makeWorktree(s.closing, s.id, name, plan); err != nil || plan.Setup == "" || s.IsSetUp(plan) && !s.HasRun(launch.SetupStep) {
		return plan, err
	}
	v.record(func(now time.Time) { v.registry.BeginSetup(now, s.id) })
	verdict, link := v.stepper.run(s.closing, s.id, plan, launch.Step{Kind: launch.SetupStep, Run: "1", Command: plan.Setup}, s.markUnderWay)
	v.jobs.Go(func() { v.stepper.releaseHolder(s.id, link) })
	if !verdict.Passed {
		return plan, setupFailure{verdict}
	}
	return plan, nil
}

// followDependencies starts the worktree from the work of the task that --from names, or else from what a dependency has landed.
func (v *supervisor) followDependencies(s *supervision, plan launch.Plan) (_ launch.Plan, err error) {
	var from *tasks.Task
	var message string
	var landed bool
	v.withLock(func() {
		t := v.registry.Child(s.id).OpenTask()
		if t == nil {
			return
		}
		for _, id := range t.After {
			dependency := v.registry.Task(id)
			if dependency != nil && dependency.Landed != "" {
				landed = true
			} else if dependency != nil && id == t.From {
				from, message = new(*dependency), v.registry.CommitMessage(dependency)
			}
		}
		if t.From != "" && v.registry.Task(t.From) == nil {
			err = errors.New("the task whose work it starts from was cleared")
		}
	})
	switch {
	case err != nil:
		return plan, err
	case from != nil:
		return s.StartWorktreeFrom(s.closing, plan, &from.Work, message)
	case landed && plan.Worktree.Target != "" && (plan.Base == "" || plan.Base == plan.Worktree.Target):
		return s.StartWorktreeFrom(s.closing, plan, nil, "")
	default:
		return plan, nil
	}
}

func (v *supervisor) makeWorktree(ctx context.Context, id, name string, plan launch.Plan) (launch.Plan, error) {
	unlock, err := v.locks.lock(ctx, plan)
	if err != nil {
		return plan, err
	}
	defer unlock()
	made, err := v.host.Child(id).MakeWorktree(ctx, plan, name)
	if err != nil {
		return plan, err
	}
	v.record(func(time.Time) {
		w := made.Worktree
		v.plans[id] = made
		v.registry.SetWorktree(id, tasks.Worktree{Path: w.Path, Branch: w.Branch, Dir: w.Dir(), Repository: w.GitDir, Target: w.Target})
	})
	return made, nil
}
