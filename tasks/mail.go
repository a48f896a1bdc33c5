package tasks

import (
	"fmt"
	"math"
	"time"

	"shepherd/mailbox"
)

const (
	maxUnread   = 10_000
	maxReceipts = 10_000
	// receiptText is how much of its text a message keeps once it is done with.
	receiptText = 80
)

// Letter is what a party sends.
type Letter struct {
	// To is a child, "parent" or the person; for a reply, a question or its asker.
	To    string `json:"to"`
	Text  string `json:"text"`
	Steer bool   `json:"steer,omitempty"`
	// Sandboxed marks a letter that came by the outbox.
	Sandboxed bool `json:"-"`
}

// Send posts a note.
func (r *Registry) Send(now time.Time, caller Caller, letter Letter) (*mailbox.Message, error) {
	defer r.step(now)()
	draft, err := r.address(caller, mailbox.Note, letter)
	if err != nil {
		return nil, err
	}
	return r.post(draft), nil
}

func (r *Registry) address(caller Caller, kind mailbox.Kind, letter Letter) (draft mailbox.Message, err error) {
	if err := CheckText(string(kind), letter.Text); err != nil {
		return draft, err
	}
	to, err := r.recipient(caller, letter.To)
	if err != nil {
		return draft, err
	}
	if inbox := r.Unread(Caller{Herd: caller.Herd, Party: to}); len(inbox) >= maxUnread && len(inbox)-len(notices(inbox)) >= maxUnread {
		return draft, fmt.Errorf("%s's inbox is full with 10,000 unread messages; try again once it has read some", r.NameOf(to))
	}
	return mailbox.Message{
		Kind: kind, Herd: caller.Herd, From: caller.Party, To: to,
		Text: letter.Text, Steer: letter.Steer, HarnessOnly: letter.Sandboxed,
	}, nil
}

func (r *Registry) recipient(caller Caller, ref string) (string, error) {
	switch self := r.Child(caller.Party); {
	case ref == Person:
		return Person, nil
	case ref != parentName:
		c, err := r.FindChild(caller.Herd, ref)
		if err == nil {
			return c.ID, checkReachable(c)
		}
		if owner := r.correspondent(caller.Herd, ref); owner != "" {
			return owner, nil
		}
		return "", err
	case self == nil:
		return "", misuse(`"parent" has a meaning only inside a child`)
	case r.current(self) != nil:
		return r.current(self).Parent, nil
	default:
		return r.heir(self.Parent), nil
	}
}

// correspondent is the outside agent that has sent mail under this name, or its heir if it has left.
func (r *Registry) correspondent(herd, name string) (party string) {
	if m := first(r.descending(signedBy(herd, name)), r.Message); m != nil {
		return m.From
	}
	return ""
}

func (r *Registry) post(draft mailbox.Message) *mailbox.Message {
	m := &draft
	m.ID, m.Serial = r.newID(messagePrefix)
	m.FromName, m.ToName, m.SentAt, m.Delivery = r.NameOf(m.From), r.NameOf(m.To), r.now, mailbox.Queued
	r.indexMessage(m)
	r.messageEvent("message.sent", m)
	return m
}

func (r *Registry) indexMessage(m *mailbox.Message) {
	r.messages[m.ID] = m
	if m.Unread() {
		r.inboxes.Add(m)
	}
	if m.Pending() {
		r.pending = append(r.pending, m)
	}
}

// Unread returns a party's unread mail, oldest first.
func (r *Registry) Unread(party Caller) []*mailbox.Message {
	if r.archive != nil && !r.wholeInboxes[party] {
		r.wholeInboxes[party] = true
		for entry := range r.ascending(inboxOf(party), 0) {
			r.Message(entry.ID)
		}
	}
	return r.inboxes[party]
}

// Sent returns what is known of the mail that a party sent, oldest first.
func (r *Registry) Sent(party Caller) []*mailbox.Message {
	return recordsOf(r.ascending(sentBy(party), 0), r.Message, math.MaxInt)
}

// SentAfter returns the page of Sent that follows the one with this serial.
func (r *Registry) SentAfter(party Caller, serial uint64) []*mailbox.Message {
	return recordsOf(r.ascending(sentBy(party), serial), r.Message, PageSize)
}

// Deliver moves a message in the party's inbox to another stage of delivery.
// A message that has left the inbox stays as it is.
func (r *Registry) Deliver(now time.Time, party Caller, id string, stage mailbox.Delivery, reason string) {
	defer r.step(now)()
	m := r.Message(id)
	if m == nil || m.Recipient() != party || !m.Unread() || m.Delivery == stage && m.Reason == reason {
		return
	}
	if c := r.Child(m.To); c != nil && m.Delivery == mailbox.Queued && stage != mailbox.Queued {
		c.Watch.Prompted, c.Watch.Mailed = c.Report.Turns, true
		r.touch(c.ID)
	}
	if t := r.Task(m.Task); stage == mailbox.Queued && m.Kind == mailbox.Task && (t == nil || t.State.Settled()) {
		stage = mailbox.Withdrawn
	}
	if stage == mailbox.Queued || stage == mailbox.Sending {
		m.Delivery, m.Reason = stage, reason
		r.touch(id)
		// The word to go on may have been on its way as a person typed.
		if t := r.Task(m.Task); t != nil && t.Limit != nil && t.Limit.Mail == id && t.Phase() != Limited {
			r.endWait(t)
		}
		return
	}
	r.dispose(m, stage, reason)
	if c := r.Child(m.To); c != nil && m.Kind == mailbox.Task {
		r.followLimit(c) // the turn may have failed before this receipt started the task
	}
	if stage == mailbox.Unconfirmed && m.Kind != mailbox.Notice {
		text := fmt.Sprintf("the %s to %s is unconfirmed (%s); look with: shepherd attach %s", m.Kind, m.ToName, reason, m.ToName)
		r.notify(mailbox.Message{Herd: m.Herd, Text: text}, r.heir(m.From))
	}
}

// dispose takes a message out of its inbox for good.
func (r *Registry) dispose(m *mailbox.Message, stage mailbox.Delivery, reason string) {
	if !m.Unread() {
		return
	}
	r.inboxes.Remove(m)
	m.Delivery, m.Reason = stage, reason
	r.messageEvent("message."+string(stage), m)
	if t := r.Task(m.Task); t != nil && m.Kind == mailbox.Task && stage != mailbox.Withdrawn {
		r.start(t)
	}
	r.keepReceipt(m)
}

// keepReceipt turns a message that nobody needs any more into a receipt.
func (r *Registry) keepReceipt(m *mailbox.Message) {
	if m.Unread() || m.Pending() {
		return
	}
	if m.Delivery != mailbox.Unconfirmed {
		m.Text = excerpt(m.Text, receiptText)
	}
	if m.Retired == 0 {
		r.serial++
		m.Retired = r.serial
	}
	r.touch(m.ID)
}

// dropOldReceipts reads none of them.
func (r *Registry) dropOldReceipts() {
	excess := r.length(receipts) - maxReceipts
	if excess <= 0 {
		return
	}
	for entry := range r.ascending(receipts, 0) {
		if r.entries[entry.ID] == nil {
			r.enter(entry.ID, []Entry{entry})
		}
		delete(r.messages, entry.ID)
		r.forget(entry.ID)
		if excess--; excess == 0 {
			return
		}
	}
}

func (r *Registry) redirect(m *mailbox.Message, to string) {
	r.inboxes.Remove(m)
	m.To, m.ToName = to, r.NameOf(to)
	r.inboxes.Add(m)
	r.touch(m.ID)
}
