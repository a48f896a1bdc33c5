package daemon

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"shepherd/internal/host"
	"shepherd/pane"
	"shepherd/tasks"
)

const (
	// silenceLimit is how long a holder may be silent before it is taken to be stopped.
	silenceLimit = 2 * time.Second
	// endLimit is how long after its close_grace a child may take to end.
	endLimit = 10 * time.Second
)

// waking runs a call to a holder, and continues the holder if it seems to be stopped.
func waking(c host.Child, call func()) {
	defer time.AfterFunc(silenceLimit, func() { _ = c.Wake() }).Stop()
	call()
}

// end has the holder end its child, and asks again until ctx says that it has, as it may be stopped meanwhile.
func (v *supervisor) end(ctx context.Context, s *supervision, grace time.Duration) {
	patience, cancel := withPatience(ctx, grace+endLimit)
	defer cancel()
	for {
		var err error
		if waking(s, func() { err = s.End() }); ctx.Err() != nil {
			return
		} else if err == nil && patience.Err() != nil {
			err = errors.New("it outlives SIGKILL, or may not be signalled")
		}
		v.setStuck(s, err)
		select {
		case <-time.After(retryPause):
		case <-ctx.Done():
			return
		}
	}
}

// watchLaunch names a launch that neither returns nor can be cancelled, as on a file system that hangs.
func (v *supervisor) watchLaunch(s *supervision) {
	patience, cancel := withPatience(context.Background(), endLimit)
	defer cancel()
	select {
	case <-s.launched:
	case <-s.ended:
	case <-patience.Done():
		v.setStuck(s, errors.New("its launch does not return"))
	}
}

func (v *supervisor) setStuck(s *supervision, why error) {
	v.withLock(func() {
		if s.stuck = why; why != nil {
			v.wakeAll()
		}
	})
}

// stuck says, under the lock, why a child that is being closed does not end.
func (v *supervisor) stuck(id string) error {
	if s := v.supervised[id]; s != nil && s.stuck != nil {
		return fmt.Errorf("%s has not ended: %w; Shepherd goes on trying", v.registry.NameOf(id), s.stuck)
	}
	return nil
}

// awaitClosed waits for the children that are being closed or are finishing, and with tidied, for their worktrees.
func (v *supervisor) awaitClosed(c *call, ids []string, tidied bool) error {
	ids = slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return id == c.caller.Party })
	return v.await(c.ctx, herdTopic(c.caller.Herd), func() (bool, error) {
		for ; len(ids) > 0; ids = ids[1:] {
			switch child := v.registry.Child(ids[0]); {
			case child == nil:
			case !child.Ended() && child.Closing:
				return false, v.stuck(child.ID)
			case child.OpenTask() != nil && child.OpenTask().Step != nil && child.OpenTask().Step.Stop != nil:
				return false, nil
			case child.Ended() && child.OpenTask() != nil:
				if child.OpenTask().Phase() == tasks.Finishing {
					return false, nil
				}
			case tidied && child.Closing && child.Untidy():
				return false, nil
			}
		}
		return true, nil
	})
}

// catchUp returns once the daemon has taken in what callers, and these children's outboxes and holders, already know.
func (v *supervisor) catchUp(children []string) {
	held, limit := v.withHolders(children), endLimit
	if slices.ContainsFunc(held, func(s *supervision) bool { return s.far }) {
		limit *= 3 // a cut takes nearly that long to be noticed
	}
	ctx, cancel := withPatience(context.Background(), limit)
	defer cancel()
	var asking jobs
	asking.Go(v.hearCallers)
	for _, s := range held {
		asking.Go(func() {
			var status pane.Status
			var err error
			waking(s, func() { status, err = s.Probe(ctx) })
			if status.Exiting {
				// The holder may be waiting for the child's filters, and their time is up.
				defer time.AfterFunc(silenceLimit, func() { _ = s.End() }).Stop()
			}
			switch {
			case status.Exit != nil || status.Exiting || errors.Is(err, pane.ErrLost):
				closedBefore(ctx, s.ended)
			case errors.Is(err, pane.ErrUnreachable):
				v.awaitCut(ctx, s.id)
			case err == nil:
				closedBefore(ctx, s.linked)
			}
		})
		asking.Go(s.hear)
	}
	asking.Wait(ctx, limit)
}

func (v *supervisor) withHolders(children []string) (found []*supervision) {
	v.withLock(func() {
		for _, id := range children {
			s, c := v.supervised[id], v.registry.Child(id)
			if s != nil && (c.Started && !s.far || isClosed(s.launched)) && !c.Unreachable() && c.PendingReason() == "" {
				found = append(found, s)
			}
		}
	})
	return found
}

func isClosed(channel <-chan struct{}) bool {
	select {
	case <-channel:
		return true
	default:
		return false
	}
}

// silent names those of the children whose holders do not answer. It wakes none, as looking changes nothing.
func (v *supervisor) silent(ctx context.Context, children []string) (names []string) {
	patience, cancel := withPatience(ctx, silenceLimit)
	defer cancel()
	var asking sync.WaitGroup
	for _, s := range v.withHolders(children) {
		asking.Go(func() {
			if _, err := s.Probe(patience); err != nil && patience.Err() != nil {
				v.withLock(func() { names = append(names, v.registry.NameOf(s.id)) })
			}
		})
	}
	asking.Wait()
	slices.Sort(names)
	return names
}

// endOrphans ends the children whose records went with an earlier store.
func (v *supervisor) endOrphans(ctx context.Context) {
	var ending jobs
	for _, id := range v.host.Children() {
		if known, err := v.store.HasChild(id); known || err != nil {
			continue
		}
		ending.Go(func() {
			c := v.host.Child(id)
			link, err := c.Link()
			if err != nil {
				return
			}
			defer link.Close()
			var status pane.Status
			for waking(c, func() { err = c.End() }); err == nil && status.Exit == nil; {
				status, err = link.Next()
			}
			link.Confirm()
		})
	}
	ending.Wait(ctx, jobLimit)
}

func idsOf(children []*tasks.Child) (ids []string) {
	for _, c := range children {
		ids = append(ids, c.ID)
	}
	return ids
}
