package relay

import (
	"context"
	"time"

	"shepherd/internal/host"
	"shepherd/internal/host/link"
	"shepherd/internal/launch"
	"shepherd/pane"
	"shepherd/tasks"
)

func (r *relay) processRoutes() []link.Route {
	act := func(op link.Op[link.None, link.None], do func(host.Child) error) link.Route {
		return onChild(r, op, func(_ context.Context, c host.Child, _ link.None) (link.None, error) { return link.None{}, do(c) })
	}
	return []link.Route{
		link.OnStream(link.Follow, r.follow),
		onChild(r, link.Probe, func(ctx context.Context, c host.Child, _ link.None) (link.Status, error) {
			status, err := c.Probe(ctx)
			return statusOf(status), err
		}),
		act(link.Wake, host.Child.Wake),
		link.OnStream(link.WatchTranscript, r.watchTranscript),
		link.OnStream(link.ReadConversation, r.sendConversation),
		act(link.Hear, func(c host.Child) error { c.Hear(); return nil }),
		act(link.Drain, func(c host.Child) error { c.Hear(); c.Drain(); return nil }),
		onChild(r, link.Leftovers, func(_ context.Context, c host.Child, _ link.None) ([]int, error) { return c.Leftovers(), nil }),
		onChild(r, link.EndLeftovers, func(ctx context.Context, c host.Child, grace time.Duration) (link.None, error) {
			return link.None{}, c.EndLeftovers(ctx, grace)
		}),
		onChild(r, link.AwaitPort, func(ctx context.Context, c host.Child, port int) (link.None, error) {
			return link.None{}, c.AwaitPort(ctx, port)
		}),
		onChild(r, link.ReadTranscript, func(_ context.Context, c host.Child, q link.Transcript) (tasks.Activity, error) {
			return c.ReadTranscript(q.Harness, q.Activity)
		}),
	}
}

func statusOf(status pane.Status) link.Status {
	sent := link.Status{Status: status, Exiting: status.Exiting}
	if status.Exit != nil && !status.Exit.At.IsZero() {
		sent.Age = new(time.Since(status.Exit.At))
	}
	return sent
}

func (r *relay) follow(s *link.Stream, id string, _ link.None) error {
	c := r.host.Child(id)
	// After an upgrade, the child's own shepherd may have gone.
	c.Adopt(launch.Plan{Environment: "none"})
	holder, err := c.Link()
	if err != nil {
		return err
	}
	more := make(chan struct{}, 1)
	go func() {
		defer close(more)
		for err := error(nil); err == nil; {
			if _, err = link.Receive[link.None](s); err == nil {
				more <- struct{}{}
			}
		}
		// What was asked for comes first.
		time.AfterFunc(time.Second, func() { _ = holder.Close() })
	}()
	for asked := true; asked; _, asked = <-more {
		status, err := holder.Next()
		if err == nil {
			err = link.Send(s, statusOf(status))
		}
		if err != nil {
			return err
		} else if status.Exit != nil {
			break
		}
	}
	if _, confirmed := <-more; confirmed {
		holder.Confirm()
	}
	return nil
}
