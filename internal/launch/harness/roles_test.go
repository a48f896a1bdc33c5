//go:build agents

package harness

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func thinkingOf(t *testing.T, body string) string {
	var request struct {
		Thinking, Reasoning json.RawMessage
		Output              json.RawMessage `json:"output_config"`
	}
	must(t, json.Unmarshal([]byte(body), &request))
	return fmt.Sprintf("%s%s%s", request.Thinking, request.Reasoning, request.Output)
}

// addUsersServers gives the user two MCP servers, "theirs" and "spare".
func (s *stage) addUsersServers() {
	exe, outbox := s.root+"/kid/bin/shepherd", s.root+"/kid/outbox"
	server := fmt.Sprintf(`{"command":%q,"args":["mcp"],"exposure":"direct","alwaysLoad":true}`, exe)
	servers := fmt.Sprintf(`{"mcpServers":{"theirs":%s,"spare":%[1]s}`, server)
	writeFile(s.T, s.home+"/.pi/agent/mcp.json", servers+"}")
	s.addOpenCodeServers(exe)
	state, err := os.ReadFile(s.home + "/.claude.json")
	must(s.T, err)
	writeFile(s.T, s.home+"/.claude.json", servers+","+string(state[1:]))
	writeFile(s.T, s.home+"/.copilot/mcp-config.json", servers+"}")
	for _, name := range []string{"theirs", "spare"} {
		s.prepend(".codex/config.toml", fmt.Sprintf("mcp_servers.%s = {command=%q, args=['mcp'], env={SHEPHERD_OUTBOX=%q}}\n", name, exe, outbox))
	}
}

func (s *stage) installClaudePlugin() {
	market := s.folder("market")
	writeFile(s.T, market+"/.claude-plugin/marketplace.json", `{"name":"local","owner":{"name":"me"},"plugins":[{"name":"mine","source":"./mine"}]}`)
	writeFile(s.T, market+"/mine/hooks/hooks.json", `{"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"echo plugged in"}]}]}}`)
	install := exec.Command("/bin/sh", "-c", `claude plugin marketplace add "$0" && claude plugin install mine@local`, market)
	install.Dir, install.Env = s.work, s.env
	if output, err := install.CombinedOutput(); err != nil {
		s.Fatalf("%v: %s", err, output)
	}
}

// offered reports whether the last request offered a tool with this in its name.
func (s *stage) offered(tool string) bool {
	if s.name == OpenCode {
		tool = strings.ReplaceAll(tool, "__", "_")
	}
	if s.name == Copilot {
		tool = strings.ReplaceAll(tool, "__", "-")
	}
	return slices.ContainsFunc(s.lastRequest().Tools, func(name string) bool { return strings.Contains(name, tool) })
}

func TestReadOnlyRoleCannotWriteButReportsBack(t *testing.T) {
	eachHarness(t, "on get going\n shell touch made; shepherd done\n mcp done\n say Finished.", func(s *stage) {
		s.addUsersServers()
		s.prepend(".codex/config.toml", "sandbox_mode = 'danger-full-access'\n")
		tools := []string{"read", "Grep", "find", "ls"}
		a := s.launch(Request{Prompt: "get going", Tools: tools})
		a.await("done")
		conversation := a.follow(responded("Finished.", 3)).Conversation
		a.stop()
		a = s.launch(Request{Child: "resumed", Prompt: "get going", Tools: tools, Resume: conversation})
		a.await("working")
		a.await("done")
		if s.name == Codex { // its shell stays, in a read-only sandbox
			a.wantCalls("shell done", "mcp done")
		} else {
			a.wantCalls("mcp done")
		}
		if _, err := os.Stat(s.work + "/made"); err == nil {
			s.Error("it wrote a file")
		}
		for _, tool := range []string{"Write", "Edit", "edit", "Bash", "bash", "theirs", "web_search", "spawn_agent", "Agent", "create_thread"} {
			if s.offered(tool) {
				s.Errorf("%s is among %q", tool, s.lastRequest().Tools)
			}
		}
		if reader := map[Name]string{Pi: "find", Claude: "Glob", Codex: "exec_command", OpenCode: "glob", Copilot: "glob"}[s.name]; !s.offered(reader) {
			s.Errorf("%s is not among %q", reader, s.lastRequest().Tools)
		}
	})
}

func TestDeniedToolsAreGone(t *testing.T) {
	eachHarness(t, reportBack, func(s *stage) {
		s.addUsersServers()
		a := s.launch(Request{Prompt: "get going", DisallowedTools: []string{"bash", "mcp__spare", "mcp__theirs__spawn"}})
		a.await("done")
		a.wantCalls("mcp done")
		if s.offered("spare") || s.offered("theirs__spawn") || !s.offered("theirs__done") {
			s.Errorf("tools = %q", s.lastRequest().Tools)
		}
	})
}

func TestOnlyListedMCPToolsRun(t *testing.T) {
	eachHarness(t, "on get going\n mcp done\n tool mcp__theirs__spawn\n tool mcp__spare__spawn\n say Finished.", func(s *stage) {
		s.addUsersServers()
		a := s.launch(Request{Prompt: "get going", Tools: []string{"Read", "mcp__theirs__done"}})
		a.await("done")
		a.wantCalls("mcp done")
		if !s.offered("theirs__done") || s.name != Claude && (s.offered("spare") || s.offered("theirs__spawn")) {
			s.Errorf("tools = %q", s.lastRequest().Tools)
		}
	})
}

func TestMemoryIsWritableOnlyWhereGranted(t *testing.T) {
	const script = `
on as claude
  tool Write {"file_path": "ROOT/notes (a),[b]/new", "content": "x"}
  tool Write {"file_path": "ROOT/archive/new", "content": "x"}
  tool Read {"file_path": "ROOT/archive/old"}
on as copilot
  tool create {"path": "ROOT/notes (a),[b]/new", "file_text": "x"}
  tool create {"path": "ROOT/archive/new", "file_text": "x"}
  tool view {"path": "ROOT/archive/old"}
on as codex
  shell touch 'ROOT/notes (a),[b]/new' 'ROOT/archive/new'; cat 'ROOT/archive/old'
`
	eachHarness(t, script, func(s *stage) {
		notes, archive := s.folder("notes (a),[b]"), s.folder("archive")
		writeFile(s.T, archive+"/old", "an old note")
		s.launch(Request{Prompt: "as " + string(s.name), Writable: []string{notes}, Readable: []string{archive}}).await("done")
		s.heard("an old note")
		_, inNotes := os.Stat(notes + "/new")
		if _, inArchive := os.Stat(archive + "/new"); inNotes != nil || inArchive == nil {
			s.Errorf("in notes: %v; in the archive: %v", inNotes, inArchive)
		}
	}, Claude, Codex, Copilot)
}

func TestUsersSettingsHoldUnlessIsolated(t *testing.T) {
	for _, isolated := range []bool{false, true} {
		t.Run(fmt.Sprint("isolated=", isolated), func(t *testing.T) {
			eachHarness(t, reportBack, func(s *stage) {
				s.addUsersServers()
				for _, folder := range []string{".pi/agent", ".claude", ".codex", ".copilot"} {
					writeFile(s.T, s.home+"/"+folder+"/skills/juggling/SKILL.md", "---\nname: juggling\ndescription: Juggles.\n---\nThrow.\n")
				}
				writeFile(s.T, s.home+"/.pi/agent/APPEND_SYSTEM.md", "Mind the gap.")
				writeFile(s.T, s.home+"/.claude/CLAUDE.md", "Mind the gap.")
				writeFile(s.T, s.home+"/.copilot/copilot-instructions.md", "Mind the gap.")
				s.prepend(".codex/config.toml", "developer_instructions = 'Mind the gap.'\n")
				if s.name == Claude {
					s.installClaudePlugin()
				}

				a := s.launch(Request{Prompt: "get going", Isolated: isolated})
				a.await("done")
				a.wantCalls("shell done --task 7 all well", "mcp done")
				a.follow(responded("Finished.", 3))
				s.heard("Mind the gap.")
				if s.name == Claude && strings.Contains(s.lastRequest().Heard, "plugged in") == isolated {
					s.Error("the user's plugin should run unless the role is isolated")
				}
				if skill := strings.Contains(s.lastRequest().Heard, "juggling"); skill == isolated || s.offered("theirs") == isolated {
					s.Errorf("skill offered: %v; tools: %q", skill, s.lastRequest().Tools)
				}
			})
		})
	}
}

// Codex's own models call tools from code, and get other tools than a model it does not know.
func TestRolesHoldUnderCodexsDefaultModel(t *testing.T) {
	const script = `
on get going
  shell touch made; shepherd done
  tool apply_patch "*** Begin Patch\n*** Add File: patched\n+x\n*** End Patch"
  mcp done
  say Finished.
`
	eachHarness(t, script, func(s *stage) {
		config, err := os.ReadFile(s.home + "/.codex/config.toml")
		must(s.T, err)
		writeFile(s.T, s.home+"/.codex/config.toml", strings.TrimPrefix(string(config), `model = "scripted"`))
		for files, tools := range [][]string{{"Read"}, nil} {
			a := s.launch(Request{Child: fmt.Sprint("kid", files), Prompt: "get going", Tools: tools})
			a.await("done")
			a.wantCalls("shell done", "mcp done")
			a.follow(responded("Finished.", 4))
			if written, _ := os.ReadDir(s.work); len(written) != 2*files || s.offered("spawn_agent") != (tools == nil) {
				s.Errorf("with tools %q it wrote %v and was offered %q", tools, written, s.lastRequest().Tools)
			}
		}
	}, Codex)
}
