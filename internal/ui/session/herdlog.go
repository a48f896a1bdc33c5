package session

import (
	"context"
	"sync"

	"shepherd/internal/client"
	"shepherd/internal/launch"
	"shepherd/internal/wire"
)

// CopyEach copies the logs of several children: in turn, or all at once for those that are followed.
// It passes failed the errors of single children, and goes on with the others.
func (s Session) CopyEach(ctx context.Context, all []Runs, out Output, failed func(wire.Child, error)) {
	var followers sync.WaitGroup
	copyOne := func(runs Runs) {
		if err := s.CopyLogs(ctx, runs, out); err != nil && ctx.Err() == nil {
			failed(runs.Latest(), err)
		}
	}
	for _, runs := range all {
		if out.Follow && !runs.Latest().Ended() {
			followers.Go(func() { copyOne(runs) })
		} else if ctx.Err() == nil {
			copyOne(runs)
		}
	}
	followers.Wait()
}

// FollowHerd is CopyEach for the children that AllRuns gave and all that come later, until ctx or the daemon ends.
func (s Session) FollowHerd(ctx context.Context, all []Runs, out Output, failed func(wire.Child, error)) error {
	f := herdFollower{Session: s, failed: failed, seen: map[string]bool{}, latest: map[string]chan struct{}{}}
	defer f.followers.Wait()
	for _, runs := range all {
		if !hasOutput(runs.Latest()) && !runs.Latest().Ended() {
			runs = runs[:len(runs)-1]
		}
		f.start(ctx, runs, out)
	}
	out.Last = nil
	for request := (wire.WatchRequest{}); ; s.Passive = true {
		snapshot, err := client.Call(ctx, s.Client, wire.Watch, request)
		if err != nil {
			return err
		}
		for _, child := range snapshot.Children {
			if hasOutput(child) && !f.seen[child.ID] && !s.Host.Child(child.ID).IsCaller() {
				f.start(ctx, s.unseenRuns(ctx, child, f.seen), out)
			}
		}
		request.Version = snapshot.Version
	}
}

// hasOutput spares a long queue a blocked call for each of its tasks.
func hasOutput(child wire.Child) bool { return child.Started() || child.Step == launch.SetupStep }

type herdFollower struct {
	Session
	failed    func(wire.Child, error)
	followers sync.WaitGroup
	seen      map[string]bool
	// latest has a channel for each name, which closes once its runs so far are copied. ended is the same for all that had ended.
	latest map[string]chan struct{}
	ended  chan struct{}
}

// start copies runs after the earlier ones of their name. Those that have ended take turns, to keep few files open.
func (f *herdFollower) start(ctx context.Context, runs Runs, out Output) {
	if len(runs) == 0 {
		return
	}
	for _, child := range runs {
		f.seen[child.ID] = true
	}
	child, done := runs.Latest(), make(chan struct{})
	before := []chan struct{}{f.latest[child.Name], f.ended}
	if f.latest[child.Name] = done; child.Ended() {
		f.ended = done
	}
	f.followers.Go(func() {
		defer close(done)
		for _, turn := range before {
			if turn != nil {
				<-turn
			}
		}
		if err := f.copyRuns(ctx, runs, out); err != nil && ctx.Err() == nil {
			f.failed(child, err)
		}
	})
}
