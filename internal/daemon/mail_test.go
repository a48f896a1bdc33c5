package daemon

import (
	"strings"
	"testing"
	"time"

	"shepherd/internal/wire"
	"shepherd/mailbox"
	"shepherd/pane"
	"shepherd/tasks"
)

func (s *stage) ask(to string, wait bool) wire.Ref {
	s.t.Helper()
	return wire.Ref{Ref: do(s, wire.Ask, wire.AskRequest{Letter: letter(to, "well?"), Terms: tasks.Terms{Wait: wait}}).ID}
}

// peek gives the texts that a reader would get now.
func (s *stage) peek() string {
	s.t.Helper()
	var texts []string
	for _, m := range do(s, wire.Inbox, wire.InboxRequest{Peek: true}) {
		texts = append(texts, m.Text)
	}
	return strings.Join(texts, " ")
}

func TestAMessageHasOneReaderUntilThatHangsUp(t *testing.T) {
	simulate(t, func(s *stage) {
		s.send(tasks.Person, "note")
		open(s, wire.Inbox, wire.InboxRequest{Peek: true})
		first := open(s, wire.Recv, wire.RecvRequest{})
		equal(s, first.answer().Text, "note")
		equal(s, s.peek(), "")
		second := open(s, wire.Recv, wire.RecvRequest{})
		second.stillWaits()
		first.hangUp()
		equal(s, second.answer().Text, "note")
	})
}

func TestWhatIsBeingTypedIsKeptFromReaders(t *testing.T) {
	simulate(t, func(s *stage) {
		child := s.run("child", lasting, typed)
		s.tell(child, pane.Idle)
		s.host.hold("type")
		s.send("child", "note")
		equal(s, s.by(child.id).peek(), "")
		equal(s, do(s, wire.Sent, refs())[0].Delivery, mailbox.Queued)
	})
}

func TestAnAnswerIsKeptBrieflyForAnAskerThatWillWait(t *testing.T) {
	simulate(t, func(s *stage) {
		asker := s.by(s.run("asker", lasting).id)
		awaited := asker.ask(tasks.Person, true)
		equal(s, s.peek(), "well?")
		do(s, wire.Reply, letter(awaited.Ref, "kept"))
		do(s, wire.Reply, letter(asker.ask(tasks.Person, false).Ref, "free"))
		equal(s, asker.peek(), "free")
		s.pass(askerGrace)
		equal(s, asker.peek(), "kept free")
	})
}

func TestAnAnswerIsKeptFromWhenANewDaemonListens(t *testing.T) {
	simulate(t, func(s *stage) {
		asker := s.run("asker", lasting)
		do(s, wire.Reply, letter(s.by(asker.id).ask(tasks.Person, true).Ref, "yes"))
		// The holder's silence makes the start slow.
		s.host.hold("link")
		s.crash()
		s.pass(askerGrace - 1)
		equal(s, s.by(asker.id).peek(), "")
		s.pass(1)
		equal(s, s.by(asker.id).peek(), "yes")
	})
}

func TestAnAnswerIsKeptUntilTheLastWhoWaitsForItHangsUp(t *testing.T) {
	simulate(t, func(s *stage) {
		asker := s.by(s.run("asker", lasting).id)
		question := asker.ask(tasks.Person, true)
		first, second := open(asker, wire.AwaitReply, question), open(asker, wire.AwaitReply, question)
		first.stillWaits()
		do(s, wire.Reply, letter(question.Ref, "yes"))
		first.hangUp()
		equal(s, asker.peek(), "")
		second.hangUp()
		equal(s, asker.peek(), "yes")
		do(asker, wire.Ack, refs(second.answer().Reply.ID))
		refused(asker, wire.AwaitReply, question, "read by another command")
	})
}

func TestAChildHasNoHandInTheMailOfOthers(t *testing.T) {
	simulate(t, func(s *stage) {
		asker, other := s.by(s.run("asker", lasting).id), s.by(s.run("other", lasting).id)
		question, note := asker.ask(tasks.Person, false), asker.send(tasks.Person, "note")
		refused(other, wire.AwaitReply, question, "not a question of yours")
		refused(asker, wire.AwaitReply, wire.Ref{Ref: note.ID}, "not a question of yours")
		refused(other, wire.Sent, refs(note.ID), "was sent by asker")
		do(other, wire.Ack, refs(note.ID))
		equal(s, s.peek(), "well? note")
		do(s, wire.Ack, refs(question.Ref))
		equal(s, other.peek(), "")
	})
}

func TestAnOpenQuestionStaysInTheInboxInItsPlace(t *testing.T) {
	simulate(t, func(s *stage) {
		asker, long := s.by(s.run("asker", lasting).id), strings.Repeat("x", 2*maxPreview)
		question := do(asker, wire.Ask, wire.AskRequest{Letter: letter(tasks.Person, long)})
		equal(s, question.Text, preview(long))
		s.pass(time.Second)
		asker.send(tasks.Person, "later")
		do(s, wire.Ack, refs(question.ID))
		equal(s, s.peek(), long+" later")
		equal(s, do(s, wire.InboxPage, wire.InboxPageRequest{Size: 1}).Messages[0].Text, preview(long))
	})
}

func TestTheInboxHasStoredNewsOfATaskThatHasJustSettled(t *testing.T) {
	simulate(t, func(s *stage) {
		s.ran("job", 1)
		s.settle()
		mend := s.refuseWrites()
		refused(s, wire.Inbox, wire.InboxRequest{}, "cannot write")
		mend()
		equal(s, strings.Contains(s.peek(), "job"), true)
	})
}

func TestAReceiptOutlastsItsRecord(t *testing.T) {
	simulate(t, func(s *stage) {
		desk := mailDesk{s.ledger, s.publisher.view, s.courier, s.supervisor}
		receipt, err := desk.post(newCall(s.ctx), func(time.Time) (*mailbox.Message, error) { return &mailbox.Message{ID: "pruned"}, nil })
		s.check(err)
		equal(s, receipt.ID, "pruned")
	})
}
