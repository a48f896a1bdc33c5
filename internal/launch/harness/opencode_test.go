package harness

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"shepherd/internal/launch/harness/adapter"
)

// pluginSettings are a part of what OpenCode's plugins are told.
type pluginSettings struct {
	OwnCommand, Agent, Model, Resume string
	Prompts                          []string
	Opens                            bool
	Tools                            json.RawMessage
}

func fileOf(launch Launch, name string) string {
	return launch.Files[slices.IndexFunc(launch.Files, func(f File) bool { return f.Name == name })].Content
}

func openCodeSettings(t interface{ Fatal(...any) }, launch Launch) (settings pluginSettings) {
	if err := json.Unmarshal([]byte(fileOf(launch, "plugin/settings.json")), &settings); err != nil {
		t.Fatal(err)
	}
	return settings
}

func planOpenCode(t *testing.T, change func(*Request)) (Launch, pluginSettings) {
	t.Helper()
	r := request(OpenCode)
	change(&r)
	launch, err := Plan(r)
	must(t, err)
	return launch, openCodeSettings(t, launch)
}

func TestOnlyOpenCodesInterfaceIsAHarness(t *testing.T) {
	for args, want := range map[string]bool{
		"": true, "./run": true, "-c": true, "--agent run": true, "--prompt run": true, "-m a/b --auto": true,
		"run hello": false, "-m a/b run hello": false, "--print-logs run hello": false, "serve": false, "attach URL": false,
		"-v": false, "--pure": false, "--mini": false,
	} {
		if seen, _ := Detect(strings.Fields("opencode " + args)); seen.Interactive != want {
			t.Errorf("opencode %s: %+v", args, seen)
		}
	}
}

func TestOpenCodeResumesWithoutItsOpening(t *testing.T) {
	for args, want := range map[string]string{
		"--prompt PROMPT": "", "--prompt=PROMPT --auto": "--auto", "-c --fork sub": "sub", "-s OLD -m a/b": "-m a/b",
		"sub --session=OLD --agent plan --prompt /review": "sub --agent plan",
	} {
		launch, settings := planOpenCode(t, func(r *Request) { r.Args, r.Resume, r.Prompt = strings.Fields(args), "ID", "next" })
		if got := strings.Join(launch.Command[1:], " "); got != want || launch.Conversation != "ID" ||
			settings.Resume != "ID" || settings.Opens || !slices.Equal(settings.Prompts, []string{"[shepherd] next"}) {
			t.Errorf("%s became %q, with %+v", args, got, settings)
		}
	}
}

func TestOpenCodesPluginFollowsTheUsersArguments(t *testing.T) {
	launch, settings := planOpenCode(t, func(r *Request) {
		r.Args, r.Model, r.Prompt = []string{"-c", "--prompt", "first", "--agent=plan", "-m", "users/model"}, "roles/model", "second"
	})
	if got := strings.Join(launch.Command, " "); got != "opencode -c --agent=plan -m users/model" || !settings.Opens ||
		settings.Agent != "plan" || settings.Model != "users/model" || !slices.Equal(settings.Prompts, []string{"first", "[shepherd] second"}) {
		t.Errorf("%s, with %+v", got, settings)
	}
}

func TestOpenCodeApprovesOnlyAPlainCallOfAChild(t *testing.T) {
	_, settings := planOpenCode(t, func(*Request) {})
	own := regexp.MustCompile(settings.OwnCommand)
	for command, want := range map[string]bool{
		"shepherd status": true, "shepherd done --task t-1 'a > b; $(c)\nd'": true, `shepherd ask parent "a \"b\" \$c"`: true, `shepherd done 'it'\''s'`: true,
		"shepherd run ls": false, "shepherd statusline": false, "shepherd status >f": false, "shepherd status; ls": false, "shepherd status\nls": false,
		"shepherd status | cat": false, `shepherd done "$(ls)"`: false, "shepherd done \"`ls`\"": false, "shepherd done $HOME": false,
		"A=b shepherd status": false, `shepherd done \' ; ls \'`: false, "shepherd done 'open": false, "ls\nshepherd status": false,
	} {
		if own.MatchString(command) != want {
			t.Errorf("%q: want %v", command, want)
		}
	}
}

func TestOpenCodesNamesForTools(t *testing.T) {
	for _, c := range []struct {
		allowed, denied []string
		want            string
	}{
		{[]string{"Read", "ls", "Task", "mcp__a-b__c"}, nil, `{"onlyAllowed":true,"allowed":[{"name":"read"},{"name":"glob"},{"name":"task"},{"server":"a-b","name":"c"}]}`},
		{[]string{"Edit", "Write"}, nil, `{"onlyAllowed":true,"allowed":[{"name":"edit"},{"name":"write"},{"name":"apply_patch"}]}`},
		{nil, []string{"Write", "mcp__a"}, `{"denied":[{"name":"write"},{"server":"a","name":"*"},{"name":"apply_patch"}]}`},
	} {
		if _, got := planOpenCode(t, func(r *Request) { r.Tools, r.DisallowedTools = c.allowed, c.denied }); string(got.Tools) != c.want {
			t.Errorf("%q less %q gave %s", c.allowed, c.denied, got.Tools)
		}
	}
}

func TestOpenCodeKeepsTheSettingsInTheUsersVariables(t *testing.T) {
	const users = `{ // mine
		"permission": {"read": "deny", "bash": {"z *": "allow", "*": "ask",},}, /* "x": 1, */
		"plugin": [["theirs", {"a": 1}]], "username": "{file:a&b} // ,}",
	}`
	dir := t.TempDir()
	writeFile(t, dir+"/sub/tui.jsonc", `{"theme": "{file:../name}", "plugin": ["./mine.js"]}`)
	setup, err := ReadSetup(OpenCode, []string{"OPENCODE_CONFIG_CONTENT=" + users, "OPENCODE_TUI_CONFIG=sub/tui.jsonc"}, dir)
	must(t, err)
	launch, _ := planOpenCode(t, func(r *Request) { r.Setup, r.Dir = setup, "/a b" })
	for got, want := range map[string]string{
		adapter.LookupEnv(launch.Env, "OPENCODE_CONFIG_CONTENT"): `{"permission":{"read":"deny","bash":{"z *":"allow","*":"ask"}},` +
			`"plugin":[["theirs",{"a":1}],"file:///a%20b/plugin/server.js"],"username":"{file:a&b} // ,}"}`,
		fileOf(launch, "tui.json"): `{"plugin":["` + dir + `/sub/./mine.js","file:///a%20b/plugin/tui.js"],"theme":"{file:` + dir + `/sub/../name}"}`,
	} {
		if got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestOpenCodeRefusesWhatWouldLoseTheRole(t *testing.T) {
	inline := func(text string) Setup { return Setup{Inline: map[string]string{"OPENCODE_CONFIG_CONTENT": text}} }
	for want, r := range map[string]Request{
		"under --pure":            {Args: []string{"--pure"}},
		"under --mini":            {Args: []string{"--mini"}},
		"PROVIDER/MODEL":          {Model: "opus"},
		"OPENCODE_CONFIG_CONTENT": {Setup: inline("{")},
		"not a list":              {Setup: inline(`{"plugin": "one"}`)},
	} {
		r.Harness = OpenCode
		if _, err := Plan(r); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want one with %s", err, want)
		}
	}
	if _, err := ReadSetup(OpenCode, []string{"OPENCODE_PURE=1"}, "/"); err == nil {
		t.Error("OPENCODE_PURE was let through")
	}
}

func TestOpenCodesModelsNameTheirProvider(t *testing.T) {
	for model, want := range map[string]string{"a/b": "a/b", "claude-opus-4-5": "anthropic/claude-opus-4-5", "inherit": "inherit", "opus": ""} {
		if got, known := (Driver{Name: OpenCode}).TranslateModel(model); got != want || known != (want != "") {
			t.Errorf("%s gave %q, %v", model, got, known)
		}
	}
	account := func(variable string) string { return Driver{Name: OpenCode}.Account([]string{variable}, "openai/x") }
	if account("OPENAI_API_KEY=1") == account("OPENAI_API_KEY=2") || account("GROQ_API_KEY=1") != account("GROQ_API_KEY=2") {
		t.Error("only the provider's own key should choose the account")
	}
}

func TestOpenCodesTranscript(t *testing.T) {
	var got []string
	for entry, err := range ReadConversation(t.Context(), OpenCode, recorded(t, `{"kind":"user","text":"Hello"}
{"kind":"tool","text":"read","input":{"file_path":"/a","limit":1}}
{"kind":"error","text":"500 Oops"}
{"kind":"interrupted"}
{"kind":"compacted"}
{"kind":"newer","text":"x"}
{"kind":"assistant","text":"Hi"}
{"kind":"assistant","te`), Reading{}) {
		must(t, err)
		got = append(got, string(entry.Role)+" "+entry.Text)
	}
	want := []string{"user Hello", "tool read: /a", "error 500 Oops", "notice " + adapter.Interrupted, "notice " + adapter.Compacted, "assistant Hi"}
	if !slices.Equal(got, want) {
		t.Errorf("entries = %q", got)
	}
}
