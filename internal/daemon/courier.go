package daemon

import (
	"context"
	"slices"
	"time"

	"shepherd/internal/launch/harness"
	"shepherd/internal/wire"
	"shepherd/mailbox"
	"shepherd/pane"
	"shepherd/tasks"
)

// offerMail starts to type a child's mail, if there is some and the time is right.
func (d *daemon) offerMail(id string) {
	if s := d.supervisors[id]; s != nil && !s.typing && d.nextToType(s) != nil {
		s.typing = true
		go d.typeMail(s)
	}
}

// takeable returns, in order, the mail that is to be given to a child.
func (d *daemon) takeable(c *tasks.Child) (mail []*mailbox.Message) {
	for _, m := range d.registry.Unread(tasks.Caller{Herd: c.Herd, Party: c.ID}) {
		if c.Takes(m) && d.available(m) {
			mail = append(mail, m)
		}
	}
	return mail
}

func (d *daemon) nextToType(s *supervisor) *mailbox.Message {
	c := d.registry.Child(s.id)
	if c == nil || c.Ended() || s.statuses == s.heldAt || s.harness != "" && s.harness.Channel() == harness.FeedChannel {
		return nil
	}
	idle, stateless := c.Report.State == tasks.Idle, c.Report.State == "" && c.Harness == ""
	ready := !c.Closing && d.pulling[c.ID] == 0
	for _, m := range d.registry.Unread(tasks.Caller{Herd: c.Herd, Party: c.ID}) {
		// What the last daemon was typing is put to the holder again, which knows how it went.
		if m.Delivery == mailbox.Sending || ready && (idle || stateless && m.Steer) && c.Takes(m) && d.available(m) {
			return m
		}
	}
	return nil
}

func (d *daemon) typeMail(s *supervisor) {
	for {
		var typing pane.Typing
		var recipient tasks.Caller
		var statuses int
		var resumed bool
		d.record(func(now time.Time) {
			m := d.nextToType(s)
			if typing, s.typing = (pane.Typing{}), m != nil; m != nil {
				typing = pane.Typing{ID: m.ID, Text: envelope(m), Force: m.Steer && s.harness == ""}
				recipient, statuses, resumed = m.Recipient(), s.statuses, m.Delivery == mailbox.Sending
				d.registry.Deliver(now, recipient, m.ID, mailbox.Sending, "")
			}
		})
		if typing.ID == "" {
			return
		}
		typed, err := pane.Type(context.Background(), d.home.Child(s.id), typing)
		stage := mailbox.Unconfirmed
		switch {
		case err != nil && (resumed || typed.Outcome != pane.Held): // the last daemon may have typed it
			typed.Reason = err.Error()
		case typed.Outcome == pane.Held:
			stage = mailbox.Queued
		case typed.Outcome == pane.Delivered:
			stage = mailbox.Delivered
		}
		d.record(func(now time.Time) {
			if stage == mailbox.Queued {
				s.heldAt = statuses
			}
			d.registry.Deliver(now, recipient, typing.ID, stage, typed.Reason)
		})
	}
}

// handOver claims the mail that a harness's own channel may carry now: all of
// it, or in mid-turn up to the last message that steers, to keep the order.
func (d *daemon) handOver(c *call, child *tasks.Child, all bool) (handed []wire.Handover) {
	mail := d.takeable(child)
	for !all && len(mail) > 0 && !mail[len(mail)-1].Steer {
		mail = mail[:len(mail)-1]
	}
	if child.Closing || slices.ContainsFunc(d.registry.Unread(c.caller), func(m *mailbox.Message) bool { return m.Delivery == mailbox.Sending }) {
		return nil
	}
	size := 0
	for _, m := range mail {
		text := envelope(m)
		// What a hook cannot carry is typed once the agent is idle.
		if size += len(text) + 1; size > harness.HookCapacity && harness.Name(child.Harness).Channel() == harness.HookChannel {
			break
		}
		d.claim(c, m.ID)
		handed = append(handed, wire.Handover{ID: m.ID, Mail: harness.Mail{Text: text}})
	}
	return handed
}
