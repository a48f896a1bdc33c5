package daemon

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"shepherd/internal/git/worktree"
	"shepherd/internal/host"
	"shepherd/internal/launch"
	"shepherd/tasks"
)

const noChanges = worktree.NoChanges

// finisher makes worktrees, looks at them for the tasks that are finishing, and removes them.
type finisher struct {
	*ledger
	host host.Host
	jobs *jobs
	// busy has, for each worktree that is being worked on, a channel that closes afterwards.
	busy sync.Map
	// looks can end the look that each finishing task waits for. It is under the ledger's lock.
	looks map[string]context.CancelFunc
}

func (f *finisher) react(changes tasks.Changes) {
	due := map[string]bool{}
	for _, c := range changes.Children {
		due[c.ID] = c.Ended() && c.Worktree != nil && !c.Tidied
	}
	for _, t := range changes.Tasks {
		due[t.Child] = due[t.Child] || t.Uninspected()
		if cancel := f.looks[t.ID]; cancel != nil && t.State == tasks.Cancelled {
			cancel()
		}
	}
	for id, isDue := range due {
		if isDue {
			f.jobs.Go(func() { f.finish(id) })
		}
	}
}

// lockWorktree keeps a retry's launch and its predecessor's clean-up apart, and two looks at one worktree.
func (f *finisher) lockWorktree(ctx context.Context, plan launch.Plan) (unlock func(), err error) {
	ours := make(chan struct{})
	for plan.Worktree.Path != "" {
		theirs, taken := f.busy.LoadOrStore(plan.Worktree.Path, ours)
		if !taken {
			break
		}
		if !closedBefore(ctx, theirs.(chan struct{})) {
			return nil, ctx.Err()
		}
	}
	return func() {
		f.busy.CompareAndDelete(plan.Worktree.Path, ours)
		close(ours)
	}, nil
}

func (f *finisher) makeWorktree(ctx context.Context, id, name string, plan launch.Plan) (launch.Plan, error) {
	unlock, err := f.lockWorktree(ctx, plan)
	if err != nil {
		return plan, err
	}
	defer unlock()
	made, err := f.host.Child(id).MakeWorktree(ctx, plan, name)
	if err != nil {
		return plan, err
	}
	f.record(func(time.Time) {
		f.plans[id] = made
		f.registry.SetWorktree(id, tasks.Worktree{Path: made.Worktree.Path, Branch: made.Worktree.Branch})
	})
	return made, nil
}

// standing is what the registry says of a child's worktree at one moment.
type standing struct {
	name string
	// over are copies of the tasks to be summed up.
	over []tasks.Task
	// last means that the child has ended, and passedOn that a successor has the worktree.
	oneShot, last, passedOn bool
	live                    []string
}

func (f *finisher) standingOf(id string) (s standing) {
	f.withLock(func() {
		c := f.registry.Child(id)
		if c == nil {
			return
		}
		s = standing{name: c.Name, oneShot: c.OneShot, last: c.Ended() && !c.Tidied, passedOn: c.Replaced(), live: idsOf(f.registry.Live())}
		over := f.registry.Uninspected(id)
		if s.last && c.OneShot {
			over = c.Tasks()
		}
		for _, t := range over {
			s.over = append(s.over, *t)
		}
	})
	return s
}

// finish sums up a child's worktree for each task that is over, and then lets
// it settle. Once the child has ended, it removes a worktree that holds no work.
func (f *finisher) finish(id string) {
	ctx, place := context.Background(), f.host.Child(id)
	plan, unreadable := f.store.Plan(id)
	if unreadable == nil {
		unlock, _ := f.lockWorktree(ctx, plan)
		defer unlock()
	}
	s := f.standingOf(id)
	summaries, removable := make([]string, len(s.over)), unreadable == nil && s.last && !s.passedOn
	for i, t := range s.over {
		switch {
		case unreadable != nil:
			summaries[i] = "could not be inspected: " + unreadable.Error()
		case t.StartedAt.IsZero() && !s.oneShot:
			summaries[i] = noChanges
		default:
			summaries[i] = f.inspect(place, plan, t)
		}
		removable = removable && (!s.oneShot || summaries[i] == noChanges)
	}
	removed := ""
	// The look may have been long, and a child have been started there meanwhile.
	if removable && !f.inUse(f.standingOf(id), plan) && len(place.Leftovers()) == 0 && place.RemoveWorktree(ctx, plan, false) == nil {
		removed = "; the worktree was removed"
	}
	f.record(func(now time.Time) {
		f.registry.Inspected(id, nil, "", s.last)
		for i, t := range s.over {
			f.registry.Inspected(id, []string{t.ID}, summaries[i]+removed, false)
			f.registry.Finish(now, t.ID)
		}
	})
}

func (f *finisher) inspect(place host.Worktree, plan launch.Plan, t tasks.Task) (summary string) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	if !t.State.Settled() {
		f.withLock(func() { f.looks[t.ID] = cancel })
		defer f.withLock(func() { delete(f.looks, t.ID) })
	}
	return place.InspectWorktree(ctx, plan, t.ID)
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
	unlock, err := f.lockWorktree(ctx, plan)
	if err != nil {
		return err
	}
	defer unlock()
	s, path := f.standingOf(id), plan.Worktree.Path
	switch {
	case s.passedOn:
		return nil
	case f.inUse(s, plan):
		return fmt.Errorf("kept %s: another child is running in its worktree %s", s.name, path)
	case !force && len(f.host.Child(id).Leftovers()) > 0:
		return fmt.Errorf("kept %s: it left a process running in its worktree %s; end that with: shepherd close %s", s.name, path, s.name)
	}
	if err := f.host.Child(id).RemoveWorktree(ctx, plan, force); errors.Is(err, worktree.ErrHoldsWork) {
		return fmt.Errorf("kept %s: its worktree %s holds work; remove it with: shepherd clear --force %s", s.name, path, s.name)
	} else if err != nil {
		return fmt.Errorf("kept %s: %w", s.name, err)
	}
	return nil
}
