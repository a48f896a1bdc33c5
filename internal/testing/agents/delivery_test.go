//go:build agents

package agents_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"shepherd/internal/launch/harness"
	"shepherd/internal/testing/agents"
	"shepherd/internal/wire"
)

func TestDelegateAskReplyDone(t *testing.T) {
	const script = `
on TASK by shell
  shell echo looked-$((1+1))
  shell shepherd ask parent 'Which flag?'
  say Waiting.
on the flag is (\w+)
  shell shepherd done 'behind ${1}'
  say Finished.
on TASK by tool
  mcp ask {"to": "parent", "text": "Which port?"}
  say Waiting.
on the port is (\w+)
  mcp done {"text": "on ${1}"}
  say Finished again.
`
	eachHarness(t, script, func(s *stage) {
		s.spawn("kid")
		for _, round := range []struct{ task, question, reply, result string }{
			{"by shell", "Which flag", "the flag is v2", "behind v2"},
			{"by tool", "Which port", "the port is 80", "on 80"},
		} {
			s.Run("delegate", "kid", round.task)
			if asked := s.Try("wait", "kid"); asked.Status != wire.StatusNeeded {
				s.t.Fatalf("wait gave %+v", asked)
			} else {
				s.want(asked.Err, "kid asks: ."+round.question)
			}
			s.want(s.Until(`^agent idle; task \S+ waiting`, "status", "kid"), "OSC 7501")
			s.want(s.Run("statusline"), "^0 working · 1 waiting$")
			s.Run("daemon", "stop") // the next daemon takes the agent over
			s.Run("reply", "kid", round.reply)
			s.want(s.Run("wait", "kid"), "^"+round.result+"$")
			s.Run("wait", "kid", "--state", "idle")
		}
		s.heard("looked-2")
		s.Until(fmt.Sprintf(`turns 9, tool uses 5, tokens %d, context \d+%%, compactions 0\b`, 9*(agents.InputTokens+agents.OutputTokens)), "status", "kid")
		if got := s.status("kid").Activity; got.Response != "Finished again." || got.Conversation == "" {
			s.t.Errorf("activity = %+v", got)
		}
		s.want(s.Run("sent"), `^(\S+ +\w+ +kid +delivered\n?){4}$`)
	})
}

func TestCodexsSandboxLetsOnlyAChildsCallsOut(t *testing.T) {
	const script = `
on TASK try both
  shell shepherd run -- true
  shell shepherd done "$(shepherd ask parent 'Which?' --wait)"
`
	s := newStage(t, harness.Codex, script)
	s.Run("run", "--name", "kid", "--agent", "general-purpose", "try both")
	s.heard("the socket is denied here")
	s.Until("It asks shepherd", "status", "kid")
	s.Run("reply", "kid", "that one")
	s.want(s.Run("wait", "kid"), "^that one$")
}

// askFirst makes the agent ask before it runs a command, and says how a task must run one for that.
func (s *stage) askFirst() string {
	switch s.harness {
	case harness.Pi: // it has no dialog of its own
		s.write(s.user+"/.pi/agent/extensions/ask.js", `export default (pi) => pi.on("tool_call", async (event, ctx) => {
			if (event.toolName === "bash" && !(await ctx.ui.confirm("Allow?", event.input.command))) return { block: true, reason: "denied" };
		});`)
		return "plainly"
	case harness.OpenCode:
		s.configureOpenCode(`"permission": {"bash": "ask"}`)
		return "plainly"
	case harness.Codex:
		return "outside the sandbox"
	default:
		return "plainly"
	}
}

func TestHeldMailApprovesNoDialog(t *testing.T) {
	const script = `
on TASK touch it plainly
  shell touch made
  mcp done {"text": "touched"}
on TASK touch it outside the sandbox
  tool exec_command {"cmd": "touch made", "sandbox_permissions": "require_escalated", "justification": "May I?"}
  mcp done {"text": "touched"}
on a steering note
  mcp done {"text": "touched"}
`
	eachHarness(t, script, func(s *stage) {
		how := s.askFirst()
		s.spawn("kid")
		s.Run("delegate", "kid", "touch it "+how)
		s.Run("wait", "kid", "--state", "needs_input")
		s.want(s.Try("send", "kid", "--steer", "a steering note").Err, "^queued: kid is at a dialog")
		s.want(s.Try("send", "kid", "a plain note").Err, "^queued: kid is at a dialog")
		s.Until("kid needs input: .", "inbox", "--peek")
		if _, err := os.Stat(s.Dir + "/made"); err == nil {
			s.t.Fatal("the command was approved")
		}
		s.want(s.status("kid").Dialog.Text, `^(Allow\?|approve Bash: touch made|Allow (bash|command): touch made|Would you like to run .* touch made)$`)
		s.Run("keys", "kid", "Enter", "--dialog", s.status("kid").Dialog.ID)
		s.want(s.Run("wait", "kid", "--patient"), "^touched$")
		s.want(s.heard("a plain note").Heard, "(?s)a steering note.*a plain note")
		_, err := os.Stat(s.Dir + "/made")
		s.must(err)
	})
}

func TestKeysAnswerADialogThatHasJustOpened(t *testing.T) {
	eachHarness(t, "on TASK touch it\n shell touch made\n mcp done {\"text\": \"touched\"}", func(s *stage) {
		s.spawn("kid")
		s.Run("delegate", "kid", "touch it")
		s.Run("wait", "kid", "--state", "needs_input")
		s.Run("keys", "kid", "Enter")
		s.want(s.Run("wait", "kid", "--patient"), "^touched$")
	}, harness.Claude)
}

func TestEscAndErrorsBringNoReminder(t *testing.T) {
	const script = `
on TASK take forever
  hang
on break down
  fail boom
on wind up
  mcp done {"text": "wound up"}
`
	eachHarness(t, script, func(s *stage) {
		s.spawn("kid")
		s.Run("delegate", "kid", "take forever")
		s.heard("take forever")
		s.Run("wait", "kid", "--state", "working")
		s.awaitInterruptible()
		s.Run(append([]string{"keys", "kid"}, s.harness.InterruptKeys()...)...)
		s.Until(`^agent idle; task \S+ running`, "status", "kid")
		s.want(s.Try("wait", "kid", "--timeout", "2s").Err, "still running") // time for a reminder, if one came
		s.Run("send", "kid", "break down")
		s.Until("kid stopped on an error", "inbox", "--peek")
		s.want(s.Run("statusline"), "1 needs input")
		s.Run("send", "kid", "wind up")
		s.want(s.Run("wait", "kid", "--patient"), "^wound up$")
		if reminders, tasks := s.timesHeard("still open"), s.timesHeard("take forever"); reminders > 0 || tasks > 1 {
			s.t.Errorf("it heard %d reminders, and the task %d times", reminders, tasks)
		}
	})
}

func TestPromptThatEscBringsBackHoldsMail(t *testing.T) {
	eachHarness(t, "on ponder\n hang", func(s *stage) {
		s.spawn("kid")
		s.Run("wait", "kid", "--state", "idle")
		person := s.Terminal(120, 40, "shepherd", "open", "kid")
		person.See("❯")
		person.Type("ponder")
		person.See("❯.ponder")
		person.Press("Enter")
		s.heard("ponder")
		s.Run("wait", "kid", "--state", "working")
		s.Run("send", "kid", "a plain note")
		person.Press("Escape")
		s.Until("queued: a person has typed a line", "sent")
		person.Press("C-u")
		if s.heard("a plain note"); s.timesHeard("ponder") > 0 {
			s.t.Error("the person's line was sent with the mail")
		}
	}, harness.Claude)
}

func TestMailChoosesNothingFromAMenu(t *testing.T) {
	eachHarness(t, "", func(s *stage) {
		s.spawn("kid")
		s.Run("wait", "kid", "--state", "idle")
		person := s.Terminal(120, 40, "shepherd", "open", "kid")
		person.See("for shortcuts")
		enterCommand(person, "/model")
		person.See("Select [Mm]odel")
		s.Run("send", "kid", "a plain note")
		s.Until("queued: it is showing a menu", "sent")
		person.Press("Up", "Escape")
		s.heard("a plain note")
		person.SeeNo("Set model|Model changed")
	}, harness.Claude, harness.Codex)
}

func TestForgetfulAgentIsRemindedOnce(t *testing.T) {
	eachHarness(t, "on TASK dawdle\n say All set.\non still open\n say Really, all set.", func(s *stage) {
		s.Run("run", "--name", "kid", "--agent", "general-purpose", "dawdle")
		s.Until("without calling done.*its last response: Really, all set", "inbox", "--peek")
		if s.want(s.Run("statusline"), "1 needs input"); s.timesHeard("still open") != 1 {
			s.t.Errorf("it was reminded %d times", s.timesHeard("still open"))
		}
	})
}

func TestMailForAWorkingAgent(t *testing.T) {
	const script = `
on TASK hold on
  shell cat gate
  say Went straight on.
on change course
  say Turned.
on afterwards
  mcp done {"text": "all heard"}
`
	eachHarness(t, script, func(s *stage) {
		open := s.gate()
		s.spawn("kid")
		s.Run("delegate", "kid", "hold on")
		s.Until(`running (?i:bash|exec_command)`, "status", "kid")
		s.Run("send", "kid", "--steer", "!change course\x1b[201~\r")
		long := strings.Repeat("a line of a long note\n", 4000) + "afterwards\n@"
		s.want(s.Try("send", "kid", long).Err, "^queued: kid is working")
		open()
		s.want(s.Run("wait", "kid"), "^all heard$")
		s.want(s.heard(long).Heard, "(?s)!change course.*afterwards")
		if s.heard(long).Body == s.heard("opened").Body {
			s.t.Error("a message that does not steer came in mid-turn")
		}
		// Codex has no channel, so it finishes its turn first.
		steered := s.heard("change course").Body == s.heard("opened").Body
		if steered != (s.harness != harness.Codex) {
			s.t.Errorf("steered in mid-turn: %t", steered)
		}
	})
}

func TestSteeringMailThatPiHasNotTakenOutlastsItsSession(t *testing.T) {
	s := newStage(t, harness.Pi, "on take forever\n hang\non (first|second) note\n say Noted.")
	s.spawn("kid")
	s.Run("send", "kid", "take forever")
	s.heard("take forever")
	s.Run("send", "kid", "--steer", "first note")
	s.Run("send", "kid", "--steer", "second note")
	s.Until("Waiting: ", "read", "kid")
	s.Run("close", "kid")
	s.Run("resume", "kid")
	if heard := s.heard("second note").Heard; strings.Count(heard, "first note") != 1 {
		t.Errorf("it heard:\n%s", heard)
	}
	s.Until(`\A(.* delivered\n){3}\z`, "sent")
}

func TestMailAroundTheEndsOfTurnsComesOnceAndInOrder(t *testing.T) {
	eachHarness(t, "", func(s *stage) {
		s.spawn("kid")
		s.Run("wait", "kid", "--state", "idle")
		var notes []string
		for n := range 12 {
			notes = append(notes, fmt.Sprintf("note-%d.", n))
			s.Run("send", "kid", notes[n], fmt.Sprint("--steer=", n%3 == 1))
			if n%4 == 3 {
				s.heard(notes[n])
			}
		}
		if got := regexp.MustCompile(`note-\d+\.`).FindAllString(s.heard(notes[11]).Heard, -1); !slices.Equal(got, notes) {
			s.t.Errorf("it heard %q", got)
		}
		s.Until(`\A(.* delivered\n){12}\z`, "sent")
	})
}

func TestTrustDialogNeedsInput(t *testing.T) {
	eachHarness(t, "on TASK get going\n shell true\n mcp done {\"text\": \"went\"}", func(s *stage) {
		if s.harness == harness.OpenCode {
			s.t.Skip("it has no trust dialog")
		}
		dir := s.Root + "/new"
		s.write(dir+"/.pi/settings.json", "{}")
		s.Exec("git", "init", "-q", dir)
		s.spawn("kid", "--cwd", dir)
		s.Run("delegate", "kid", "get going")
		waited := s.Try("wait", "kid")
		if s.want(waited.Err, "kid needs input"); len(s.model.Requests()) > 0 {
			s.t.Error("it started work in a folder that nobody trusted")
		}
		s.want(s.status("kid").Dialog.Text, `^(?i)(do you )?trust`)
		// Shepherd leaves it unanswered.
		s.want(s.Try("wait", "kid", "--state", "idle", "--timeout", "3s").Err, "still needs_input")
		if s.harness == harness.Claude { // whose first choice is to exit
			s.Run("keys", "kid", "Down")
			s.Run("wait", "kid", "--output", "❯ Yes")
		}
		s.Run("keys", "kid", "Enter")
		s.want(s.Run("wait", "kid", "--patient"), "^went$")
	})
}
