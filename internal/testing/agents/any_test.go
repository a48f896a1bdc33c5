//go:build agents

package agents_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"shepherd/internal/launch"
	"shepherd/internal/launch/harness"
)

const finishByShell = `
on TASK just finish
  shell shepherd done finished
  say Finished.`

func everyAgent() []harness.Name { return append(harness.Names(), harness.Gemini) }

func TestAWrappedAgentIsTheSameChild(t *testing.T) {
	eachHarness(t, finishByShell, func(s *stage) {
		// The wrapper takes away all that Shepherd sets.
		s.Run(slices.Concat([]string{"spawn", "kid", "--", "nice", "env", "-i"}, s.Env, []string{"TERM=xterm-256color", string(s.harness)})...)
		s.Run("delegate", "kid", "just finish")
		s.want(s.Run("wait", "kid"), "^finished$")
		s.want(s.status("kid").Harness, "^"+string(s.harness)+"$")
	}, everyAgent()...)
}

func TestAHarnessFileRunsAnAgentThroughNpxOnAnotherAccount(t *testing.T) {
	s := newStage(t, harness.Claude, finishByShell)
	path, _ := launch.Words(s.Env).Lookup("PATH")
	installed := filepath.Dir(filepath.SplitList(path)[1])
	s.must(os.Symlink(installed, s.Dir+"/node_modules"))
	s.Exec("sh", "-c", "mkdir ~/work && cp ~/.claude.json ~/work && echo {} >package.json")
	s.write(s.user+"/.config/shepherd/harnesses/work.toml", `extends = "claude"
command = ["npx", "--offline", "@anthropic-ai/claude-code"]
env = { CLAUDE_CONFIG_DIR = "~/work" }`)
	s.want(s.Run("run", "--name", "kid", "--harness", "work", "--wait", "just finish"), "^finished$")
	s.Run("wait", "kid", "--state", "exited")
	s.want(s.Run("transcript", "kid"), "Finished.")
	s.want(s.Exec("find", s.user, "-name", s.status("kid").Activity.Conversation+".jsonl"), "/work/projects/")
}

func TestAnAgentStartedByHabitExitsAsItself(t *testing.T) {
	eachHarness(t, finishByShell, func(s *stage) {
		name := string(s.harness)
		terminal := s.Terminal(100, 30, "sh", "-c", name+`() { shepherd spawn --open -- `+name+` "$@"; }; `+name+`; echo "status $?"`)
		s.Until(name+" .*idle", "ls")
		s.Run("delegate", name, "just finish")
		terminal.See("Finished.")
		s.Run("wait", name, "--state", "idle")
		enterCommand(terminal, "/exit")
		terminal.See(`(?s)resume.*status 0`)
	}, harness.Claude, harness.Codex)
}

// scripts/test-agents runs this as root and as an ordinary user, as some agents treat the two differently.
func TestSettingsAreTheSameAfterwards(t *testing.T) {
	eachHarness(t, finishByShell, func(s *stage) {
		// Most agents note their first start in their settings, and Claude Code every start in the file that is left out.
		s.Exec("sh", "-c", `find ~ -type f ! -name .claude.json >../files`)
		s.Run("spawn", "alone", "--", "sh", "-c", `exec "$0" "$1"`, string(s.harness), s.asArgument("hello"))
		s.Run("wait", "alone", "--output", "Nothing more")
		s.Run("close", "alone")
		s.Exec("sh", "-c", `xargs sha256sum <../files >../sums`)
		s.want(s.Run("run", "--name", "kid", "--harness", string(s.harness), "--wait", "just finish"), "^finished$")
		s.Run("wait", "kid", "--state", "exited")
		s.Exec("sha256sum", "--check", "--quiet", "../sums")
		s.want(s.Exec("ls", "-A"), "^$")
	}, everyAgent()...)
}
