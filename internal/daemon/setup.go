package daemon

import (
	"context"
	"errors"
	"time"

	"shepherd/internal/host"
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
	if plan, err = v.chooseBase(s, plan); err != nil {
		return plan, err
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

// chooseBase starts a worktree from the work of the task that --from names, or else from what it or a dependency has landed.
func (v *supervisor) chooseBase(s *supervision, plan launch.Plan) (_ launch.Plan, err error) {
	var origin host.Origin
	var landed bool
	v.withLock(func() {
		c := v.registry.Child(s.id)
		t := c.OpenTask()
		if c.Worktree != nil && c.Worktree.Removed {
			origin.Landed = c.Worktree.Landed
		}
		if t == nil || plan.Worktree.Path != "" {
			return
		}
		for _, id := range t.After {
			switch dependency := v.registry.Task(id); {
			case dependency == nil:
			case id != t.From:
				landed = landed || dependency.Landed != ""
			case dependency.Landed != "":
				origin.Landed = dependency.Landed
			default:
				origin.Work, origin.Message = new(dependency.Work), v.registry.CommitMessage(dependency)
			}
		}
		if t.From != "" && v.registry.Task(t.From) == nil {
			err = errors.New("the task whose work it starts from was cleared")
		}
	})
	followsTarget := plan.Worktree.Target != "" && (plan.Base == "" || plan.Base == plan.Worktree.Target)
	if err != nil || origin == (host.Origin{}) && (!landed || !followsTarget) {
		return plan, err
	}
	return s.StartWorktreeFrom(s.closing, plan, origin)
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
		v.registry.SetWorktree(id, tasks.Worktree{Path: made.OnItsHost(w.Path), Branch: w.Branch, Dir: made.OnItsHost(w.Dir()), Repository: w.GitDir, Target: w.Target})
	})
	return made, nil
}
