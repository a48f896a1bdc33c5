//go:build agents

package agents_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"shepherd/internal/launch/harness"
	"shepherd/internal/testing/rig"
	"shepherd/internal/wire"
)

func TestDefinitionDependencyAndResume(t *testing.T) {
	const script = `
on TASK merge the findings
  shell touch made
  mcp done {"task": "${1}", "text": "merged"}
  say Finished.
on TASK once more
  shell true
  mcp done {"task": "${1}", "text": "merged twice"}
  say Finished twice.
`
	eachHarness(t, script, func(s *stage) {
		model := map[harness.Name]string{harness.Pi: "scripted/other", harness.Claude: "opus", harness.Codex: "other", harness.OpenCode: "scripted/other", harness.Copilot: "other"}[s.harness]
		s.define("heron", "tools: Read, Grep\nmodel: "+model, "You are a heron.")
		s.Run("run", "--name", "audit", "--", "sh", "-c", "echo found-$((1+2))-faults")
		s.want(s.Run("run", "--name", "kid", "--agent", "Heron", "--after", "audit", "--wait", "merge the findings"), "^merged$")
		s.Run("wait", "kid", "--state", "exited")
		first := s.heard("merge the findings")
		s.want(first.Heard, "(?s)You are a heron.*Result of audit.*found-3-faults")
		s.want(first.Model, filepath.Base(model))
		before := s.status("kid").Activity
		s.want(before.Response, "^Finished.$")

		s.Run("resume", "kid", "once more")
		s.want(s.Run("wait", "kid"), "^merged twice$")
		s.Run("wait", "kid", "--state", "exited")
		again := s.heard("once more")
		s.want(again.Heard, "(?s)You are a heron.*merge the findings.*once more")
		if after := s.status("kid").Activity; after.Conversation != before.Conversation || *after.Turns != 6 {
			s.t.Errorf("it went from conversation %s to %s, and took %d turns", before.Conversation, after.Conversation, *after.Turns)
		}
		writes := func(tool string) bool {
			return slices.Contains([]string{"write", "edit", "bash"}, strings.ToLower(tool))
		}
		if _, err := os.Stat(s.Dir + "/made"); err == nil || slices.ContainsFunc(slices.Concat(first.Tools, again.Tools), writes) {
			s.t.Errorf("a read-only role could write; it had %q", again.Tools)
		}
	})
}

func TestAgentStartedByItsCommandInTmuxResumes(t *testing.T) {
	eachHarness(t, "on TASK (first|second) job\n shell true\n mcp done {\"text\": \"did ${2}\"}", func(s *stage) {
		rig.Need(s.t, "tmux")
		s.Run("spawn", "kid", "--in", "tmux", "--", string(s.harness))
		s.Run("delegate", "kid", "first job")
		s.Run("wait", "kid")
		s.want(s.Exec("tmux", "list-windows", "-a"), "kid")
		s.Run("wait", "kid", "--state", "idle")
		s.Run("close", "kid")
		s.Run("resume", "kid", "second job")
		s.want(s.Run("wait", "kid"), "^did second$")
		s.want(s.heard("second job").Heard, "first job")
	})
}

// dawdling is more steps than any budget here allows.
var dawdling = strings.Repeat("\n shell sleep 0.5", 30) + "\n hang\n"

// allowing gives the arguments with which the agent runs a program unasked, where it needs any.
func (s *stage) allowing(program string) []string {
	if s.harness == harness.Copilot {
		return []string{"--", "--allow-tool=shell(" + program + ")"}
	}
	return nil
}

func TestAgentIsToldToWrapUp(t *testing.T) {
	eachHarness(t, "on TASK be brief"+dawdling+`on Wrap up now`+"\n"+`mcp done {"text": "wrapped up"}`, func(s *stage) {
		s.define("brief", "max_turns: 2", "Be brief.")
		s.Env = append(s.Env, "SHEPHERD_GRACE_TURNS=20")
		s.want(s.Run(append([]string{"run", "--name", "kid", "--agent", "brief", "--wait", "be brief"}, s.allowing("sleep")...)...), "^wrapped up$")
		s.Run("wait", "kid", "--state", "exited")
	})
}

func TestAgentThatGoesOnIsStopped(t *testing.T) {
	const script = `
on TASK go on
  say Half way.
on Stop working on it
  say Stopped.
on TASK next job
  mcp done {"task": "${1}", "text": "fresh"}
on still open|Wrap up now`
	eachHarness(t, script+dawdling, func(s *stage) {
		s.Env = append(s.Env, "SHEPHERD_GRACE_TURNS=2")
		s.spawn("kid", append([]string{"--max-turns", "2"}, s.allowing("sleep")...)...)
		s.Run("delegate", "kid", "go on")
		s.want(s.Try("wait", "kid").Err, `failed: stopped after max_turns \(2\) and grace_turns \(2\)`)
		s.want(s.Run("result", "kid"), "^(Half way|Calling a tool).$")
		s.Run("delegate", "kid", "next job")
		s.want(s.Run("wait", "kid"), "^fresh$")
	})
}

func TestWorktreeOfATrustedRepository(t *testing.T) {
	const script = `
on TASK leave a mark
  shell touch mark
  mcp done {"text": "marked"}
`
	eachHarness(t, script, func(s *stage) {
		s.write(s.user+"/.claude/settings.json", `{"permissions": {"defaultMode": "acceptEdits"}}`)
		s.write(s.Dir+"/README", "hello")
		s.Exec("sh", "-c", "git init -q && git add . && git commit -qm start")
		s.Run(append([]string{"run", "--name", "kid", "--agent", "general-purpose", "--worktree", "leave a mark"}, s.allowing("touch")...)...)
		outcome := rig.JSON[[]wire.Task](s.Rig, "wait", "kid")[0]
		s.Run("wait", "kid", "--state", "exited")
		_, inWorktree := os.Stat(outcome.Worktree + "/mark")
		if _, inCheckout := os.Stat(s.Dir + "/mark"); inWorktree != nil || inCheckout == nil || outcome.Branch != "shepherd/kid" {
			s.t.Errorf("outcome %+v; in the worktree: %v; in the checkout: %v", outcome, inWorktree, inCheckout)
		}
	})
}

func TestPiTrustsAllWorktreesOnceItTrustsTheirParent(t *testing.T) {
	s := newStage(t, harness.Pi, "")
	s.write(s.Dir+"/.pi/settings.json", "{}")
	s.write(s.user+"/.pi/agent/trust.json", `{"`+s.Dir+`": true}`)
	s.Exec("sh", "-c", "git init -q && git add . && git commit -qm start")
	s.spawn("first", "--worktree")
	s.Run("wait", "first", "--state", "needs_input")
	s.Run("wait", "first", "--output", "Trust parent folder")
	s.Run("keys", "first", "Down", "Enter")
	s.Run("wait", "first", "--state", "idle")
	s.spawn("second", "--worktree")
	s.Run("wait", "second", "--state", "idle")
}
