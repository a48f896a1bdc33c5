package daemon

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"shepherd/internal/git/worktree"
	"shepherd/internal/launch"
	"shepherd/tasks"
)

// teardownLimit is how long a tear-down may take.
const teardownLimit = 5 * time.Minute

// removal says how a worktree is to go.
type removal struct {
	force bool
	// landed is its work, if that has landed: the branch then goes too.
	landed *tasks.Work
	// run names the tear-down, so that a new daemon finds the one that the last began.
	run string
}

type teardownFailure struct{ error }

func isTeardownFailure(err error) bool { return errors.As(err, new(teardownFailure)) }

// remove is the one way in which a worktree goes. Its caller has the worktree's lock. The note names what was saved of it.
func (f *finisher) remove(ctx context.Context, id string, plan launch.Plan, how removal) (note string, err error) {
	// The look before this may have been long, and a child have been started there meanwhile.
	place, s := f.host.Child(id), f.standingOf(id)
	switch {
	case f.inUse(s, plan):
		return "", fmt.Errorf("another child is running in its worktree %s", plan.Worktree.Path)
	case how.force:
	case len(place.Leftovers()) > 0:
		return "", fmt.Errorf("it left a process running in its worktree %s; end that with: shepherd close %s", plan.Worktree.Path, s.name)
	default:
		if err := place.CheckRemoval(ctx, plan, how.landed); err != nil {
			return "", err
		}
	}
	if plan.Teardown != "" && place.HasWorktree(plan) {
		if err := f.tearDown(ctx, id, plan, how.run); err != nil && !how.force {
			return "", teardownFailure{fmt.Errorf("%w; see why with: shepherd logs %s --step teardown", err, s.name)}
		}
	}
	if how.landed != nil {
		return place.RetireWorktree(ctx, plan, *how.landed)
	}
	return "", place.RemoveWorktree(ctx, plan, how.force)
}

func (f *finisher) tearDown(ctx context.Context, id string, plan launch.Plan, run string) error {
	ctx, cancel := withPatience(ctx, teardownLimit)
	defer cancel()
	verdict, link := f.stepper.run(ctx, id, plan, launch.Step{Kind: launch.TeardownStep, Run: run, Command: plan.Teardown}, func() {})
	f.jobs.Go(func() { f.stepper.releaseHolder(id, link) })
	if !verdict.Passed {
		return errors.New(verdict.Reason)
	}
	return nil
}

// inUse reports whether an ended child's worktree has passed to a successor, or has a live child in it.
func (f *finisher) inUse(s standing, plan launch.Plan) bool {
	return s.passedOn || slices.ContainsFunc(s.live, func(other string) bool {
		theirs, err := f.store.Plan(other)
		return err != nil || theirs.WorksWithin(plan)
	})
}

// removeWorktree is for an ended child that has one, and is to be forgotten.
func (f *finisher) removeWorktree(ctx context.Context, id string, force bool) error {
	plan, err := f.store.Plan(id)
	if err != nil {
		return err
	}
	unlock, err := f.locks.lock(ctx, plan)
	if err != nil {
		return err
	}
	defer unlock()
	s := f.standingOf(id)
	if s.passedOn || len(s.open) > 0 {
		return nil
	}
	switch _, err := f.remove(ctx, id, plan, removal{force: force, run: rand.Text()}); {
	case errors.Is(err, worktree.ErrHoldsWork):
		return fmt.Errorf("kept %s: its worktree %s holds work; land it with: shepherd land %s, or remove it with: shepherd clear --force %s",
			s.name, plan.Worktree.Path, s.name, s.name)
	case err != nil:
		return fmt.Errorf("kept %s: %w", s.name, err)
	}
	return f.apply(func(time.Time) { f.registry.RemovedWorktree(id) })
}
