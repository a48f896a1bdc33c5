package agentdef

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"shepherd/internal/launch/harness"
)

func TestResolve(t *testing.T) {
	onPi := Parent{"pi", "parents", "low"}
	for _, c := range []struct {
		request Request
		want    string // harness|command|model|thinking|number of notes
	}{
		{Request{}, "pi|[pi]|||0"},
		{Request{Harness: "codex"}, "codex|[codex]|||0"},
		{Request{Harness: "codex", Definition: Definition{Harness: "claude"}}, "claude|[claude]|||0"},
		{Request{Flags: Flags{Harness: "Codex"}, Definition: Definition{Command: []string{"x"}, Untrusted: true}}, "codex|[codex]|||0"},
		{Request{Parent: onPi}, "pi|[pi]|parents|low|0"},
		{Request{Parent: onPi, Harness: "claude"}, "claude|[claude]|||0"},
		{Request{Parent: onPi, Definition: Definition{Model: "inherit", Thinking: "high"}}, "pi|[pi]|parents|high|0"},
		{Request{Definition: Definition{Model: "Inherit"}}, "pi|[pi]|||0"},
		{Request{Parent: onPi, Definition: Definition{Model: "haiku"}}, "pi|[pi]|haiku|low|0"},
		{Request{Parent: onPi, Definition: Definition{Model: "a", Thinking: "high"}, Flags: Flags{Model: "b", Thinking: "off"}}, "pi|[pi]|b|off|0"},
		{Request{Harness: "codex", Definition: Definition{Model: "opus[1m]"}}, "codex|[codex]|||1"},
		{Request{Harness: "codex", Definition: Definition{Model: "opus"}, Flags: Flags{Model: "sonnet"}}, "codex|[codex]|sonnet||0"},
		{Request{Harness: "claude", Definition: Definition{Model: "anthropic/claude-x"}}, "claude|[claude]|claude-x||0"},
		{Request{Parent: onPi, Definition: Definition{Command: []string{"make"}, Model: "a"}}, "|[make]|||1"},
		{Request{Parent: onPi, Definition: Definition{Command: []string{"/opt/pi"}, Tools: []string{}}}, "pi|[/opt/pi]|parents|low|0"},
		{Request{Definition: Definition{Command: []string{"make"}, Tools: []string{}}}, "cannot enforce"},
		{Request{Harness: "codex", Definition: Definition{Model: "fable"}}, "codex|[codex]|||1"},
		{Request{Harness: "gemini", Definition: Definition{Model: "sonnet", MaxTurns: 3}}, "gemini|[gemini]|||2"},
		{Request{Definition: Definition{Harness: "claude", Command: []string{"./mine"}}}, "claude|[./mine]|||0"},
		{Request{Definition: Definition{Harness: "claude", Command: []string{"./mine"}}, Flags: Flags{Harness: "pi"}}, "pi|[pi]|||0"},
		{Request{Definition: Definition{Harness: "claude", Command: []string{"env", "codex"}}}, "its command starts codex"},
		{Request{Definition: Definition{Harness: "claude", Command: []string{"claude", "-p"}}}, "starts no session"},
		{Request{Definition: Definition{Harness: "claude", Command: []string{"sh", "-c", "cd x && claude", "sh"}}}, `end it with "$@"`},
		{Request{Definition: Definition{Harness: "cluade", Path: "a.md"}}, `a.md: no harness named "cluade"; did you mean "claude"?`},
		{Request{Flags: Flags{Harness: "vim"}}, `no harness named "vim"`},
		{Request{Flags: Flags{MaxTurns: -1}}, "cannot be negative"},
	} {
		c.request.Installed = "pi"
		r, err := Resolve(c.request)
		got := fmt.Sprintf("%s|%s|%s|%s|%d", r.Harness, r.Command, r.Model, r.Thinking, len(r.Notes))
		if got != c.want && !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("got %s, %v; want %s", got, err, c.want)
		}
	}
	if _, err := Resolve(Request{}); !strings.Contains(fmt.Sprint(err), "install pi") {
		t.Errorf("with nothing installed: %v", err)
	}
}

func TestFlagsOverrideBudgetAndWorktree(t *testing.T) {
	r, err := Resolve(Request{Installed: "pi", Definition: Definition{MaxTurns: 3}, Flags: Flags{MaxTurns: 9, Worktree: true}})
	if err != nil || r.MaxTurns != 9 || !r.Worktree {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestMemory(t *testing.T) {
	resolve := func(project string, d Definition) Role {
		d.Name, d.Memory = "Scout", cmp.Or(d.Memory, projectMemory)
		r, err := Resolve(Request{Definition: d, Installed: "pi", Home: "/h", Project: project})
		if err != nil || !strings.Contains(r.Prompt, r.MemoryDir) {
			t.Fatalf("got %+v, %v", r, err)
		}
		return r
	}
	own := resolve("/a/api", Definition{})
	if own.MemoryReadOnly || !resolve("/a/api", Definition{Tools: []string{"read"}}).MemoryReadOnly {
		t.Error("memory must be read-only exactly for a role that cannot write")
	}
	if own.MemoryDir == resolve("/b/api", Definition{}).MemoryDir {
		t.Error("two projects share their notes")
	}
	if got := resolve("/a/api", Definition{Memory: userMemory}).MemoryDir; got != "/h/memory/user/scout" {
		t.Errorf("got %s", got)
	}
	if resolve("/a/api", Definition{Memory: userMemory, Untrusted: true}).MemoryDir != own.MemoryDir {
		t.Error("an untrusted project reached the user's notes")
	}
}

func TestBuiltInsLaunchOnEveryHarness(t *testing.T) {
	for _, d := range builtIns() {
		if harness.CanWrite(d.Tools, nil) != (d.Name == generalPurpose) {
			t.Errorf("%s: only %s may write", d.Name, generalPurpose)
		}
		for _, name := range harness.Names() {
			if _, err := harness.Plan(harness.Request{Harness: name, Tools: d.Tools, SystemPrompt: d.Prompt}); err != nil {
				t.Errorf("%s on %s: %v", d.Name, name, err)
			}
		}
	}
}
