//go:build agents

package agents_test

import (
	"fmt"
	"strings"
	"testing"

	"shepherd/internal/launch/harness"
)

// seated starts an agent that has had one turn, with a person at it.
func (s *stage) seated() person {
	s.installEditor()
	s.spawn("kid")
	s.Run("wait", "kid", "--state", "idle")
	p := s.sitAt("kid")
	s.Run("send", "kid", "a first note")
	s.arrives("a first note")
	return p
}

// held sends a note that must wait.
func (s *stage) held(note string) {
	s.t.Helper()
	s.Run("send", "kid", note)
	last := s.Until(`(queued: .*|delivered|unconfirmed.*)\n\z`, "sent")
	if s.want(last, `queued: .*\n\z`); s.timesHeard(note) > 0 {
		s.t.Fatalf("%q did not wait", note)
	}
}

// arrives waits for a note to be heard, once and with nothing of the person's, and for its turn to end.
func (s *stage) arrives(note string) {
	s.t.Helper()
	s.want(s.heard(note).Heard, `(?m)(^|: )\[shepherd\] Note .*\n`+note)
	s.Until(`delivered\n\z`, "sent")
	s.Run("wait", "kid", "--state", "idle")
	if s.timesHeard(note) != 1 || s.timesHeard("unsent") > 0 {
		s.t.Fatalf("%q was heard %d times, and the person's word %d times", note, s.timesHeard(note), s.timesHeard("unsent"))
	}
}

func TestMailWaitsForThePromptAndNoLonger(t *testing.T) {
	eachHarness(t, "", func(s *stage) {
		p := s.seated()
		for i, d := range detours[s.harness] {
			s.t.Log(d.name)
			note := fmt.Sprintf("note-%d.", i)
			if p.do(d.enter); d.away {
				s.held(note)
				p.do(d.leave)
				s.arrives(note)
			} else {
				s.Run("send", "kid", note)
				s.arrives(note)
				p.do(d.leave)
			}
		}
	})
}

func TestMailArrivesInVimMode(t *testing.T) {
	eachHarness(t, "", func(s *stage) {
		s.write(s.user+"/.claude/settings.json", `{"editorMode": "vim", "permissions": {"defaultMode": "default"}}`)
		p := s.seated()
		if s.harness == harness.Codex {
			p.do("/vim [NORMAL] i")
		}
		p.do("[INSERT] 'unsent [[❯›].unsent] Escape")
		p.SeeNo("INSERT")
		s.held("in normal mode")
		p.do("d d")
		s.arrives("in normal mode")
	}, harness.Claude, harness.Codex)
}

func TestMailStaysOutOfCodexsSideChat(t *testing.T) {
	s := newStage(t, harness.Codex, "")
	p := s.seated()
	p.do("/side [Ask.a.follow-up]")
	s.held("for the main chat")
	p.do("C-c [Cancel.+Archive] Right Enter")
	s.arrives("for the main chat")
}

func TestMailWaitsOutACompaction(t *testing.T) {
	eachHarness(t, "", func(s *stage) {
		s.seated().do("/compact")
		s.Run("send", "kid", "after the summary")
		s.arrives("after the summary")
	})
}

func TestLineThatCtrlCBringsBackHoldsMail(t *testing.T) {
	s := newStage(t, harness.Claude, "on unsent\n hang")
	p := s.seated()
	p.do("'unsent [❯.unsent] Enter")
	s.heard("unsent")
	s.Run("wait", "kid", "--state", "working")
	p.do("C-c")
	s.Run("wait", "kid", "--state", "idle")
	s.held("a plain note")
	p.do("C-u")
	s.arrives("a plain note")
}

func TestLineThatComesBackFromTheStashHoldsMail(t *testing.T) {
	s := newStage(t, harness.Claude, "")
	p := s.seated()
	p.do("'unsent [❯.unsent] C-s")
	s.Run("send", "kid", "a plain note")
	s.arrives("a plain note")
	p.See("❯.unsent")
	s.held("another note")
	p.do("C-u")
	s.arrives("another note")
}

func TestMailArrivesWhileWorkGoesOnInTheBackground(t *testing.T) {
	const script = `
on TASK by key
  shell cat gate
  say Waiting.
on TASK by command
  tool Bash {"command": "cat gate", "run_in_background": true}
  say Waiting.
on TASK by subagent
  tool Agent {"description": "look", "prompt": "an inner job", "run_in_background": true}
  say Waiting.
on an inner job
  shell cat gate
  say Looked.
on a plain note
  say Noted.
on <task-notification>
  mcp done {"text": "it ended"}
`
	for _, how := range []string{"by key", "by command", "by subagent"} {
		t.Run(how, func(t *testing.T) {
			s := newStage(t, harness.Claude, script)
			open := s.gate()
			p := s.seated()
			s.Run("delegate", "kid", how)
			if how == "by key" {
				p.do(`[ctrl\+b] C-b`)
			}
			p.See("Waiting\\.")
			s.Run("wait", "kid", "--state", "idle", "--timeout", "20s")
			s.want(s.Try("wait", "kid", "--timeout", "3s").Err, "still running") // time for a reminder, if one came
			if how == "by subagent" {
				p.do("Down [to.select] Down [enter.to.view] Enter [Message.@] Escape")
				p.SeeNo("to select")
				s.held("a plain note")
				p.do("Down [❯.◯.main] Enter [●.main] Escape")
			} else {
				s.Run("send", "kid", "a plain note")
			}
			if strings.Contains(s.heard("a plain note").Heard, "an inner job") {
				s.t.Error("the subagent got the mail")
			}
			s.Until(`\A(.* delivered\n){3}\z`, "sent")
			p.See("Noted")
			open()
			s.want(s.Run("wait", "kid"), "^it ended$")
			if s.timesHeard("still open") > 0 {
				s.t.Error("it was reminded")
			}
		})
	}
}

func TestSteeringMailOutlastsEsc(t *testing.T) {
	eachHarness(t, "on take forever\n hang\non steering note\n say Noted.", func(s *stage) {
		p := s.seated()
		s.Run("send", "kid", "take forever")
		s.heard("take forever")
		s.Run("wait", "kid", "--state", "working")
		s.Run("send", "kid", "--steer", "a steering note")
		s.Run("send", "kid", "--steer", "another steering note")
		if s.harness == harness.Pi {
			s.Until("Waiting: ", "read", "kid")
		}
		s.awaitInterruptible()
		p.Press(s.harness.InterruptKeys()...)
		s.arrives("a steering note")
		s.arrives("another steering note")
	})
}
