package daemon

import (
	"context"
	"fmt"
	"slices"
	"time"

	"shepherd/internal/daemon/store"
	"shepherd/internal/wire"
	"shepherd/mailbox"
	"shepherd/tasks"
)

const (
	// askerGrace is how long the answer to an awaited question is kept for an asker that is not connected.
	askerGrace = 3 * time.Second
	// receiptPatience is how long a sender waits to learn what became of mail that is being typed.
	receiptPatience = 2 * time.Second
)

func (d *daemon) send(c *call, letter tasks.Letter) (wire.Message, error) {
	letter.Sandboxed = c.sandboxed
	return d.post(c, func(now time.Time) (*mailbox.Message, error) { return d.registry.Send(now, c.caller, letter) })
}

func (d *daemon) reply(c *call, letter tasks.Letter) (wire.Message, error) {
	letter.Sandboxed = c.sandboxed
	return d.post(c, func(now time.Time) (*mailbox.Message, error) { return d.registry.Reply(now, c.caller, letter) })
}

func (d *daemon) ask(c *call, q wire.AskRequest) (wire.Message, error) {
	q.Sandboxed = c.sandboxed
	return d.post(c, func(now time.Time) (*mailbox.Message, error) {
		question, err := d.registry.Ask(now, c.caller, q.Letter, q.Terms)
		if err == nil && q.Wait {
			d.claimBriefly(question.ID)
		}
		return question, err
	})
}

// post sends a message and returns its receipt.
func (d *daemon) post(c *call, write func(time.Time) (*mailbox.Message, error)) (wire.Message, error) {
	receipt, err := commit(d, c, func(now time.Time) (wire.Message, error) {
		m, err := write(now)
		if err != nil {
			return wire.Message{}, err
		}
		return d.receiptView(m), nil
	})
	if err != nil {
		return receipt, err
	}
	ctx, cancel := context.WithTimeout(c.ctx, receiptPatience)
	defer cancel()
	_ = d.await(ctx, recordTopic(receipt.ID), func() (bool, error) {
		m := d.registry.Message(receipt.ID)
		if m == nil {
			return true, nil
		}
		receipt = d.receiptView(m)
		s := d.supervisors[m.To]
		return !m.Unread() || s == nil || !s.typing || m.Delivery == mailbox.Queued && (m.Reason != "" || d.nextToType(s) != m), nil
	})
	return receipt, nil
}

// claim keeps a message, or a question's answer, from other readers while the call lasts.
func (d *daemon) claim(c *call, id string) {
	d.claims[id]++
	c.releases = append(c.releases, func() { d.unclaim(id, c.caller) })
}

func (d *daemon) unclaim(id string, reader tasks.Caller) {
	if d.claims[id]--; d.claims[id] == 0 {
		delete(d.claims, id)
	}
	d.wake(inboxTopic(reader))
	d.offerMail(reader.Party)
}

func (d *daemon) claimBriefly(question string) {
	q := d.registry.Message(question)
	asker := tasks.Caller{Herd: q.Herd, Party: q.From}
	d.claims[answerClaim(question)]++
	d.graces[question] = time.AfterFunc(askerGrace, func() { d.locked(func() { d.endGrace(question, asker) }) })
}

func (d *daemon) endGrace(question string, asker tasks.Caller) {
	if grace := d.graces[question]; grace != nil {
		grace.Stop()
		delete(d.graces, question)
		d.unclaim(answerClaim(question), asker)
	}
}

// available reports whether a message may be handed to a reader.
func (d *daemon) available(m *mailbox.Message) bool {
	return m.Delivery == mailbox.Queued && d.claims[m.ID] == 0 && !d.awaitedElsewhere(m)
}

func (d *daemon) awaitedElsewhere(m *mailbox.Message) bool {
	return m.ReplyTo != "" && d.claims[answerClaim(m.ReplyTo)] > 0
}

// answerClaim tells a claim on a question's answer from one on the question.
func answerClaim(question string) string { return "answer to " + question }

func (d *daemon) awaitReply(c *call, q wire.Ref) (answer wire.Answer, err error) {
	if _, err := look(d, func() (wire.None, error) {
		question, err := d.registry.FindMessage(c.caller.Herd, q.Ref)
		if err != nil {
			return wire.None{}, err
		}
		if question.Inquiry == nil || question.From != c.caller.Party {
			return wire.None{}, fmt.Errorf("%s is not a question of yours", q.Ref)
		}
		q.Ref = question.ID
		d.claim(c, answerClaim(q.Ref))
		d.endGrace(q.Ref, c.caller)
		return wire.None{}, nil
	}); err != nil {
		return answer, err
	}
	err = d.block(c, &tasks.Wait{Question: q.Ref}, recordTopic(q.Ref), func() (bool, error) {
		question, err := d.registry.FindMessage(c.caller.Herd, q.Ref)
		if err != nil || question.Pending() {
			return false, err
		}
		answer.State = question.Inquiry.State
		if reply := d.registry.Message(question.Inquiry.Answer); reply != nil && reply.Unread() {
			answer.Reply = new(d.messageView(reply))
		} else if answer.State == mailbox.Answered {
			return false, fmt.Errorf("the reply to %s was read by another command", q.Ref)
		}
		return true, nil
	})
	return answer, err
}

func (d *daemon) recv(c *call, q wire.RecvRequest) (view wire.Message, err error) {
	d.locked(func() { d.pulling[c.caller.Party]++ })
	defer d.locked(func() {
		if d.pulling[c.caller.Party]--; d.pulling[c.caller.Party] == 0 {
			delete(d.pulling, c.caller.Party)
		}
		d.offerMail(c.caller.Party)
	})
	err = d.block(c, &tasks.Wait{Mail: true}, inboxTopic(c.caller), func() (bool, error) {
		for _, m := range d.registry.Unread(c.caller) {
			if d.available(m) && (q.Kind == "" || q.Kind == m.Kind) {
				d.claim(c, m.ID)
				view = d.messageView(m)
				return true, nil
			}
		}
		return false, nil
	})
	if wire.StatusOf(err) == wire.StatusTimeout {
		err = wire.Fail(wire.StatusTimeout, "timed out: no message came")
	}
	return view, err
}

func (d *daemon) inbox(c *call, q wire.InboxRequest) ([]wire.Message, error) {
	return look(d, func() ([]wire.Message, error) {
		views := []wire.Message{}
		for _, herd := range d.herdsIn(c, q.Scope) {
			reader := tasks.Caller{Herd: herd, Party: c.caller.Party}
			d.registry.Announce(d.now(), reader)
			if err := d.save(store.Batch{}); err != nil {
				return nil, err
			}
			for _, question := range d.registry.Pending() {
				if question.Recipient() == reader && !question.Unread() {
					views = append(views, d.messageView(question))
				}
			}
			for _, m := range d.registry.Unread(reader) {
				if !d.available(m) {
					continue
				}
				if views = append(views, d.messageView(m)); !q.Peek {
					d.claim(c, m.ID)
				}
			}
		}
		slices.SortStableFunc(views, func(a, b wire.Message) int { return a.SentAt.Compare(b.SentAt) })
		return views, nil
	})
}

func (d *daemon) ack(c *call, q wire.Refs) (wire.None, error) {
	return wire.None{}, d.apply(func(now time.Time) error {
		for _, id := range q.Refs {
			if m := d.registry.Message(id); m != nil {
				d.registry.Deliver(now, tasks.Caller{Herd: m.Herd, Party: c.caller.Party}, id, mailbox.Delivered, "")
			}
		}
		return nil
	})
}

func (d *daemon) sent(c *call, q wire.Refs) ([]wire.Message, error) {
	return look(d, func() ([]wire.Message, error) {
		views := []wire.Message{}
		if len(q.Refs) == 0 {
			for _, m := range d.registry.Sent(c.caller) {
				views = append(views, d.receiptView(m))
			}
		}
		for _, ref := range q.Refs {
			m, err := d.registry.FindMessage(c.caller.Herd, ref)
			if err != nil {
				return nil, err
			}
			if c.child && m.From != c.caller.Party {
				return nil, fmt.Errorf("%s was sent by %s", m.ID, m.FromName)
			}
			views = append(views, d.receiptView(m))
		}
		return views, nil
	})
}
