package daemon

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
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

// removalFor names the tear-down after a request, whose repeat has the same id.
func removalFor(c *call, force bool) removal {
	return removal{force: force, run: fmt.Sprintf("%.8x", sha256.Sum256([]byte(c.id)))}
}

type teardownFailure struct{ error }

func isTeardownFailure(err error) bool { return errors.As(err, new(teardownFailure)) }

// remove is the one way in which a worktree goes. Its caller has the worktree's lock. The note names what was saved of it.
func (f *finisher) remove(ctx context.Context, id string, plan launch.Plan, how removal) (note string, err error) {
	if (how.landed != nil || how.force) && !f.standingOf(id).passedOn {
		if err := f.endStack(ctx, plan); err != nil {
			return "", err
		}
	} else if err := f.checkNoStack(plan); err != nil {
		return "", err
	}
	// The look before this may have been long, and a child have been started there meanwhile.
	place, s := f.host.Child(id), f.standingOf(id)
	switch {
	case f.inUse(s, plan):
		return "", fmt.Errorf("another child is running in its worktree %s", plan.Worktree.Path)
	case how.force:
	case len(place.Leftovers()) > 0:
		return "", fmt.Errorf("it left a process running in its worktree %s; end that with: shepherd close %s", plan.Worktree.Path, s.name)
	default:
		if err := place.CheckRemoval(ctx, plan, how.landed, how.run); err != nil {
			return "", err
		}
	}
	if plan.Teardown != "" && place.HasWorktree(plan) {
		verdict := f.tearDown(ctx, id, plan, how.run)
		if note = verdict.Summary; !verdict.Passed && !how.force {
			return note, teardownFailure{fmt.Errorf("%s; see why with: shepherd logs %s --step teardown", verdict.Reason, s.name)}
		} else if err := place.FindVisitor(plan); err != nil && !how.force {
			return note, teardownFailure{err}
		}
	}
	if how.landed == nil {
		return note, place.RemoveWorktree(ctx, plan, how.force)
	}
	kept, err := place.RetireWorktree(ctx, plan, *how.landed)
	return strings.Trim(note+"; "+kept, "; "), err
}

func (f *finisher) tearDown(ctx context.Context, id string, plan launch.Plan, run string) tasks.Verdict {
	ctx, cancel := withPatience(ctx, teardownLimit)
	defer cancel()
	verdict, link := f.stepper.run(ctx, id, plan, launch.Step{Kind: launch.TeardownStep, Run: run, Command: plan.Teardown}, func() {})
	f.jobs.Go(func() { f.stepper.releaseHolder(id, link) })
	return verdict
}

// inUse reports whether an ended child's worktree has passed to a successor, or has a live child in it.
func (f *finisher) inUse(s standing, plan launch.Plan) bool {
	return s.passedOn || slices.ContainsFunc(s.live, func(other string) bool {
		theirs, err := f.store.Plan(other)
		return err != nil || theirs.WorksWithin(plan)
	})
}

// removeWorktree is for an ended child that has one, and is to be forgotten.
func (f *finisher) removeWorktree(ctx context.Context, id string, how removal) error {
	plan, err := f.store.Plan(id)
	if err = cmp.Or(err, f.checkReach(id)); err != nil {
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
	switch _, err := f.remove(ctx, id, plan, how); {
	case errors.Is(err, worktree.ErrHoldsWork):
		return fmt.Errorf("kept %s: its worktree %s holds work; land it with: shepherd land %s, or remove it with: shepherd clear --force %s",
			s.name, plan.Worktree.Path, s.name, s.name)
	case err != nil:
		return fmt.Errorf("kept %s: %w", s.name, err)
	}
	return f.apply(func(time.Time) { f.registry.RemovedWorktree(id) })
}
