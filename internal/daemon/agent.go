package daemon

import (
	"context"
	"errors"
	"time"

	"shepherd/internal/launch/harness"
	"shepherd/internal/wire"
	"shepherd/pane"
	"shepherd/tasks"
)

// absorb puts an event, and what the transcript has gained, on an agent's record.
func (d *daemon) absorb(s *supervisor, event harness.Event) {
	if s.harness == "" {
		return
	}
	s.reading.Lock()
	defer s.reading.Unlock()
	var before, activity tasks.Activity
	d.locked(func() {
		if c := d.registry.Child(s.id); c != nil {
			before, activity = c.Activity, harness.Apply(c.Activity, event)
		}
	})
	if caughtUp, err := harness.CatchUp(s.harness, activity); err == nil {
		activity = caughtUp
	}
	// Between a tool's end and the next response, an interrupt cuts no work short.
	mayInterrupt := s.harness.Channel() == harness.NoChannel && !event.ToolsEnded && activity.ToolEndedSince(before)
	interrupt := false
	// A full disk must not hold up the agent's hook.
	_ = d.apply(func(now time.Time) error {
		d.registry.SetActivity(now, s.id, activity)
		interrupt = mayInterrupt && d.registry.CutShort(now, s.id)
		return nil
	})
	// Going idle waits for s.reading, so no mail is typed ahead of the key.
	if interrupt {
		d.interrupt(s.id)
	}
}

// readResponse takes the end of the screen for the last response of an agent that has no other way to tell it.
func (d *daemon) readResponse(s *supervisor, report pane.Report) {
	if s.harness != "" || report.TurnEnd != "done" || report.Text != "" {
		return
	}
	const responseLines = 8
	response, _ := pane.Read(d.home.Child(s.id), responseLines)
	_ = d.apply(func(now time.Time) error {
		d.registry.SetActivity(now, s.id, tasks.Activity{Response: preview(response)})
		return nil
	})
}

func (d *daemon) followTranscript(ctx context.Context, s *supervisor, trail harness.Trail) {
	harness.Watch(ctx, trail, func(event harness.Event) { d.absorb(s, event) })
}

var errNoAgent = errors.New("only a running agent calls this")

func (d *daemon) hook(c *call, event harness.Event) ([]wire.Handover, error) {
	s, _ := look(d, func() (*supervisor, error) { return d.supervisors[c.caller.Party], nil })
	if s == nil {
		return nil, errNoAgent
	}
	d.absorb(s, event)
	return look(d, func() ([]wire.Handover, error) {
		if child := d.registry.Child(s.id); child != nil && event.CarriesMail() {
			return d.handOver(c, child, event.EndsTurn()), nil
		}
		return nil, nil
	})
}

func (d *daemon) feed(c *call, _ wire.None) (handed []wire.Handover, err error) {
	err = d.await(c.ctx, inboxTopic(c.caller), func() (bool, error) {
		child := d.registry.Child(c.caller.Party)
		if child == nil {
			return false, errNoAgent
		}
		if state := child.Report.State; state == tasks.Idle || state == tasks.Working {
			handed = d.handOver(c, child, state == tasks.Idle)
		}
		return len(handed) > 0, nil
	})
	return handed, err
}
