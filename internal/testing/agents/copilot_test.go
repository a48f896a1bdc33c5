//go:build agents

package agents_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"shepherd/internal/launch/harness"
)

// Copilot's mail does not go through its prompt.
var copilotDetours = []detour{
	{"shell mode", "! [(?i)shell]", "BSpace", false},
	{"editor", "C-g [editing]", "C-j [commands]", false},
	{"commands", "/ [❯./]", "C-u", false},
	{"half a line", "'unsent [❯.unsent]", "C-u", false},
	{"history search", "C-r", "Escape", false},
	{"suspend", "C-z", "", false},
}

// awaitInterruptible waits for Copilot's screen to catch up with its turn. Until then, two Escapes mean "rewind".
func (s *stage) awaitInterruptible() {
	if s.harness == harness.Copilot {
		s.Until(`esc (interrupt|edit)`, "read", "kid")
	}
}

// answer waits for a dialog, and presses a key at it.
func (s *stage) answer(dialog, key string) {
	s.t.Helper()
	s.Until(`Dialog \d+ `+dialog, "status", "kid")
	s.Run("keys", "kid", key, "--dialog", s.status("kid").Dialog.ID)
}

func TestCopilotKeepsTheUsersSettingsAndPermissions(t *testing.T) {
	s := newStage(t, harness.Copilot, `
on TASK try things
  shell echo "flags=$COPILOT_CLI_ENABLED_FEATURE_FLAGS."
  shell shepherd send parent "it's \"plain\""
  shell shepherd status; touch made
  shell shepherd run -- true
`)
	settings := map[string]string{
		"settings.json":           "// mine\n{ \"beep\":   false }\n",
		"mcp-config.json":         `{"mcpServers": {}}`,
		"permissions-config.json": `{"locations": {}}`,
	}
	for name, content := range settings {
		s.write(s.user+"/.copilot/"+name, content)
	}
	s.write(s.Root+"/rules/mine.instructions.md", "Mind the gap.")
	s.Env = append(s.Env, "COPILOT_CUSTOM_INSTRUCTIONS_DIRS="+s.Root+"/rules", "COPILOT_CLI_ENABLED_FEATURE_FLAGS=MINE")
	s.Run("run", "--name", "kid", "--agent", "general-purpose", "try things", "--", "--allow-tool=shell(echo)")
	s.want(s.heard("flags=MINE,EXTENSIONS.").Heard, "(?s)Mind the gap.*shepherd ask parent")
	s.answer(`.*shepherd status; touch made`, "Enter")
	s.want(s.Run("inbox", "--peek"), `it's "plain"`)
	s.Until(`Dialog \d+ .*shepherd run -- true`, "status", "kid")
	s.Run("close", "kid")
	for name, content := range settings {
		if now, _ := os.ReadFile(s.user + "/.copilot/" + name); string(now) != content {
			t.Errorf("%s now holds %s", name, now)
		}
	}

	// The dialog that nobody answered does not come back.
	s.Run("resume", "kid")
	s.Run("wait", "kid", "--state", "idle")
}

func TestCopilotsDenyRuleHoldsForShepherdsCommands(t *testing.T) {
	s := newStage(t, harness.Copilot, "on TASK report\n shell shepherd done 'by shell'\n mcp done {\"text\": \"by tool\"}")
	s.want(s.Run("run", "--name", "kid", "--agent", "general-purpose", "--wait", "report", "--", "--deny-tool", "shell(shepherd:*)"), "^by tool$")
}

func TestCopilotsQuestionAndItsSubagentsDialogHoldMail(t *testing.T) {
	s := newStage(t, harness.Copilot, `
on ask around
  tool ask_user {"message": "Which colour?", "requestedSchema": {"properties": {"colour": {"type": "string"}}}}
  tool task {"name": "inner", "description": "look", "agent_type": "general-purpose", "prompt": "an inner job"}
  say Asked.
on an inner job
  shell touch made
  say Touched.
`)
	s.Run("spawn", "kid", "--", "copilot", "-i", "ask around")
	s.Until(`Dialog \d+ \(question\): Which colour`, "status", "kid")
	s.want(s.Try("send", "kid", "a plain note").Err, "^queued: kid is at a dialog")
	s.answer(".question", "Escape")
	s.answer(`\(permission\): Allow command: touch made`, "Enter")
	s.want(s.heard("a plain note").Heard, "ask around")
	s.awaitSaid("kid", "Nothing more")
	if text := s.Run("transcript", "kid"); strings.Contains(text, "touch made") || !strings.Contains(text, "Asked.") {
		t.Errorf("the transcript should be the agent's own:\n%s", text)
	}
}

func TestCopilotTakesMailWhileWorkGoesOnInTheBackground(t *testing.T) {
	s := newStage(t, harness.Copilot, `
on TASK start it
  tool bash {"command": "cat gate", "mode": "async"}
  say Waiting.
on a plain note
  say Noted.
on has completed successfully
  say Copilot reads the output in this response.
  mcp done {"text": "it ended"}
`)
	open := s.gate()
	s.Run("run", "--name", "kid", "--agent", "general-purpose", "start it", "--", "-i", "my own prompt")
	s.want(s.heard("start it").Heard, "(?s)my own prompt.*start it")
	s.awaitSaid("kid", "Waiting")
	s.Run("send", "kid", "a plain note")
	s.awaitSaid("kid", "Noted")
	open()
	s.want(s.Run("wait", "kid"), "^it ended$")
	if s.timesHeard("still open") > 0 {
		t.Error("it was reminded")
	}
}

// After /new, the first conversation stays open in the sidebar, with its own copy of the extension.
func TestCopilotsMailGoesToTheConversationInFront(t *testing.T) {
	s := newStage(t, harness.Copilot, echoing)
	s.Run("spawn", "kid", "--", "copilot", "-i", "please say one")
	s.awaitSaid("kid", "Said one")
	first := s.status("kid").Activity.Conversation
	s.typeCommand("/new")
	s.awaitOtherConversation("kid", first)
	s.Run("send", "kid", "please say two")
	s.awaitSaid("kid", "Said two")
	if s.timesHeard("please say one") > 0 || s.timesHeard("shepherd ask parent") != 1 {
		t.Error("the mail went to the first conversation, or the second has no briefing")
	}
	s.typeCommand("/resume " + first)
	s.Until(`"conversation":"`+first, "status", "kid", "--json")
	s.Run("send", "kid", "please say three")
	s.want(s.heard("please say three").Heard, "please say one")
}

func TestSteeringMailThatCopilotHasNotTakenOutlastsItsSession(t *testing.T) {
	s := newStage(t, harness.Copilot, "on take forever\n hang\non a steering note\n say Noted.")
	s.Run("spawn", "kid", "--", "copilot", "-i", "take forever")
	s.heard("take forever")
	s.Run("wait", "kid", "--state", "working")
	s.Run("send", "kid", "--steer", "a steering note")
	s.Run("close", "kid")
	s.Run("resume", "kid")
	s.arrives("a steering note")
}

func TestTaskThatCopilotTookFromADyingFeedIsRunning(t *testing.T) {
	s := newStage(t, harness.Copilot, "on TASK carry on\n shell cat gate\n shell shepherd done carried")
	open := s.gate()
	s.spawn("kid", "--", "--allow-tool=shell(cat)")
	s.Run("wait", "kid", "--state", "idle")
	var feed, extension int
	_, err := fmt.Sscan(s.Exec("sh", "-c", `for p in /proc/[0-9]*; do
		grep -qax _feed -z $p/cmdline && grep -qaxF -z "SHEPHERD_HOME=$SHEPHERD_HOME" $p/environ && cut -d' ' -f1,4 $p/stat; done 2>/dev/null; true`), &feed, &extension)
	s.must(err)
	s.must(syscall.Kill(extension, syscall.SIGSTOP))
	s.Run("delegate", "kid", "carry on")
	s.Run("status", "kid")
	s.must(errors.Join(syscall.Kill(feed, syscall.SIGKILL), syscall.Kill(extension, syscall.SIGCONT)))
	s.Until(`task\.started`, "events")
	open()
	s.want(s.Run("wait", "kid"), "^carried$")
	if n := s.timesHeard("carry on"); n != 1 {
		t.Errorf("it was heard %d times", n)
	}
}
