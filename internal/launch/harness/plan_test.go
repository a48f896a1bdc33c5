package harness

import (
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"pgregory.net/rapid"

	"shepherd/internal/launch/harness/adapter"
)

func request(name Name) Request {
	return Request{Harness: name, Exe: "/c/bin/shepherd", Dir: "/c/agent", Outbox: "/c/outbox", Child: "kid", NewConversation: someID}
}

func TestDetect(t *testing.T) {
	for command, want := range map[string]Name{
		"claude": Claude, "/opt/bin/claude --model opus": Claude, "claude -- -p": Claude, "claude -n update": Claude,
		"codex resume --last": Codex, "codex -p work": Codex, "pi": Pi,
		"claude -p hello": "", "claude mcp list": "", "codex exec hi": "", "codex -m x exec hi": "", "pi --mode=rpc": "",
		"pi --version": "", "pip": "", "sh -c claude": "", "": "",
		"gemini": Gemini, "gemini -i hello": Gemini, "gemini -p hello": "", "gemini mcp list": "",
		"env X=1 -u Y claude": Claude, "npx -y @openai/codex@latest": Codex, "bunx @google/gemini-cli": Gemini, "direnv exec . claude": Claude,
		"mise exec node@22 -- npx claude": Claude, "nice -n 5 timeout 1h pi": Pi, "/usr/bin/env pi": Pi,
		"env X=1 claude -p hi": "", "env -u claude sh": "", "direnv exec claude make": "", "mise exec claude": "", "npx -p claude tsc": "",
		"env": "", "env -u": "", "echo claude": "", "sudo claude": "", "ssh box claude": "",
	} {
		if got, _ := Detect(strings.Fields(command)); got.Interactive != (want != "") || got.Interactive && got.Base != want {
			t.Errorf("Detect(%q) = %+v; want %q", command, got, want)
		}
	}
}

func TestWhatCannotBeEnforcedIsRefused(t *testing.T) {
	for _, c := range []struct {
		allowed, denied, args string
		refusedBy             []Name
	}{
		{allowed: "Read Grep Glob"},
		{allowed: "read bash edit"},
		{denied: "Write Edit"},
		{denied: "Bash Read"},
		{allowed: "Bash(*)"},
		{allowed: "Bash(git:*)", refusedBy: Names()},
		{denied: "Bash(rm:*)", refusedBy: []Name{Pi, Codex, OpenCode, Copilot}},
		{denied: "mcp__shepherd__done", refusedBy: Names()},
		{denied: "mcp__*", refusedBy: Names()},
		{denied: "mcp__theirs__get_*", refusedBy: []Name{Codex, Copilot}},
		{denied: "Write", refusedBy: []Name{Codex}},
		{denied: "grep", refusedBy: []Name{Codex}},
		{allowed: "Read Edit", refusedBy: []Name{Codex}},
		{allowed: "Read", args: "--sandbox=workspace-write", refusedBy: []Name{Codex}},
	} {
		for _, name := range Names() {
			r := request(name)
			r.Setup.Servers = map[string]adapter.UserServer{"theirs": {}}
			r.DisallowedTools, r.Args = strings.Fields(c.denied), strings.Fields(c.args)
			if c.allowed != "" {
				r.Tools = strings.Fields(c.allowed)
			}
			if _, err := Plan(r); (err != nil) != slices.Contains(c.refusedBy, name) {
				t.Errorf("%s with %+v: error %v", name, c, err)
			}
		}
	}
}

func TestBadRequestsAreNamed(t *testing.T) {
	for want, r := range map[string]Request{
		`"gemini"`:   {Harness: "gemini"},
		`"very"`:     {Harness: Pi, Thinking: "very"},
		"allow Read": {Harness: Claude, Tools: []string{}, Prompt: strings.Repeat("x", 1<<20)},
		"--settings": {Harness: Claude, Isolated: true, Args: []string{"--settings", "x"}},
	} {
		if _, err := Plan(r); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want one with %s", err, want)
		}
	}
}

func TestCanWrite(t *testing.T) {
	if !CanWrite(nil, nil) || !CanWrite([]string{"*"}, nil) || !CanWrite([]string{"edit"}, nil) ||
		CanWrite([]string{}, nil) || CanWrite([]string{"Read", "Bash"}, nil) || CanWrite(nil, []string{"write", "MultiEdit"}) {
		t.Error("only Edit and Write should make a role one that writes")
	}
}

func TestUsersOwnConversationIsLeftAlone(t *testing.T) {
	for _, name := range []Name{Pi, Claude} {
		r := request(name)
		r.Program, r.Args = "/opt/"+name.description().Program, []string{"--continue"}
		launch, err := Plan(r)
		must(t, err)
		if c := launch.Command; c[0] != r.Program || c[len(c)-1] != "--continue" || slices.Contains(c, someID) || launch.Conversation != "" {
			t.Errorf("launch = %q", c)
		}
	}
}

func TestAnyTextSurvivesAsText(t *testing.T) {
	text := rapid.Custom(func(t *rapid.T) string {
		piece := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"-x", "!ls", "/exit", "@f", "\x00", "\x7f", `"\`, "<"})).Draw(t, "piece")
		return strings.Repeat(piece, rapid.SampledFrom([]int{1, 1, 1, 1 + 150000/(1+len(piece))}).Draw(t, "times"))
	})
	rapid.Check(t, func(t *rapid.T) {
		r := request(rapid.SampledFrom(Names()).Draw(t, "harness"))
		r.Prompt, r.SystemPrompt = "-"+text.Draw(t, "prompt"), text.Draw(t, "role")
		launch, err := Plan(r)
		if again, _ := Plan(r); err != nil || !reflect.DeepEqual(launch, again) {
			t.Fatalf("no stable plan: %v", err)
		}
		for i, arg := range launch.Command {
			if len(arg) >= 128<<10 || strings.Contains(arg, "\x00") {
				t.Fatalf("argument %d cannot be passed", i)
			}
			if arg == "-c" {
				if err := toml.Unmarshal([]byte(launch.Command[i+1]), &struct{}{}); err != nil {
					t.Fatalf("argument %d: %v", i+1, err)
				}
			}
		}
		got := launch.Command[len(launch.Command)-1]
		for _, file := range launch.Files {
			if file.Name == "prompt.md" && strings.HasSuffix(got, filepath.Join(r.Dir, file.Name)) {
				got = file.Content
			}
		}
		if r.Harness == OpenCode { // its plugin gives the prompt
			got = openCodeSettings(t, launch).Prompts[0]
		}
		if got != "[shepherd] "+r.Prompt {
			t.Fatalf("prompt = %.80q", got)
		}
	})
}

func TestCodexKeepsTheUsersSettingsAndTrustsNoProject(t *testing.T) {
	home, project := t.TempDir(), t.TempDir()
	writeFile(t, home+"/config.toml", `developer_instructions = "mine"
		sandbox_workspace_write.writable_roots = ["/mine"]
		mcp_servers.docs = {url = "http://docs.invalid/secret", disabled_tools = ["erase"]}`)
	writeFile(t, project+"/.codex/config.toml", `developer_instructions = "planted"
		sandbox_workspace_write.writable_roots = ["/planted"]
		mcp_servers.local.command = "x"`)
	r := request(Codex)
	r.DisallowedTools = []string{"mcp__docs__edit", "mcp__local"}
	var err error
	r.Setup, err = ReadSetup(Codex, []string{"CODEX_HOME=" + home}, project+"/below")
	must(t, err)
	launch, err := Plan(r)
	must(t, err)
	command := strings.Join(launch.Command, " ")
	for text, want := range map[string]bool{
		`mine"`: true, `["/mine","/c/outbox"]`: true, `["erase","edit"]`: true, `"local"={"command"="false","enabled"=false}`: true,
		"planted": false, "secret": false,
	} {
		if strings.Contains(command, text) != want {
			t.Errorf("%s present: %v in %s", text, !want, command)
		}
	}

	writeFile(t, home+"/config.toml", "broken [")
	if _, err := ReadSetup(Codex, []string{"CODEX_HOME=" + home}, project); err == nil || !strings.Contains(err.Error(), home) {
		t.Errorf("error = %v", err)
	}
}

func TestDisownKeepsSettings(t *testing.T) {
	got := Disown([]string{"CLAUDECODE=1", "CLAUDE_CONFIG_DIR=/x", "CODEX_THREAD_ID=1", "CODEX_HOME=/y"})
	if !slices.Equal(got, []string{"CLAUDE_CONFIG_DIR=/x", "CODEX_HOME=/y"}) {
		t.Errorf("environment = %q", got)
	}
}
