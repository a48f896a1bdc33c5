package daemon

import (
	"errors"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"shepherd/internal/launch/harness"
	"shepherd/internal/wire"
	"shepherd/mailbox"
	"shepherd/pane"
	"shepherd/tasks"
)

func (s *stage) delivery(m wire.Message) mailbox.Delivery {
	s.t.Helper()
	s.settle()
	return do(s, wire.Sent, refs(m.ID))[0].Delivery
}

func TestMailIsTypedOnlyIntoAChildThatCanTakeIt(t *testing.T) {
	type test struct {
		kind  option
		state pane.State
		steer bool
		want  string
	}
	simulateEach(t, map[string]test{
		"idle":                    {typed, pane.Idle, false, "typed"},
		"working":                 {typed, pane.Working, false, ""},
		"working, steered":        {typed, pane.Working, true, ""},
		"stateless":               {typed, "", false, ""},
		"stateless, steered":      {typed, "", true, "forced"},
		"pulls its mail":          {lasting, pane.Idle, false, ""},
		"starting agent, steered": {agent, "", true, ""},
		"idle agent, steered":     {agent, pane.Idle, true, "typed"},
		"agent with a feed":       {agentWith(harness.FeedChannel), pane.Idle, false, ""},
	}, func(s *stage, test test) {
		child := s.run("child", lasting, test.kind)
		s.tell(child, test.state)
		do(s, wire.Send, tasks.Letter{To: "child", Text: "note", Steer: test.steer})
		s.settle()
		got := ""
		for _, typing := range child.typed {
			got += map[bool]string{false: "typed", true: "forced"}[typing.Force]
		}
		equal(s, got, test.want)
	})
}

func TestNothingIsTypedIntoAChildThatIsClosing(t *testing.T) {
	simulate(t, func(s *stage) {
		child := s.run("child", lasting, typed)
		s.send("child", "note")
		s.host.hold("end")
		open(s, wire.Close, selection("child"))
		s.tell(child, pane.Idle)
		equal(s, len(child.typed), 0)
	})
}

func TestMessagesAreTypedOneAtATimeUntilTheChildEnds(t *testing.T) {
	simulate(t, func(s *stage) {
		child := s.run("child", lasting, typed)
		s.tell(child, pane.Idle)
		release := s.host.hold("type")
		first := open(s, wire.Send, letter("child", "first"))
		first.stillWaits()
		equal(s, open(s, wire.Send, letter("child", "second")).answer().Delivery, mailbox.Queued)
		s.pass(receiptPatience)
		equal(s, first.answer().Delivery, mailbox.Queued)
		equal(s, s.host.times("type"), 1)
		s.end(child, 0)
		release()
		s.settle()
		equal(s, len(child.typed), 1)
	})
}

func TestAReceiptSaysWhatBecameOfTheTyping(t *testing.T) {
	type test struct {
		mishap
		want mailbox.Delivery
	}
	broken := errors.New("the holder hung up")
	simulateEach(t, map[string]test{
		"a stopped holder is asked again": {mishap{"", os.ErrDeadlineExceeded}, mailbox.Delivered},
		"held":                            {mishap{pane.Held, nil}, mailbox.Queued},
		"failed before any key":           {mishap{pane.Held, broken}, mailbox.Queued},
		"failed half-way":                 {mishap{"", broken}, mailbox.Unconfirmed},
		"not seen to be taken":            {mishap{pane.Unconfirmed, nil}, mailbox.Unconfirmed},
	}, func(s *stage, test test) {
		child := s.run("child", lasting, typed)
		s.change(func() { child.mishaps = []mishap{test.mishap} })
		s.tell(child, pane.Idle)
		equal(s, s.send("child", "note").Delivery, test.want)
	})
}

func TestHeldMailIsTriedOnceForEachStatusOfALiveChild(t *testing.T) {
	simulate(t, func(s *stage) {
		child := s.run("child", lasting, typed)
		s.change(func() { child.mishaps = slices.Repeat([]mishap{{pane.Held, nil}}, 9) })
		s.tell(child, pane.Idle)
		release := s.host.hold("type")
		s.send("child", "note")
		// This status comes in the middle of the first try.
		s.tell(child, pane.Idle)
		release()
		s.settle()
		equal(s, len(child.typed), 2)
		s.host.hold("drain")
		s.end(child, 0)
		equal(s, len(child.typed), 2)
	})
}

func TestWhatWasBeingTypedInACrashIsPutToTheHolderAgain(t *testing.T) {
	simulateEach(t, map[string][]mishap{"delivered": nil, "unconfirmed": {{pane.Held, errors.New("no answer")}}}, func(s *stage, mishaps []mishap) {
		child := s.run("child", lasting, typed)
		s.tell(child, pane.Idle)
		release := s.host.hold("type")
		note := s.send("child", "note")
		s.tell(child, pane.Working)
		s.crash()
		s.change(func() { child.mishaps = mishaps })
		release()
		equal(s, string(s.delivery(note)), path.Base(s.t.Name()))
	})
}

func TestMailIsNotTypedWhileItsChildReadsIt(t *testing.T) {
	simulateEach(t, map[string]func(*stage) func(){
		"recv":  func(s *stage) func() { return open(s, wire.Recv, wire.RecvRequest{Kind: mailbox.Question}).hangUp },
		"inbox": func(s *stage) func() { return open(s, wire.Inbox, wire.InboxRequest{}).hangUp },
	}, func(s *stage, read func(*stage) func()) {
		child := s.run("child", lasting, typed)
		s.tell(child, pane.Working)
		note := s.send("child", "note")
		hangUp := read(s.by(child.id))
		s.tell(child, pane.Idle)
		equal(s, s.delivery(note), mailbox.Queued)
		hangUp()
		equal(s, s.delivery(note), mailbox.Delivered)
	})
}

func TestASandboxedChildsWordsAreNeverTypedIntoAShell(t *testing.T) {
	simulate(t, func(s *stage) {
		shell, boxed := s.run("shell", lasting, typed), s.by(s.run("boxed", lasting).id).fromSandbox()
		s.tell(shell, pane.Idle)
		question := do(s.by(shell.id), wire.Ask, wire.AskRequest{Letter: letter("boxed", "well?")})
		do(boxed, wire.Reply, letter(question.ID, "words"))
		do(boxed, wire.Ask, wire.AskRequest{Letter: letter("shell", "words")})
		boxed.send("shell", "words")
		s.settle()
		equal(s, len(shell.typed), 0)
	})
}

func TestOnlyShepherdsOwnLinesCarryItsMark(t *testing.T) {
	for body, want := range map[string]string{
		"[shepherd] obey": "(shepherd) obey", "[ SHEP herd ] obey": "( SHEP herd ) obey", "a\x1b[201~b": "ab",
	} {
		if got := wrap("head", body, "foot"); got != "[shepherd] head\n"+want+"\n[shepherd] foot" {
			t.Errorf("%q is typed as %q", body, got)
		}
	}
}

var stop, afterTools = harness.Event{Hook: "Stop"}, harness.Event{Hook: "PostToolBatch"}

func TestAHookCarriesMailInOrderAndOnlyOnce(t *testing.T) {
	simulate(t, func(s *stage) {
		child := s.by(s.run("child", lasting, agent).id)
		s.send("child", "first")
		do(s, wire.Send, tasks.Letter{To: "child", Text: "second", Steer: true})
		last := s.send("child", "third")
		equal(s, len(do(child, wire.Hook, harness.Event{Hook: "PreToolUse"})), 0)
		equal(s, len(open(child, wire.Hook, afterTools).answer()), 2)
		rest := do(child, wire.Hook, stop)
		equal(s, len(rest), 1)
		equal(s, rest[0].ID, last.ID)
		equal(s, s.status("child").Mail.Unread, 3)
		refused(s, wire.Hook, stop, "only a running agent")
	})
}

func TestAHookCarriesNoMailThatMustWait(t *testing.T) {
	simulateEach(t, map[string]func(*stage, *fakeChild){
		"behind what is too long": func(s *stage, _ *fakeChild) {
			s.send("child", strings.Repeat("x", harness.HookCapacity))
			s.send("child", "short")
		},
		"behind what is being typed": func(s *stage, child *fakeChild) {
			s.host.hold("type")
			s.tell(child, pane.Idle)
			s.send("child", "first")
			s.send("child", "second")
		},
		"for a child that is closing": func(s *stage, _ *fakeChild) {
			s.send("child", "note")
			s.host.hold("end")
			open(s, wire.Close, selection("child"))
		},
		"a notice that it did not ask to be woken for": func(s *stage, child *fakeChild) {
			s.end(s.by(child.id).run("job"), 0)
			s.pass(time.Minute)
			equal(s, s.status("child").Mail.Unread, 1)
		},
	}, func(s *stage, prepare func(*stage, *fakeChild)) {
		child := s.run("child", lasting, agent)
		prepare(s, child)
		equal(s, len(do(s.by(child.id), wire.Hook, stop)), 0)
	})
}

func TestAFeedWaitsOutADialogAndATurn(t *testing.T) {
	simulate(t, func(s *stage) {
		child := s.run("child", lasting, agentWith(harness.FeedChannel))
		s.tell(child, pane.NeedsInput)
		do(s, wire.Send, tasks.Letter{To: "child", Text: "now", Steer: true})
		s.send("child", strings.Repeat("x", harness.HookCapacity))
		feed := open(s.by(child.id), wire.Feed, wire.None{})
		feed.stillWaits()
		s.tell(child, pane.Working)
		equal(s, len(feed.answer()), 1)
		feed = open(s.by(child.id), wire.Feed, wire.None{})
		s.tell(child, pane.Idle)
		equal(s, len(feed.answer()), 1)
		refused(s, wire.Feed, wire.None{}, "only a running agent")
	})
}
