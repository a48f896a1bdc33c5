package session

import (
	"context"
	"slices"
	"time"

	"shepherd/internal/client"
	"shepherd/internal/wire"
	"shepherd/tasks"
)

// Runs are the children that restarts and retries made under one name, oldest first. There is at least one.
type Runs []wire.Child

// Latest is the last of them.
func (r Runs) Latest() wire.Child { return r[len(r)-1] }

// RunsOf returns the runs of each child that is named. A child's own id names that run alone.
func (s Session) RunsOf(ctx context.Context, refs []string) (all []Runs, _ error) {
	seen := map[string]bool{}
	for _, ref := range refs {
		child, err := s.Child(ctx, ref)
		if err != nil {
			return nil, err
		}
		switch {
		case seen[child.ID]:
		case ref == child.ID:
			all, seen[child.ID] = append(all, Runs{child}), true
		default:
			all = append(all, s.unseenRuns(ctx, child, seen))
		}
	}
	return all, nil
}

// unseenRuns goes back from a child as far as a run that was seen, or was cleared.
func (s Session) unseenRuns(ctx context.Context, child wire.Child, seen map[string]bool) (runs Runs) {
	for err := error(nil); err == nil; child, err = s.Child(ctx, child.Replaces) {
		if runs, seen[child.ID] = append(runs, child), true; child.Replaces == "" || seen[child.Replaces] {
			break
		}
	}
	slices.Reverse(runs)
	return runs
}

// AllRuns returns those of the whole herd, but for the caller's own, whose log would get what it prints.
func (s Session) AllRuns(ctx context.Context) (all []Runs, _ error) {
	children, err := s.Children(ctx, wire.Scope{})
	seen := map[string]bool{}
	for _, child := range children {
		if !s.Host.Child(child.ID).IsCaller() {
			all = append(all, s.unseenRuns(ctx, child, seen))
		}
	}
	return all, err
}

// nextRun returns the run that takes the place of one whose output has ended, if there is one.
func (s Session) nextRun(ctx context.Context, child wire.Child) (next wire.Child, found bool) {
	// Only a service is worth waiting for a daemon that is away.
	if s.Passive = true; child.Service == nil {
		if s.Home.Stopped() {
			return next, false
		}
		const answerLimit = 10 * time.Second
		s.Client = s.Within(answerLimit)
	}
	err := s.Follow(ctx, child.ID, func(now wire.Child) bool {
		child = now
		return now.Ended() || now.ReplacedBy != ""
	})
	if err != nil || child.ReplacedBy == "" {
		return next, false
	}
	next, err = s.Child(ctx, child.ReplacedBy)
	return next, err == nil && next.Replaces == child.ID
}

// Started returns a child once it has left the queue, for a process or for good. A caller
// that is itself a child gives up its place meanwhile, as the other may be waiting for it.
func (s Session) Started(ctx context.Context, ref string) (wire.Child, error) {
	child, err := s.Child(ctx, ref)
	if err != nil || child.State != tasks.Starting {
		return child, err
	}
	return client.Call(ctx, s.Client, wire.AwaitState, wire.StateRequest{Child: child.ID, States: []tasks.ProcessState{tasks.Working, tasks.Idle, tasks.NeedsInput}})
}
