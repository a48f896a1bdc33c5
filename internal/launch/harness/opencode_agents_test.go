//go:build agents

package harness

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"shepherd/internal/testing/agents"
)

func (s *stage) addOpenCodeServers(exe string) {
	must(s.T, agents.ConfigureOpenCode(s.home, fmt.Sprintf(`"mcp": {"theirs": {"type": "local", "command": [%q, "mcp"]}, "spare": {"type": "local", "command": [%[1]q, "mcp"]}}`, exe)))
}

func TestOpenCodesSyntaxAgreesWithItsHelp(t *testing.T) {
	eachHarness(t, "", func(s *stage) {
		cmd := exec.Command("/usr/bin/env", "opencode", "--help")
		cmd.Dir, cmd.Env = s.work, s.env
		help, err := cmd.CombinedOutput()
		must(s.T, err)
		flags := regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[\w-]+) [^\[]*\[(\w+)\]`).FindAllStringSubmatch(string(help), -1)
		commands := regexp.MustCompile(`(?m)^  opencode (\w+)`).FindAllStringSubmatch(string(help), -1)
		if len(flags) < 15 || len(commands) < 15 {
			s.Fatalf("no flags or commands in:\n%s", help)
		}
		for _, command := range commands {
			if seen, _ := Detect([]string{"opencode", command[1]}); seen.Interactive {
				s.Errorf("%s is taken for a session", command[1])
			}
		}
		for _, line := range flags {
			for flag := range strings.FieldsSeq(line[1] + " " + line[2]) {
				seen, _ := Detect([]string{"opencode", flag})
				got, _ := s.name.description().Syntax.Split([]string{flag, "a", "b"})
				if seen.Interactive && len(got[0])-1 != map[string]int{"string": 1, "number": 1, "array": 2}[line[3]] {
					s.Errorf("%s, a %s, was read as %q", flag, line[3], got[0])
				}
			}
		}
	}, OpenCode)
}

func TestOpenCodesPermissionsGetNoWider(t *testing.T) {
	const script = `
on then run (.*)\.
  shell shepherd done 'a > b'
  mcp done
  shell ${1}
  say Finished.
`
	for name, c := range map[string]struct{ file, variable, command string }{
		"another command":     {file: `"permission": {"bash": "ask"}`, command: "touch made"},
		"a redirection":       {file: `"permission": {"*": "ask"}`, command: "shepherd status >made"},
		"the user's variable": {variable: `{"permission": {"bash": {"*": "ask"}}} // mine`, command: "shepherd run touch made"},
	} {
		t.Run(name, func(t *testing.T) {
			eachHarness(t, script, func(s *stage) {
				must(s.T, agents.ConfigureOpenCode(s.home, c.file))
				s.env = append(s.env, "OPENCODE_CONFIG_CONTENT="+c.variable)
				a := s.launch(Request{Prompt: "then run " + c.command + "."})
				a.await("blocked")
				a.wantCalls("shell done a > b", "mcp done")
				if _, err := os.Stat(s.work + "/made"); err == nil {
					s.Error("the command ran")
				}
			}, OpenCode)
		})
	}
}

func TestOpenCodeThatDeniesEverythingStillReportsBack(t *testing.T) {
	eachHarness(t, "on get going\n shell shepherd done\n tool shepherd_spawn\n mcp done\n say Finished.", func(s *stage) {
		must(s.T, agents.ConfigureOpenCode(s.home, `"permission": {"*": "deny"}`))
		a := s.launch(Request{Prompt: "get going", Lead: true})
		a.await("done")
		a.wantCalls("mcp done")
	}, OpenCode)
}

func TestOpenCodesSubagentHasTheRolesLimitsButNoBriefing(t *testing.T) {
	const script = `
on get going
  tool task {"description": "inner", "prompt": "an inner job", "subagent_type": "general"}
  say Finished.
on an inner job
  tool bash {"command": "touch made"}
  say Tried.
`
	eachHarness(t, script, func(s *stage) {
		a := s.launch(Request{Prompt: "get going", DisallowedTools: []string{"Bash"}})
		a.await("done")
		if _, err := os.Stat(s.work + "/made"); err == nil || strings.Contains(s.heard("an inner job").Heard, "run by Shepherd") {
			s.Error("the subagent ran a command, or was briefed")
		}
		if got := *a.follow(responded("Finished.", 2)).Tokens; got != 4*(agents.InputTokens+agents.OutputTokens) {
			s.Errorf("tokens = %d", got)
		}
	}, OpenCode)
}

func TestDialogOfOpenCodesSubagentIsReported(t *testing.T) {
	const script = `
on get going
  tool task {"description": "inner", "prompt": "an inner job", "subagent_type": "general"}
on an inner job
  shell touch made
`
	eachHarness(t, script, func(s *stage) {
		must(s.T, agents.ConfigureOpenCode(s.home, `"permission": {"bash": "ask"}`))
		s.launch(Request{Prompt: "get going"}).await("blocked")
		s.heard("an inner job")
	}, OpenCode)
}

func TestOpenCodesMemoryIsWritableOnlyWhereGranted(t *testing.T) {
	const script = `
on get going
  tool write {"filePath": "ROOT/notes/new", "content": "x"}
  tool write {"filePath": "ROOT/archive/new", "content": "x"}
  tool read {"filePath": "ROOT/archive/old"}
  tool write {"filePath": "ROOT/work/new", "content": "x"}
`
	eachHarness(t, script, func(s *stage) {
		must(s.T, agents.ConfigureOpenCode(s.home, `"permission": {"edit": "ask"}`))
		writeFile(s.T, s.root+"/archive/old", "an old note")
		s.launch(Request{Prompt: "get going", Writable: []string{s.folder("notes")}, Readable: []string{s.folder("archive")}}).await("blocked")
		s.heard("an old note")
		for folder, want := range map[string]bool{"notes": true, "archive": false, "work": false} {
			if _, err := os.Stat(s.root + "/" + folder + "/new"); (err == nil) != want {
				s.Errorf("in %s: %v", folder, err)
			}
		}
	}, OpenCode)
}

func TestWhatOpenCodeStartsDoesNotInheritItsRole(t *testing.T) {
	eachHarness(t, "on get going\n shell echo \"<$OPENCODE_CONFIG_CONTENT|$OPENCODE_TUI_CONFIG>\"\n mcp done", func(s *stage) {
		s.env = append(s.env, `OPENCODE_CONFIG_CONTENT={"username":"me"}`)
		a := s.launch(Request{Prompt: "get going", Lead: true})
		a.await("done")
		if !strings.Contains(s.lastRequest().Heard, `<{"username":"me"}|>`) || strings.Contains(strings.Join(a.noted("environment"), " "), "server.js") {
			s.Error("its shell or Shepherd's server has the launch's variables")
		}
	}, OpenCode)
}
