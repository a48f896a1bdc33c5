package daemon

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"shepherd/internal/daemon/store"
	"shepherd/internal/launch"
	"shepherd/internal/launch/harness"
	"shepherd/internal/wire"
	"shepherd/mailbox"
	"shepherd/tasks"
)

// receiptPatience is how long a sender waits to learn what became of mail that is being typed.
const receiptPatience = 2 * time.Second

// mailDesk answers the requests that send and read mail.
type mailDesk struct {
	*ledger
	view       views
	courier    *courier
	supervisor *supervisor
}

func (k mailDesk) routes() []route {
	return []route{
		on(wire.Send, k.send),
		on(wire.Ask, k.ask),
		on(wire.Reply, k.reply),
		on(wire.AwaitReply, k.awaitReply),
		on(wire.Recv, k.recv),
		on(wire.Inbox, k.inbox),
		on(wire.InboxPage, k.inboxPage),
		on(wire.Ack, k.ack),
		on(wire.Sent, k.sent),
		on(wire.Hook, k.hook),
		on(wire.Feed, k.feed),
	}
}

func (k mailDesk) send(c *call, letter tasks.Letter) (wire.Message, error) {
	letter.Sandboxed = c.sandboxed
	return k.post(c, func(now time.Time) (*mailbox.Message, error) { return k.registry.Send(now, c.caller, letter) })
}

func (k mailDesk) reply(c *call, letter tasks.Letter) (wire.Message, error) {
	letter.Sandboxed = c.sandboxed
	return k.post(c, func(now time.Time) (*mailbox.Message, error) { return k.registry.Reply(now, c.caller, letter) })
}

func (k mailDesk) ask(c *call, q wire.AskRequest) (wire.Message, error) {
	q.Sandboxed = c.sandboxed
	return k.post(c, func(now time.Time) (*mailbox.Message, error) {
		question, err := k.registry.Ask(now, c.caller, q.Letter, q.Terms)
		if err == nil && q.Wait {
			k.afterCommit(func() { k.courier.claimBriefly(question) })
		}
		return question, err
	})
}

// post sends a message and returns its receipt.
func (k mailDesk) post(c *call, write func(time.Time) (*mailbox.Message, error)) (wire.Message, error) {
	receipt, err := commit(k.ledger, c, func(now time.Time) (wire.Message, error) {
		m, err := write(now)
		if err != nil {
			return wire.Message{}, err
		}
		return k.view.receipt(m), nil
	})
	if err != nil {
		return receipt, err
	}
	ctx, cancel := context.WithTimeout(c.ctx, receiptPatience)
	defer cancel()
	_ = k.await(ctx, recordTopic(receipt.ID), func() (bool, error) {
		m := k.registry.Message(receipt.ID)
		if m == nil {
			return true, nil
		}
		receipt = k.view.receipt(m)
		return !k.courier.underWay(m), nil
	})
	return c.receiptFor(receipt), nil
}

// receiptFor keeps from another machine why mail is held, which may quote a dialog or name a host.
func (c *call) receiptFor(receipt wire.Message) wire.Message {
	if launch.Elsewhere(c.host) != "" && receipt.Reason != "" {
		receipt.Reason = receipt.To + " has not taken it"
	}
	return receipt
}

func (k mailDesk) awaitReply(c *call, q wire.Ref) (answer wire.Answer, err error) {
	if _, err := read(k.ledger, func() (wire.None, error) {
		question, err := k.registry.FindMessage(c.caller.Herd, q.Ref)
		if err != nil {
			return wire.None{}, err
		}
		if question.Inquiry == nil || question.From != c.caller.Party {
			return wire.None{}, fmt.Errorf("%s is not a question of yours", q.Ref)
		}
		q.Ref = question.ID
		k.courier.claim(c, answerClaim(q.Ref))
		k.courier.endGrace(q.Ref, c.caller)
		return wire.None{}, nil
	}); err != nil {
		return answer, err
	}
	err = k.block(c, &tasks.Wait{Question: q.Ref}, recordTopic(q.Ref), func() (bool, error) {
		question, err := k.registry.FindMessage(c.caller.Herd, q.Ref)
		if err != nil || question.Pending() {
			return false, err
		}
		answer.State = question.Inquiry.State
		if reply := k.registry.Message(question.Inquiry.Answer); reply != nil && reply.Unread() {
			answer.Reply = new(k.view.message(reply))
		} else if answer.State == mailbox.Answered {
			return false, fmt.Errorf("the reply to %s was read by another command", q.Ref)
		}
		return true, nil
	})
	return answer, err
}

func (k mailDesk) recv(c *call, q wire.RecvRequest) (view wire.Message, err error) {
	k.withLock(func() { k.courier.pulling[c.caller.Party]++ })
	defer k.withLock(func() {
		if k.courier.pulling[c.caller.Party]--; k.courier.pulling[c.caller.Party] == 0 {
			delete(k.courier.pulling, c.caller.Party)
		}
		k.courier.offerMail(c.caller.Party)
	})
	err = k.block(c, &tasks.Wait{Mail: true}, inboxTopic(c.caller), func() (bool, error) {
		for _, m := range k.registry.Unread(c.caller) {
			if k.courier.available(m) && (q.Kind == "" || q.Kind == m.Kind) {
				k.courier.claim(c, m.ID)
				view = k.view.message(m)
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

func (k mailDesk) inbox(c *call, q wire.InboxRequest) ([]wire.Message, error) {
	page, err := k.inboxPage(c, wire.InboxPageRequest{InboxRequest: q, Size: math.MaxInt})
	return page.Messages, err
}

func (k mailDesk) inboxPage(c *call, q wire.InboxPageRequest) (page wire.Mail, _ error) {
	return read(k.ledger, func() (wire.Mail, error) {
		paged := q.Size != math.MaxInt
		var unread, unanswered []*mailbox.Message
		for _, herd := range c.herds(k.registry, q.Scope) {
			reader := tasks.Caller{Herd: herd, Party: c.caller.Party}
			k.registry.Announce(k.now(), reader)
			if err := k.save(store.Batch{}); err != nil {
				return page, err
			}
			unread = append(unread, k.registry.Unread(reader)...)
			for _, question := range k.registry.Pending() {
				if question.Recipient() == reader && !question.Unread() {
					unanswered = append(unanswered, question)
				}
			}
		}
		page.Messages = []wire.Message{}
		for _, m := range unread {
			switch {
			case !k.courier.available(m):
			case q.Size < 0:
				page.More++
			default:
				q.Size -= len(m.ID) + len(m.Text)
				if page.Messages = append(page.Messages, k.view.message(m)); !q.Peek {
					k.courier.claim(c, m.ID)
				}
			}
		}
		for _, question := range unanswered {
			view := k.view.message(question)
			if paged {
				view.Text = preview(view.Text)
			}
			page.Messages = append(page.Messages, view)
		}
		slices.SortStableFunc(page.Messages, func(a, b wire.Message) int { return a.SentAt.Compare(b.SentAt) })
		return page, nil
	})
}

func (k mailDesk) ack(c *call, q wire.Refs) (wire.None, error) {
	return wire.None{}, k.apply(func(now time.Time) {
		for _, id := range q.Refs {
			if m := k.registry.Message(id); m != nil {
				k.registry.Deliver(now, tasks.Caller{Herd: m.Herd, Party: c.caller.Party}, id, mailbox.Delivered, "")
			}
		}
	})
}

func (k mailDesk) sent(c *call, q wire.Refs) ([]wire.Message, error) {
	if len(q.Refs) == 0 {
		return readPages(k.ledger, c, func(at wire.Cursor) (page wire.Page[wire.Message]) {
			sent := k.registry.SentAfter(c.caller, at.Serial)
			for _, m := range sent {
				page.Items = append(page.Items, c.receiptFor(k.view.receipt(m)))
			}
			if len(sent) == tasks.PageSize {
				page.Next = &wire.Cursor{Serial: sent[len(sent)-1].Serial}
			}
			return page
		})
	}
	return readEach(k.ledger, q.Refs, func(ref string) (wire.Message, bool, error) {
		m, err := k.registry.FindMessage(c.caller.Herd, ref)
		if err != nil {
			return wire.Message{}, false, err
		}
		if c.child && m.From != c.caller.Party {
			return wire.Message{}, false, fmt.Errorf("%s was sent by %s", m.ID, m.FromName)
		}
		return c.receiptFor(k.view.receipt(m)), true, nil
	})
}

var errNoAgent = errors.New("only a running agent calls this")

func (k mailDesk) hook(c *call, event harness.Event) ([]wire.Handover, error) {
	s := k.supervisor.find(c.caller.Party)
	if s == nil {
		return nil, errNoAgent
	}
	k.supervisor.recordActivity(s, event)
	return read(k.ledger, func() ([]wire.Handover, error) {
		if child := k.registry.Child(s.id); child != nil && event.CarriesMail() {
			return k.courier.handOver(c, child, event.EndsTurn()), nil
		}
		return nil, nil
	})
}

func (k mailDesk) feed(c *call, _ wire.None) (handed []wire.Handover, err error) {
	err = k.await(c.ctx, inboxTopic(c.caller), func() (bool, error) {
		child := k.registry.Child(c.caller.Party)
		if child == nil {
			return false, errNoAgent
		}
		// An idle report says when the agent is away in an editor, where it would not report a turn.
		if state := child.Report.State; state == tasks.Idle && child.Report.Kind != "away" || state == tasks.Working {
			handed = k.courier.handOver(c, child, state == tasks.Idle)
		}
		return len(handed) > 0, nil
	})
	return handed, err
}
