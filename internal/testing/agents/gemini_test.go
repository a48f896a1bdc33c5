//go:build agents

package agents_test

import (
	"os"
	"strings"
	"testing"

	"shepherd/internal/launch/harness"
	"shepherd/internal/testing/rig"
	"shepherd/internal/wire"
	"shepherd/tasks"
)

func TestGeminiAsksFinishesAndResumes(t *testing.T) {
	s := newStage(t, harness.Gemini, `
		on TASK Paint the shed
			shell shepherd ask parent 'Which colour?'
			say Asked.
		on Use (ochre)
			shell shepherd done 'painted ${1}'
			say Painted.
		on TASK Recall the colour
			shell shepherd done recalled
			say Recalled.`)
	settings, err := os.ReadFile(s.user + "/.gemini/settings.json")
	s.must(err)
	s.Run("spawn", "g", "--", "gemini")
	s.Run("delegate", "g", "Paint the shed")
	question := rig.JSON[wire.Message](s.Rig, "recv", "--kind", "question")
	s.want(question.Text, "^Which colour")
	s.Run("reply", question.ID, "Use ochre")
	s.want(s.Run("wait", "g"), "painted ochre")
	s.Until("Painted", "read", "g")
	if n := s.timesHeard("an agent run by Shepherd"); n != 1 {
		t.Errorf("it heard the briefing %d times", n)
	}

	s.Run("wait", "g", "--state", "idle")
	s.Run("close", "g")
	s.Run("resume", "g", "Recall the colour")
	s.want(s.Run("wait", "g"), "recalled")
	s.want(s.heard("Recall the colour").Heard, "Use ochre")
	if now, _ := os.ReadFile(s.user + "/.gemini/settings.json"); string(now) != string(settings) {
		t.Errorf("its settings are now %s", now)
	}
}

func TestGeminiRunsATaskAndResumesWithItsHistory(t *testing.T) {
	s := newStage(t, harness.Gemini, `
		on TASK Count the (sheep|goats)
			shell shepherd done 'nine ${2}'
			say Counted.`)
	s.want(s.Run("run", "--name", "g", "--harness", "gemini", "--wait", "Count the sheep"), "nine sheep")
	s.Run("wait", "g", "--state", "exited")
	s.Run("resume", "g", "Count the goats")
	s.want(s.Run("wait", "g"), "nine goats")
	s.want(s.heard("Count the goats").Heard, "Count the sheep")
}

func TestGeminiResumesBeforeAnyPrompt(t *testing.T) {
	s := newStage(t, harness.Gemini, `
		on TASK Wake up
			shell shepherd done awake
			say Awake.`)
	s.spawn("g")
	s.Run("wait", "g", "--state", "idle")
	s.Run("close", "g")
	s.Run("resume", "g", "Wake up")
	s.want(s.Run("wait", "g"), "awake")
}

func TestGeminisDialogsHoldMail(t *testing.T) {
	s := newStage(t, harness.Gemini, `
		on TASK Start another
			shell shepherd run -- touch ROOT/started
			say Refused.`)
	s.must(os.Mkdir(s.Root+"/new", 0o700))
	s.spawn("fresh", "--cwd", s.Root+"/new")
	s.Run("send", "fresh", "too early")
	s.Run("wait", "fresh", "--state", "needs_input")
	s.want(s.status("fresh").Dialog.Text, "Do you trust")
	if events := s.Run("events"); strings.Contains(events, `"state":"idle"`) {
		t.Errorf("it was idle before its dialog:\n%s", events)
	}

	s.spawn("g")
	s.Run("delegate", "g", "Start another")
	s.Run("wait", "g", "--state", "needs_input")
	s.Run("send", "g", "held back")
	s.want(s.Run("why", "g"), "shepherd open g")
	s.Run("keys", "g", "Escape")
	s.heard("held back")
	if _, err := os.Stat(s.Root + "/started"); err == nil {
		t.Error("the command ran without approval")
	}
	if fresh := s.status("fresh"); fresh.State != tasks.NeedsInput || strings.Contains(s.Run("read", "fresh"), "too early") {
		t.Errorf("mail went into the trust dialog, and it is %s", fresh.State)
	}
}

// It starts itself again with the same arguments.
func TestGeminiDoesItsTaskOnceItsFolderIsTrusted(t *testing.T) {
	s := newStage(t, harness.Gemini, finishByShell)
	s.must(os.Mkdir(s.Root+"/new", 0o700))
	s.Run("run", "--name", "g", "--harness", "gemini", "--cwd", s.Root+"/new", "just finish")
	s.Until("Dialog .*Do you trust", "status", "g")
	s.Run("keys", "g", "Enter")
	s.Until(`task\.settled`, "events")
	s.want(s.Run("wait", "g"), "^finished$")
	s.want(s.heard("just finish").Heard, "\njust finish\n")
}
