//go:build agents

package harness

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"shepherd/internal/testing/agents"
	"shepherd/tasks"
)

const reportBack = `
on get going
  shell shepherd done --task 7 'all well'
  mcp done
  say Finished.
`

func TestOtherCallsStillNeedApproval(t *testing.T) {
	eachHarness(t, "on by tool\n shell true\n mcp spawn\non by shell\n shell shepherd spawn x -- sh", func(s *stage) {
		must(s.T, agents.ConfigureOpenCode(s.home, `"permission": {"bash": {"*": "ask", "true": "allow"}}`)) // by default its shell asks nothing
		a := s.launch(Request{Prompt: "by tool", Lead: true})
		a.await("blocked")
		a.wantCalls()
		a.follow(func(a tasks.Activity) bool {
			return len(a.ActiveTools) == 1 && strings.HasSuffix(a.ActiveTools[0], "spawn")
		})
		if s.name != Codex {
			b := s.launch(Request{Child: "other", Prompt: "by shell", Lead: true})
			b.await("blocked")
			b.wantCalls()
		}
	}, Claude, Codex, OpenCode, Copilot)
}

func TestLeadsServerHasItsEnvironment(t *testing.T) {
	eachHarness(t, reportBack, func(s *stage) {
		s.env = append(s.env, "MADE_UP_TOKEN=for-its-children")
		a := s.launch(Request{Prompt: "get going", Lead: true})
		a.await("done")
		if !slices.Contains(a.noted("environment"), "MADE_UP_TOKEN=for-its-children") {
			s.Errorf("environment = %q", a.noted("environment"))
		}
	})
}

// compactEagerly lets pi compact a conversation of any length.
func (s *stage) compactEagerly() {
	writeFile(s.T, s.home+"/.pi/agent/settings.json", `{"defaultProvider":"scripted","defaultModel":"scripted","compaction":{"keepRecentTokens":1}}`)
}

func TestCompactionIsCounted(t *testing.T) {
	eachHarness(t, "on say one\n shell true\n say one", func(s *stage) {
		s.compactEagerly()
		a := s.launch(Request{Prompt: "say one"})
		a.await("done")
		a.follow(responded("one", 2))
		a.submit("/compact")
		a.follow(func(a tasks.Activity) bool { return *a.Compactions == 1 && a.Response == "one" })
	})
}

func TestNewConversationIsFollowed(t *testing.T) {
	eachHarness(t, `on say (\w+)`+"\n say ${1}", func(s *stage) {
		a := s.launch(Request{Prompt: "say one"})
		a.await("done")
		first := a.follow(responded("one", 1))
		a.submit(map[Name]string{Pi: "/new", Claude: "/clear", Codex: "/clear", OpenCode: "/new", Copilot: "/clear"}[s.name])
		a.await("idle")
		a.submit("say two")
		if second := a.follow(responded("two", 2)); second.Conversation == first.Conversation {
			s.Errorf("activity went from %s to %s", encode(first), encode(second))
		}
	})
}

func TestChildrenInOneFolderAreToldApart(t *testing.T) {
	eachHarness(t, `on say (\w+)`+"\n say ${1}", func(s *stage) {
		first := s.launch(Request{Child: "first", Prompt: "say first"})
		first.await("done")
		agents := map[string]*agent{"first": first}
		for _, name := range []string{"second", "third"} {
			agents[name] = s.launch(Request{Child: name, Prompt: "say " + name})
		}
		for name, a := range agents {
			a.follow(responded(name, 1))
		}
	}, Codex)
}

func TestHugePromptsArrive(t *testing.T) {
	const script = `
on read all \d+ bytes of it in (.*prompt.md)
  shell tail -n1 '${1}'
on the very end
  say Got it.
`
	eachHarness(t, script, func(s *stage) {
		role := strings.Repeat("Be \"good\".\n", 15000)
		a := s.launch(Request{Prompt: strings.Repeat("filler line\n", 1<<20/12-2) + "the very end", SystemPrompt: role})
		s.heard("the very end")
		a.await("done")
	})
}

func TestModelThinkingAndReplacedPrompt(t *testing.T) {
	eachHarness(t, reportBack, func(s *stage) {
		model := map[Name]string{Pi: "scripted/other", Claude: "opus", Codex: "other", OpenCode: "scripted/other", Copilot: "claude-sonnet-4.6"}[s.name]
		var bodies []string
		for _, level := range []string{"off", "low", "max"} {
			s.launch(Request{Child: level, Prompt: "level " + level, Model: model, Thinking: level, SystemPrompt: "You are a heron.", ReplacePrompt: true}).await("done")
			request := s.heard("level " + level)
			if !strings.Contains(request.Model, filepath.Base(model)) {
				s.Errorf("model = %q, want %q", request.Model, model)
			}
			if !strings.Contains(request.Heard, "You are a heron.") || !strings.Contains(request.Heard, "shepherd ask parent") {
				s.Error("the role or the briefing is missing")
			}
			for _, own := range []string{"expert coding assistant", "You are an agent working with", "You are a coding agent", "You are opencode", "You are the GitHub Copilot"} {
				if strings.Contains(request.Heard, own) {
					s.Errorf("the harness's own prompt is still there: %q", own)
				}
			}
			bodies = append(bodies, thinkingOf(s.T, request.Body))
		}
		if bodies[1] == bodies[2] || bodies[0] == bodies[2] {
			s.Errorf("the levels do not differ: %q", bodies)
		}
	})
}

func TestBrokenShepherdDoesNotHarmTheAgent(t *testing.T) {
	eachHarness(t, "on get going\n shell echo fine\n say Finished.", func(s *stage) {
		writeFile(s.T, s.folder("kid/outbox")+"/broken", "")
		a := s.launch(Request{Prompt: "get going"})
		a.await("done")
		s.heard("fine\n")
	})
}
