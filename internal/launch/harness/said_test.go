package harness

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func writeBelow(t *testing.T, root string, files map[string]string) {
	for name, content := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(strings.ReplaceAll(content, "ROOT", root)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

// launchIn gives all the words and files of a launch, or its error.
func launchIn(root string, r Request, env ...string) string {
	var err error
	if r.Setup, err = ReadSetup(r.Harness, append(env, "HOME="+root), root+"/repo", r.Args...); err != nil {
		return err.Error()
	}
	launch, err := Plan(r)
	return fmt.Sprint(launch.Command, launch.Files, launch.Notes, err)
}

func TestTheUsersFlagsDoNotUndoARole(t *testing.T) {
	hooks := Extras{Hooks: map[string][]json.RawMessage{"Stop": {[]byte("{}")}}}
	for i, c := range []struct {
		role       Request
		args, want string
	}{
		{Request{Harness: Claude, Tools: []string{"Read"}}, "--tools Bash", "given --tools"},
		{Request{Harness: Claude, Extras: hooks}, "--bare", "given --bare"},
		{Request{Harness: Claude, Extras: hooks}, `--settings {"disableAllHooks":true}`, "switch hooks off"},
		{Request{Harness: Claude, Tools: []string{"Agent(a, b)"}}, "--safe-mode", "given --safe-mode"},
		{Request{Harness: Claude, Extras: Extras{PermissionMode: "plan"}}, "--dangerously-skip-permissions", "keep a role's permissionMode"},
		{Request{Harness: Claude, SystemPrompt: "x", ReplacePrompt: true}, "--system-prompt y", "keep a role's prompt"},
		{Request{Harness: Claude}, "--append-system-prompt-file gone", "no such file"},
		{Request{Harness: Pi, Tools: []string{"Read"}}, "-t bash", "given -t"},
		{Request{Harness: Pi, DisallowedTools: []string{"Bash"}}, "--exclude-tools=x", "given --exclude-tools"},
		{Request{Harness: Pi, Extras: hooks}, "", "cannot run a definition's hooks"},
		{Request{Harness: Pi, Tools: []string{"Agent(a)"}}, "", "cannot allow only"},
		{Request{Harness: Pi, Extras: Extras{PermissionMode: "acceptEdits"}}, "", "permissionMode has no effect"},
		{Request{Harness: Codex, Extras: Extras{PermissionMode: "plan"}}, "", "cannot enforce permissionMode: plan"},
		{Request{Harness: Codex, Tools: []string{"Read"}}, "-c sandbox_mode=danger-full-access", "given -c sandbox_mode"},
		{Request{Harness: Codex, Tools: []string{}}, "--config=features.shell_tool=true", "given -c features.shell_tool"},
		{Request{Harness: Codex, DisallowedTools: []string{"WebSearch"}}, "--search", "given --search"},
	} {
		c.role.Args = strings.Fields(c.args)
		if got := launchIn(t.TempDir(), c.role); !strings.Contains(got, c.want) {
			t.Errorf("case %d lacks %q: %.300s", i, c.want, got)
		}
	}
}

func TestTheUsersInstructionsJoinOurs(t *testing.T) {
	const trusted = "developer_instructions = 'at home'\n[projects.'ROOT/repo']\ntrust_level = 'trusted'"
	for i, c := range []struct {
		name                     Name
		home, args, want, absent string
	}{
		{Claude, "", "--append-system-prompt-file mine.md --append-system-prompt=inline", "inline,from a file", "mine.md"},
		{Codex, trusted, "", `of the project,ROOT/repo/.codex/out`, "at home"},
		{Codex, "developer_instructions = 'at home'", "", "at home", "of the project"},
		{Codex, trusted, `-c developer_instructions=bare -c sandbox_workspace_write.writable_roots=["/data"]`, `\nbare",["/data"`, "instructions=bare"},
	} {
		root := t.TempDir()
		writeBelow(t, root, map[string]string{
			".codex/config.toml": c.home, "repo/mine.md": "from a file",
			"repo/.codex/config.toml": "developer_instructions = 'of the project'\nsandbox_workspace_write.writable_roots = ['out']",
		})
		r := request(c.name)
		r.Args = strings.Fields(c.args)
		got := strings.ReplaceAll(launchIn(root, r), root, "ROOT")
		lacks := func(part string) bool { return !strings.Contains(got, part) }
		if slices.ContainsFunc(append(strings.Split(c.want, ","), "run by Shepherd"), lacks) || !lacks(c.absent) {
			t.Errorf("case %d: %s", i, got)
		}
	}
}

func TestPiIsNotGivenAModelThatItHasNoKeyFor(t *testing.T) {
	for i, c := range []struct {
		file, content, variable string
		kept                    bool
	}{
		{"auth.json", `{"openai": {}}`, "OPENAI_API_KEY=x", false},
		{"auth.json", `{"anthropic": {}}`, "", true},
		{"auth.json", "", "OPENROUTER_API_KEY=x", true},
		{"models.json", `{"providers": {"work": {"models": [{"id": "claude-sonnet-9"}]}}}`, "", true},
	} {
		root, r := t.TempDir(), request(Pi)
		writeBelow(t, root, map[string]string{".pi/agent/" + c.file: c.content})
		r.Model, r.ModelOptional = "sonnet", true
		if got := launchIn(root, r, c.variable); strings.Contains(got, "--model sonnet") != c.kept || strings.Contains(got, "uses its default") == c.kept {
			t.Errorf("case %d: %.300s", i, got)
		}
	}
}
