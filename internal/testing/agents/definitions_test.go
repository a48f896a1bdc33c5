//go:build agents

package agents_test

import (
	"os"
	"strings"
	"testing"

	"shepherd/internal/launch/harness"
)

func (s *stage) lacksFile(name string) {
	s.t.Helper()
	if _, err := os.Stat(s.Dir + "/" + name); err == nil {
		s.t.Errorf("the file %s was made", name)
	}
}

func TestADefinitionsGuardStopsACommand(t *testing.T) {
	s := newStage(t, harness.Claude, `
on TASK be guarded
  shell touch made
  mcp done {"text": "tried"}`)
	s.define("wary", "permissionMode: acceptEdits\nhooks:\n  PreToolUse:\n    - matcher: Bash\n      hooks:\n"+
		"        - type: command\n          command: echo the guard says no >&2; exit 2", "")
	s.want(s.Run("run", "--agent", "wary", "--wait", "be guarded"), "^tried$")
	s.heard("the guard says no")
	s.lacksFile("made")
}

func TestADefinitionsPlanModeAndServersApply(t *testing.T) {
	s := newStage(t, harness.Claude, `
on TASK only plan
  shell true
  shell shepherd done planned`)
	s.define("planner", "permissionMode: plan\nmcpServers:\n  - second: {command: shepherd, args: [mcp], alwaysLoad: true}", "")
	s.Run("spawn", "kid", "--agent", "planner")
	s.Until("plan mode on", "read", "kid")
	s.Run("delegate", "kid", "only plan")
	s.want(s.Run("wait", "kid"), "^planned$")
	requests := s.model.Requests()
	s.want(strings.Join(requests[len(requests)-1].Tools, " "), "mcp__second__")
}

func TestADefinitionMayStartOnlyTheSubagentsThatItNames(t *testing.T) {
	s := newStage(t, harness.Claude, `
on TASK hand it on
  tool Agent {"subagent_type": "general-purpose", "description": "x", "prompt": "forbidden \"subagent_type\":\"Explore\""}
  tool Agent {"subagent_type": "Explore", "description": "x", "prompt": "a permitted errand"}
  mcp done {"text": "handed"}`)
	s.define("boss", "tools: Read, Agent(Explore, Plan)", "")
	s.Run("run", "--agent", "boss", "hand it on")
	s.heard("may start only these agents: Explore, Plan")
	s.heard("a permitted errand")
	for _, request := range s.model.Requests() {
		if strings.Contains(request.Heard, "forbidden \"sub") {
			t.Fatal("a subagent of another type ran")
		}
	}
}

func TestTheUsersInstructionsAreHeardBesideOurs(t *testing.T) {
	eachHarness(t, "", func(s *stage) {
		s.define("heron", "description: a bird", "You are a heron.")
		s.write(s.Dir+"/mine.md", "Stand on one leg.")
		s.write(s.Dir+"/.codex/config.toml", `developer_instructions = "Stand on one leg."`)
		args := map[harness.Name][]string{harness.Claude: {"--append-system-prompt-file", "mine.md"}}[s.harness]
		s.Run(append([]string{"run", "--agent", "heron", "go fishing", "--"}, args...)...)
		s.want(s.heard("go fishing").Heard, "(?s)run by Shepherd.*You are a heron.*Stand on one leg")
	}, harness.Claude, harness.Codex)
}

func TestPiFallsBackToItsDefaultModel(t *testing.T) {
	s := newStage(t, harness.Pi, "")
	s.define("poet", "model: sonnet", "")
	s.want(s.Exec("sh", "-c", "env -u ANTHROPIC_API_KEY shepherd run --agent poet 'write a verse' 2>&1"), "so it uses its default")
	s.want(s.heard("write a verse").Model, "^scripted$")
}
