package daemon

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"shepherd/internal/host"
	"shepherd/internal/launch/harness"
	"shepherd/internal/wire"
	"shepherd/mailbox"
	"shepherd/pane"
	"shepherd/tasks"
)

// askerGrace is how long the answer to an awaited question is kept for an asker that is not connected.
const askerGrace = 3 * time.Second

// courier hands each message to one reader: it types mail into children, and
// keeps what a caller or a harness is reading from the others. But for
// typeMail, its methods are called under the lock.
type courier struct {
	*ledger
	host host.Host

	typists map[string]*typist
	// claims keep messages, and the answers to questions, from other readers.
	claims map[string]int
	// graces release the claims that wait for an asker to connect.
	graces map[string]*time.Timer
	// pulling counts the calls of recv that each party is blocked in.
	pulling map[string]int
}

// typist types into one child. Mail that was held is tried again only after another status.
type typist struct {
	statuses, heldAt int
	typing           bool
}

func newCourier(l *ledger, on host.Host) *courier {
	return &courier{l, on, map[string]*typist{}, map[string]int{}, map[string]*time.Timer{}, map[string]int{}}
}

func (r *courier) react(changes tasks.Changes) {
	for _, c := range changes.Children {
		if r.offerMail(c.ID); c.Ended() {
			delete(r.typists, c.ID)
		}
	}
	for _, m := range changes.Messages {
		r.offerMail(m.To)
	}
}

// noteStatus is told of each word from a child's holder.
func (r *courier) noteStatus(child string) {
	if r.typists[child] == nil {
		r.typists[child] = &typist{}
	}
	r.typists[child].statuses++
	r.offerMail(child)
}

// offerMail starts to type a child's mail, if there is some and the time is right.
func (r *courier) offerMail(child string) {
	if t := r.typists[child]; t != nil && !t.typing && r.nextToType(child, t) != nil {
		t.typing = true
		go r.typeMail(child, t)
	}
}

func (r *courier) nextToType(child string, t *typist) *mailbox.Message {
	c := r.registry.Child(child)
	if c == nil || c.Ended() || c.Unreachable() || t.statuses == t.heldAt || takesFeed(c) {
		return nil
	}
	idle, stateless := c.Report.State == tasks.Idle, c.Report.State == "" && c.Harness == ""
	ready := !c.Closing && r.pulling[c.ID] == 0
	for _, m := range r.registry.Unread(addressOf(c)) {
		// What the last daemon was typing is put to the holder again, which knows how it went.
		if m.Delivery == mailbox.Sending || ready && (idle || stateless && m.Steer) && c.Takes(m) && r.available(m) {
			return m
		}
	}
	return nil
}

// takesFeed is false for an agent whose state comes from a pattern: its extension has not spoken, and may not have loaded.
func takesFeed(c *tasks.Child) bool {
	return harness.Name(c.Harness).Channel() == harness.FeedChannel && c.Report.Source != string(pane.FromPattern)
}

// underWay reports whether a message is being typed, or is the next that will be.
func (r *courier) underWay(m *mailbox.Message) bool {
	t := r.typists[m.To]
	return m.Unread() && t != nil && t.typing && (m.Delivery != mailbox.Queued || m.Reason == "" && r.nextToType(m.To, t) == m)
}

func (r *courier) typeMail(child string, t *typist) {
	for {
		var typing pane.Typing
		var recipient tasks.Caller
		var statuses int
		var resumed bool
		r.record(func(now time.Time) {
			m := r.nextToType(child, t)
			if typing, t.typing = (pane.Typing{}), m != nil; m != nil {
				typing = pane.Typing{ID: m.ID, Text: envelope(m), Force: m.Steer && r.registry.Child(child).Harness == ""}
				recipient, statuses, resumed = m.Recipient(), t.statuses, m.Delivery == mailbox.Sending
				r.registry.Deliver(now, recipient, m.ID, mailbox.Sending, "")
			}
		})
		if typing.ID == "" {
			return
		}
		typed, err := r.host.Child(child).Type(context.Background(), typing)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			// The holder is stopped. It types a message once at most, so it is asked again.
			continue
		}
		stage := mailbox.Unconfirmed
		switch {
		case err != nil && (resumed || typed.Outcome != pane.Held): // the last daemon may have typed it
			typed.Reason = err.Error()
		case typed.Outcome == pane.Held:
			stage = mailbox.Queued
		case typed.Outcome == pane.Delivered:
			stage = mailbox.Delivered
		}
		r.record(func(now time.Time) {
			if stage == mailbox.Queued {
				t.heldAt = statuses
			}
			r.registry.Deliver(now, recipient, typing.ID, stage, typed.Reason)
		})
	}
}

// handOver claims the mail that a harness's own channel may carry now: all of
// it, or in mid-turn up to the last message that steers, to keep the order.
func (r *courier) handOver(c *call, child *tasks.Child, all bool) (handed []wire.Handover) {
	unread := r.registry.Unread(addressOf(child))
	if child.Closing || slices.ContainsFunc(unread, func(m *mailbox.Message) bool { return m.Delivery == mailbox.Sending }) {
		return nil
	}
	mail := slices.DeleteFunc(slices.Clone(unread), func(m *mailbox.Message) bool { return !child.Takes(m) || !r.available(m) })
	for !all && len(mail) > 0 && !mail[len(mail)-1].Steer {
		mail = mail[:len(mail)-1]
	}
	size := 0
	for _, m := range mail {
		text := envelope(m)
		// What a hook cannot carry is typed once the agent is idle.
		if size += len(text) + 1; size > harness.HookCapacity && harness.Name(child.Harness).Channel() == harness.HookChannel {
			break
		}
		r.claim(c, m.ID)
		handed = append(handed, wire.Handover{ID: m.ID, Mail: harness.Mail{Text: text}})
	}
	return handed
}
