//go:build agents

package agents_test

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"shepherd/internal/launch/harness"
	"shepherd/internal/testing/agents"
	"shepherd/internal/testing/rig"
)

// OpenCode's mail does not go through its prompt.
var openCodeDetours = []detour{
	{"commands", "C-p [Commands]", "Escape", false},
	{"shell mode", "! [exit.shell.mode]", "Escape", false},
	{"editor", "C-x e [editing]", "C-j [scripted]", false},
	{"model picker", "C-x m [Select.model]", "Escape", false},
	{"sessions", "C-x l [Sessions]", "Escape", false},
	{"half a line", "'unsent [unsent]", "C-u", false},
	{"suspend", "C-z", "", false},
}

func (s *stage) configureOpenCode(members string) { s.must(agents.ConfigureOpenCode(s.user, members)) }

// chooseCommand waits for OpenCode's list of commands, without which Enter runs none.
func chooseCommand(terminal *rig.Terminal, command string) {
	p := person{terminal}
	p.do("'" + command + " [" + command + `\s+[A-Z]` + "] Enter")
	p.SeeNo(command)
}

func TestOpenCodeLeavesTheUsersSettingsAlone(t *testing.T) {
	s := newStage(t, harness.OpenCode, echoing)
	files := map[string]string{
		".config/opencode/tui.json":        `{"scroll_speed": 2}`,
		".local/state/opencode/model.json": `{"recent":[],"favorite":[],"variant":{"scripted/scripted":"high","scripted/other":"max"}}`,
	}
	for name, content := range files {
		s.write(s.user+"/"+name, content)
	}
	files[agents.OpenCodeConfig] = s.Exec("cat", s.user+"/"+agents.OpenCodeConfig)
	s.define("thinker", "thinking: off\ntools: Read", "Think.")
	s.define("other", "model: scripted/other", "Be other.")
	for _, role := range []string{"thinker", "other", "general-purpose"} {
		word := role[:5]
		s.Run("run", "--name", word, "--agent", role, "--wait", "report "+word)
		s.Run("wait", word, "--state", "exited")
	}
	if strings.Contains(s.heard("report think").Body, "budget_tokens") || !strings.Contains(s.heard("report gener").Body, `"budget_tokens":16000`) {
		t.Error("the user's thinking level should hold, unless the role has one")
	}
	for name, want := range files {
		if got, err := os.ReadFile(s.user + "/" + name); string(got) != want {
			t.Errorf("%s is now %s; error %v", name, got, err)
		}
	}
}

func TestMailKeepsOpenCodesAgentAndAPersonsLine(t *testing.T) {
	s := newStage(t, harness.OpenCode, echoing)
	s.configureOpenCode(`"agent": {"careful": {"mode": "primary", "permission": {"edit": "deny"}}}`)
	s.Run("spawn", "kid", "--", "opencode", "--agent", "careful")
	s.Run("wait", "kid", "--state", "idle")
	p := s.sitAt("kid")
	p.do("'unsent [unsent]")
	for _, word := range []string{"one", "two"} {
		s.Run("send", "kid", "please say "+word)
		s.awaitSaid("kid", "Said "+word)
		if request := s.heard("please say " + word); slices.Contains(request.Tools, "edit") || strings.Contains(request.Heard, "unsent") {
			t.Errorf("it had the tools %q, or got the person's line", request.Tools)
		}
	}
	p.See("(?s)Said two.*unsent")
}

func TestMailStraightAfterOpenCodesErrorStartsATurn(t *testing.T) {
	s := newStage(t, harness.OpenCode, "on break down\n fail boom\non carry on (\\w+)\n say Went on ${1}.")
	s.spawn("kid")
	for _, round := range []string{"one", "two", "three"} {
		s.Run("send", "kid", "break down in "+round)
		s.heard("break down in " + round)
		s.Run("send", "kid", "carry on "+round) // it waits in the daemon for the error's report
		s.awaitSaid("kid", "Went on "+round)
		if n := s.timesHeard("carry on " + round); n != 1 {
			t.Errorf("it was heard %d times", n)
		}
	}
}

func TestOpenCodesQuestionHoldsMail(t *testing.T) {
	s := newStage(t, harness.OpenCode, `
on ask the person
  tool question {"questions": [{"question": "Which colour?", "header": "Colour", "options": [{"label": "Red", "description": "warm"}]}]}
  say Asked.
`)
	s.spawn("kid")
	s.Run("send", "kid", "ask the person")
	s.Until(`^Dialog \d+ \(question\): Which colour\?`, "status", "kid")
	s.want(s.Try("send", "kid", "--steer", "a steering note").Err, "^queued: kid is at a dialog")
	s.Run("keys", "kid", "Enter")
	s.want(s.heard("a steering note").Heard, `(?s)"Red".*a steering note`)
}

func TestOpenCodesLongRetryIsALimitThatItEndsItself(t *testing.T) {
	s := newStage(t, harness.OpenCode, "on TASK Work all night\nerror 429 retry-after=1h Slow down")
	s.Run("run", "--name", "a", "--agent", "general-purpose", "Work all night")
	s.Until(`task\.limited`, "events")
	if after := s.status("a").Task.RetryAt.Sub(s.heard("Work all night").At) - time.Hour; after < time.Minute || after > 5*time.Minute {
		t.Errorf("Shepherd would tell it to go on %s after its own retry", after)
	}
}

func TestOpenCodeResumesAfreshOnceItsSessionIsDeleted(t *testing.T) {
	s := newStage(t, harness.OpenCode, echoing)
	s.Run("spawn", "kid", "--", "opencode", "--prompt", "please say one")
	s.awaitSaid("kid", "Said one")
	s.Run("close", "kid")
	s.Exec("sh", "-c", "opencode session delete "+s.status("kid").Activity.Conversation)
	if strings.Contains(s.resumeAndReport("kid", "two"), "please say one") {
		t.Error("what was deleted came back")
	}
}
