package harness

import (
	"encoding/json"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"shepherd/tasks"
)

func copilotRequest(args string) Request {
	r := request(Copilot)
	r.Args = strings.Fields(args)
	return r
}

func planned(t *testing.T, r Request) Launch {
	t.Helper()
	launch, err := Plan(r)
	must(t, err)
	return launch
}

// listAfter joins the values that a list flag has in a command.
func listAfter(command []string, flag string) (values []string) {
	for _, arg := range command {
		if list, ok := strings.CutPrefix(arg, flag+"="); ok {
			values = append(values, strings.Split(list, ",")...)
		}
	}
	return values
}

// approvalScript is empty if the launch has no hook that approves commands.
func approvalScript(t *testing.T, launch Launch) string {
	var file struct {
		Hooks struct{ PermissionRequest []struct{ Bash string } }
	}
	i := slices.IndexFunc(launch.Files, func(f File) bool { return f.Name == "plugin/hooks.json" })
	must(t, json.Unmarshal([]byte(launch.Files[i].Content), &file))
	if len(file.Hooks.PermissionRequest) == 0 {
		return ""
	}
	return file.Hooks.PermissionRequest[0].Bash
}

func TestOnlyCopilotsInteractiveFormsAreDetected(t *testing.T) {
	for command, want := range map[string]bool{
		"copilot": true, "copilot -i help": true, "copilot --resume": true, "copilot --model x --yolo": true,
		"copilot -p hello": false, "copilot --prompt=hello": false, "copilot --acp": false, "copilot mcp list": false, "copilot login": false,
	} {
		if got, _ := Detect(strings.Fields(command)); (got.Driver().Name == Copilot && got.Interactive) != want {
			t.Errorf("Detect(%q) = %+v", command, got)
		}
	}
}

func TestCopilotApprovesOnlyShepherdsPlainCalls(t *testing.T) {
	script := approvalScript(t, planned(t, request(Copilot)))
	approves := func(tool, input string) bool {
		hook := exec.Command("sh", "-c", script)
		hook.Stdin = strings.NewReader(`{"hookName":"permissionRequest","timestamp":1,"cwd":"/a \"b\"","toolName":"` + tool + `","toolInput":` + input + `,"permissionSuggestions":[]}`)
		output, err := hook.Output()
		must(t, err)
		return strings.Contains(string(output), `"allow"`)
	}
	input := func(command string) string {
		var text strings.Builder
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false) // as Copilot writes it
		must(t, encoder.Encode(map[string]string{"command": command}))
		return strings.TrimSpace(text.String())
	}
	for _, command := range []string{
		"shepherd inbox", "shepherd done --task a-1 'all \"well\"; $(no) `more` > x\n\\ 日本語'", `shepherd ask parent "it's \"so\"; or?"`, `shepherd done 'it'\''s'`,
	} {
		if !approves("bash", input(command)) {
			t.Errorf("%q needs approval", command)
		}
	}
	for _, command := range []string{
		"shepherd run -- true", "shepherd doner", "shepherd", "./shepherd done", "X=1 shepherd done", "true; shepherd done",
		"shepherd done; true", "shepherd done && true", "shepherd done | cat", "shepherd done >x", "shepherd done\ntrue", "shepherd done &",
		"shepherd done $(true)", `shepherd done "$(true)"`, "shepherd done \"`true`\"", "shepherd done <(true)", "shepherd done *",
		`shepherd done \'; true; \'`, `shepherd done "\\"; true; "\\"`, `shepherd done "'"; true; "'"`, `shepherd done '\'; true; '\'`,
		"shepherd done #'\ntrue #'", `shepherd done $'\''; true #'`, "shepherd done 'open",
	} {
		if approves("bash", input(command)) {
			t.Errorf("%q was approved", command)
		}
	}
	if approves("theirs-run", input("shepherd done")) || approves("theirs-run", `{"a":1,"toolName":"bash","toolInput":`+input("shepherd done")+`}`) {
		t.Error("another tool's call was approved")
	}
}

func TestCopilotApprovesNothingThatTheUserDenies(t *testing.T) {
	for args, approves := range map[string]bool{
		"--deny-tool shell": false, "--deny-tool=write,shell": false, "--deny-tool write shell(shepherd:*)": false, "--deny-tool=shell(*)": false,
		"--deny-tool shell(rm:*)": true, "--allow-tool shell": true,
	} {
		if got := approvalScript(t, planned(t, copilotRequest(args))) != ""; got != approves {
			t.Errorf("with %s, the hook is there: %v", args, got)
		}
	}
}

func TestCopilotsToolsFollowTheRole(t *testing.T) {
	for _, c := range []struct{ allowed, denied, args, has, lacks string }{
		{allowed: "Read Grep", has: "view grep rg shepherd", lacks: "bash edit create apply_patch str_replace_editor task"},
		{allowed: "Read Edit", has: "edit", lacks: "create apply_patch"},
		{allowed: "Edit Write mcp__a mcp__b__get", has: "edit create apply_patch a b-get", lacks: "view b"},
		{allowed: "Read Bash", denied: "Bash", has: "view", lacks: "bash read_bash"},
		{denied: "Write", has: "edit bash", lacks: "create apply_patch extensions_reload"},
		{args: "--available-tools=view", has: "view shepherd", lacks: "bash"},
	} {
		r := copilotRequest(c.args)
		if r.DisallowedTools = strings.Fields(c.denied); c.allowed != "" {
			r.Tools = strings.Fields(c.allowed)
		}
		command := planned(t, r).Command
		available, excluded := listAfter(command, "--available-tools"), listAfter(command, "--excluded-tools")
		offered := func(tool string) bool {
			return (available == nil || slices.Contains(available, tool)) && !slices.Contains(excluded, tool)
		}
		if slices.ContainsFunc(strings.Fields(c.lacks), offered) || slices.ContainsFunc(strings.Fields(c.has), func(tool string) bool { return !offered(tool) }) {
			t.Errorf("%+v gives %q, less %q", c, available, excluded)
		}
	}
	r := copilotRequest("--available-tools bash")
	r.Tools = []string{"Read"}
	if _, err := Plan(r); err == nil || !strings.Contains(err.Error(), "--available-tools") {
		t.Errorf("error = %v", err)
	}
}

func TestCopilotResumesWithoutItsOpening(t *testing.T) {
	for args, want := range map[string]string{
		"-i OLD --yolo": "--yolo", "--interactive=OLD": "", "-iOLD": "", "--continue --model x": "--model x", "--resume OLD -n OLD": "",
		"--session-id OLD --allow-tool a b": "--allow-tool a b", "-r --plan": "--plan",
	} {
		r := copilotRequest(args)
		r.Resume, r.Prompt = "ID", "next"
		command := strings.Join(planned(t, r).Command, " ")
		if strings.Contains(command, "OLD") || !strings.Contains(command, "--resume ID") || !strings.HasSuffix(command, want+" -i [shepherd] next") {
			t.Errorf("%s gives %s", args, command)
		}
	}
}

func TestCopilotGetsNoFlagTwice(t *testing.T) {
	r := copilotRequest("--model=mine -imine")
	r.Model, r.Prompt = "the-roles", "the task"
	if command := planned(t, r).Command; slices.Contains(command, "--model") || slices.Contains(command, "-i") {
		t.Errorf("command = %q", command)
	}
}

func TestCopilotsSetup(t *testing.T) {
	const flags = "COPILOT_CLI_ENABLED_FEATURE_FLAGS="
	home, project := t.TempDir(), t.TempDir()
	plan := func(environ ...string) (launch Launch, err error) {
		r := request(Copilot)
		r.Isolated = true
		if r.Setup, err = ReadSetup(Copilot, append(environ, "COPILOT_HOME="+home), project+"/below"); err != nil {
			return launch, err
		}
		return Plan(r)
	}
	refused := func(cause string, environ ...string) {
		t.Helper()
		if _, err := plan(environ...); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("with %q: error %v", environ, err)
		}
	}
	writeFile(t, project+"/.git", "")
	writeFile(t, project+"/.github/mcp.json", `{"ours": {}}`)
	writeFile(t, home+"/mcp-config.json", "// mine\n"+`{"mcpServers": {"mine": {"url": "http://a.invalid"}, "shepherd": {},}}`)
	lead, err := plan(flags + "MINE")
	must(t, err)
	if !slices.Contains(lead.Env, flags+"MINE,EXTENSIONS") || !slices.Equal(listAfter(lead.Command, "--disable-mcp-server"), []string{"mine", "ours"}) {
		t.Errorf("%q in %q", lead.Command, lead.Env)
	}

	writeFile(t, project+"/.github/extensions/theirs/extension.mjs", "")
	refused(".github/extensions")
	refused(".github/extensions", lead.Env...) // the flag that a lead's child inherits is not the user's
	_, err = plan(flags + "EXTENSIONS")
	must(t, err)

	writeFile(t, home+"/settings.json", `/* off */ {"extensions": {"mode": "disabled"}}`)
	refused("settings.json", flags+"EXTENSIONS")
}

func TestCopilotsTranscript(t *testing.T) {
	path := t.TempDir() + "/events.jsonl"
	writeFile(t, path, `{"type":"system.message","data":{"content":"You are"}}
{"type":"user.message","data":{"content":"hello","transformedContent":"<now> hello"}}
{"type":"user.message","data":{"content":"a skill","source":"skill-pdf"}}
{"type":"assistant.message","data":{"content":"Looking.","toolRequests":[{"name":"bash","type":"function","arguments":{"command":"ls"}}]}}
{"type":"assistant.message","agentId":"inner","data":{"content":"a subagent"}}
{"type":"abort","data":{"reason":"user_abort"}}
{"type":"session.error","data":{"message":"400 boom"}}
{"type":"session.compaction_complete","data":{"success":false}}
{"type":"session.compaction_complete","data":{"success":true}}
{"type":"user.message","data":{"cont`)
	var got []string
	for entry, err := range ReadConversation(t.Context(), Copilot, tasks.Activity{Transcript: path}, Reading{}) {
		must(t, err)
		got = append(got, string(entry.Role)+" "+entry.Text)
	}
	want := []string{
		"user hello", "assistant Looking.", "tool bash: ls", "notice The turn was interrupted.", "error 400 boom", "notice The conversation was compacted.",
	}
	if !slices.Equal(got, want) {
		t.Errorf("entries = %q", got)
	}
}
