//go:build agents

package agents_test

import (
	"strings"
	"testing"

	"shepherd/internal/launch/harness"
)

func TestClaudeLeadsCodexWhoAsksPi(t *testing.T) {
	s := newStage(t, harness.Claude, `
on TASK ship it
  shell true
  mcp spawn {"name": "planner", "harness": "pi"}
  mcp run {"name": "scout", "harness": "codex", "text": "map the auth flow"}
  mcp wait
on TASK map the auth flow
  shell shepherd ask planner 'Which flag?'
  say Waiting.
on Question (\S+) from scout
  mcp reply {"to": "${1}", "text": "the flag is auth_v2"}
on the flag is (\w+)
  mcp ask {"to": "parent", "text": "Is ${1} on?"}
  say Waiting.
on You are needed: scout asks
  mcp reply {"to": "scout", "text": "it is switched on"}
  mcp wait
on it is switched on
  mcp done {"text": "behind auth_v2"}
on Timed out, and the work goes on
  mcp wait
on scout completed .*\n(behind \w+)
  mcp close {"child": "planner"}
  mcp done {"text": "scout says ${1}"}
`)
	s.Run("run", "--name", "boss", "--agent", "general-purpose", "--lead", "ship it", "--", "--allowedTools=mcp__shepherd")
	s.want(s.Run("wait", "boss"), "^scout says behind auth_v2$")
	for name, want := range map[string]string{"boss": "claude", "scout": "codex", "planner": "pi"} {
		s.Run("wait", name, "--state", "exited")
		s.want(s.status(name).Harness, want)
	}
	s.want(s.Run("statusline"), "^$")
}

// The commands are those of the README, and the agent runs in the person's own terminal.
func TestOneLineAddsTheServerToAnOutsideAgent(t *testing.T) {
	const script = `
on count them
  shell true
  mcp run {"name": "counter", "command": ["sh", "-c", "shepherd done \"$(seq -s, 3000)\""]}
  mcp run {"name": "sleeper", "command": ["sleep", "600"]}
  mcp wait {"tasks": ["counter"]}
  say Counted.
`
	eachHarness(t, script, func(s *stage) {
		line := map[harness.Name]string{
			harness.Pi:     "pi mcp add shepherd --exposure direct -- shepherd mcp",
			harness.Claude: "claude mcp add --scope user shepherd -- shepherd mcp",
			harness.Codex:  "codex mcp add shepherd -- shepherd mcp",

			harness.OpenCode: "opencode mcp add shepherd -- shepherd mcp",
			harness.Copilot:  "copilot mcp add shepherd -- shepherd mcp",
		}[s.harness]
		s.Exec("sh", "-c", line)
		flags := map[harness.Name]string{
			harness.Claude: " --allowedTools=mcp__shepherd",
			harness.Codex:  ` --no-daemon -c 'mcp_servers.shepherd.default_tools_approval_mode="approve"' -c 'mcp_servers.shepherd.env_vars=["SHEPHERD_HOME"]'`,

			harness.Copilot: " --allow-tool=shepherd",
		}[s.harness]
		terminal := s.Terminal(120, 40, "sh", "-c", "exec "+string(s.harness)+flags+" '"+s.asArgument("count them")+"'")
		terminal.See("Counted")
		if page := s.heard("more bytes: call result").Heard; !strings.Contains(page, s.Exec("seq", "-s,", "1900")) {
			s.t.Error("the agent cut the page")
		}
		s.want(s.status("sleeper").Parent, "^lead-")
		enterCommand(terminal, map[harness.Name]string{harness.Pi: "/quit", harness.Claude: "/exit", harness.Codex: "/quit", harness.OpenCode: "/exit", harness.Copilot: "/exit"}[s.harness])
		if s.harness == harness.Copilot { // which kills its servers, and all that descends from them
			terminal.Wait()
			s.want(s.Run("status", "sleeper"), "^agent working")
			return
		}
		s.Until(`"parent":"shepherd"`, "status", "sleeper", "--json")
	})
}
