package claude

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"shepherd/internal/launch/harness/adapter"
)

var sessionFlags = []string{"-c", "--continue", "-r", "--resume", "--session-id", "--from-pr", "--teleport"}

// build writes its list flags as --flag=value: given as two arguments, a list
// would swallow the user's arguments that follow.
func build(b *adapter.Builder) error {
	if err := checkArguments(b); err != nil {
		return err
	}
	if _, _, b.Args = takeAppended(b.Args); b.Setup.Instructions != "" {
		b.Instructions += "\n\n" + b.Setup.Instructions
	}
	prompt, err := b.AsArgument(b.Prompt, "prompt.md", b.Limits.Permits(adapter.ReadTool))
	if err != nil {
		return err
	}
	b.ChooseConversation("--resume", "--session-id", sessionFlags)
	b.AddOption("--model", b.Model)
	switch b.Thinking {
	case "off":
		b.Env = append(b.Env, "MAX_THINKING_TOKENS=0")
		fallthrough // some models always think
	case "minimal":
		b.Add("--effort", "low")
	default:
		b.AddOption("--effort", b.Thinking)
	}
	if !adapter.HasFlag(b.Args, permissionFlags...) {
		b.AddOption("--permission-mode", b.Extras.PermissionMode)
	}
	if b.SystemPrompt != "" {
		b.Add("--system-prompt-file", b.AddFile("system.md", b.SystemPrompt))
	}
	b.Add("--append-system-prompt-file", b.AddFile("instructions.md", b.Instructions))
	b.Add("--plugin-dir", addPlugin(b), "--settings", addSettings(b))

	type server struct {
		adapter.MCPServer
		AlwaysLoad bool `json:"alwaysLoad"` // else the tools hide behind a search
	}
	b.Add("--mcp-config=" + b.AddFile("mcp.json", adapter.JSON(map[string]map[string]server{"mcpServers": {adapter.ServerName: {b.Server, true}}})))
	if b.Extras.MCPServers != nil {
		b.Add("--mcp-config=" + b.AddFile("role-mcp.json", adapter.JSON(map[string]map[string]json.RawMessage{"mcpServers": b.Extras.MCPServers})))
	}
	if b.Extras.Hooks != nil {
		b.Add("--plugin-dir", writePlugin(b, "role", "shepherd-role", b.Extras.Hooks))
	}
	addToolFlags(b)
	b.Finish(prompt)
	return nil
}

var permissionFlags = []string{"--permission-mode", "--dangerously-skip-permissions"}

// checkArguments refuses a launch in which the user's flags or settings would undo a part of the role.
func checkArguments(b *adapter.Builder) error {
	_, servers := allowedTools(b.Limits)
	needsHooks := b.Extras.Hooks != nil || servers != nil || agentTypes(b.Limits) != nil
	switch {
	case b.Isolated && adapter.HasFlag(b.Args, "--settings"):
		return b.Cannot("isolate a role that is given its own --settings", "drop one of the two")
	case needsHooks && b.Setup.NoHooks:
		return b.Cannot("enforce this role while your settings switch hooks off", "remove disableAllHooks, or use another role")
	}
	return cmp.Or(
		b.Refuse(needsHooks, "hooks", "--bare", "--safe-mode"),
		b.Refuse(b.Limits.OnlyAllowed, "tools", "--tools"),
		b.Refuse(b.SystemPrompt != "", "prompt", "--system-prompt", "--system-prompt-file"),
		b.Refuse(b.Extras.Restricts(), "permissionMode", permissionFlags...),
	)
}

// agentTypes are the only subagents that the role may start, or nil if that is all or none.
func agentTypes(limits adapter.Limits) (types []string) {
	for _, t := range limits.Allowed {
		if t == adapter.AgentTool {
			return nil
		}
		types = append(types, t.AgentTypes()...)
	}
	return types
}

func addToolFlags(b *adapter.Builder) {
	builtIn, servers := allowedTools(b.Limits)
	if b.Limits.OnlyAllowed {
		b.Add("--tools=" + strings.Join(builtIn, ","))
	}
	if b.Isolated || b.Limits.OnlyAllowed && len(servers) == 0 {
		b.Add("--strict-mcp-config")
	}
	if b.Isolated {
		b.Add("--disable-slash-commands")
	}

	var approved, denied []string
	for _, verb := range adapter.ChildVerbs {
		approved = append(approved, adapter.OwnToolPrefix+verb, "Bash(shepherd "+verb+":*)")
	}
	if !adapter.FitsArgument(b.Prompt) {
		approved = append(approved, folderRule(adapter.ReadTool, b.Dir))
	}
	for _, dir := range b.Writable {
		approved = append(approved, folderRule(adapter.ReadTool, dir), folderRule(adapter.EditTool, dir))
	}
	for _, dir := range b.Readable {
		approved = append(approved, folderRule(adapter.ReadTool, dir))
		denied = append(denied, folderRule(adapter.EditTool, dir))
	}
	for _, t := range b.Limits.Denied {
		denied = append(denied, string(t))
	}
	if b.Limits.Denies(adapter.EditTool) {
		denied = append(denied, "NotebookEdit")
	}
	b.Add("--allowedTools=" + strings.Join(approved, ","))
	if len(denied) > 0 {
		b.Add("--disallowedTools=" + strings.Join(denied, ","))
	}
}

// allowedTools splits the allowed tools into built-in names and regexps for MCP tools.
func allowedTools(limits adapter.Limits) (builtIn, servers []string) {
	for _, t := range limits.Allowed {
		if server, member, ok := t.MCP(); ok {
			servers = append(servers, strings.ReplaceAll(regexp.QuoteMeta(adapter.MCPPrefix+server+"__"+member), `\*`, ".*")+"$")
			continue
		}
		if t == adapter.ListTool {
			t = adapter.GlobTool
		} else if t.AgentTypes() != nil {
			t = adapter.AgentTool
		}
		if !slices.Contains(builtIn, string(t)) {
			builtIn = append(builtIn, string(t))
		}
	}
	return builtIn, servers
}

// folderRule is a permission rule for all below dir. Its path is a glob,
// and is absolute only with two leading slashes. Even an escaped parenthesis
// would end the rule.
func folderRule(t adapter.Tool, dir string) string {
	literal := strings.NewReplacer(`*`, `\*`, `?`, `\?`, `[`, `\[`, `]`, `\]`, `(`, `?`, `)`, `?`).Replace(dir)
	return string(t) + "(/" + literal + "/**)"
}

func addSettings(b *adapter.Builder) string {
	var settings struct {
		Sandbox struct {
			Filesystem struct {
				AllowWrite []string `json:"allowWrite"`
			} `json:"filesystem"`
		} `json:"sandbox"`
		EnabledPlugins map[string]bool `json:"enabledPlugins,omitempty"`
	}
	settings.Sandbox.Filesystem.AllowWrite = []string{b.Outbox}
	if b.Isolated {
		settings.EnabledPlugins = map[string]bool{}
		for _, plugin := range b.Setup.Plugins {
			settings.EnabledPlugins[plugin] = false
		}
	}
	return b.AddFile("settings.json", adapter.JSON(settings))
}

// addPlugin holds the hooks. Plugins add up, whereas a user's own --settings
// would replace ours.
func addPlugin(b *adapter.Builder) string {
	type command struct {
		Type    string   `json:"type"`
		Command string   `json:"command"`
		Args    []string `json:"args,omitempty"`
		Timeout int      `json:"timeout"`
	}
	type group struct {
		Matcher string    `json:"matcher,omitempty"`
		Hooks   []command `json:"hooks"`
	}
	// A hook's exit status of 2 would block the agent, and is how Go programs crash.
	report := command{"command", "/bin/sh", []string{"-c", `"$0" "$@" 2>/dev/null || :`, b.Exe, adapter.HookVerb, Name}, 5}
	hooks := map[string][]group{}
	for _, event := range []string{"SessionStart", failureHook, beforeToolHook, afterToolsHook, stopHook} {
		hooks[event] = []group{{Hooks: []command{report}}}
	}
	// --tools does not cover MCP tools.
	if _, servers := allowedTools(b.Limits); len(servers) > 0 {
		hooks[beforeToolHook] = append(hooks[beforeToolHook], group{
			Matcher: "^(?=" + adapter.MCPPrefix + ")(?!" + adapter.OwnToolPrefix + "|" + strings.Join(servers, "|") + ")",
			Hooks:   []command{{"command", "echo 'This role may not use that tool.' >&2; exit 2", nil, 60}},
		})
	}
	if types := agentTypes(b.Limits); types != nil {
		// Within a string of the call the quotes would be escaped, so only the field itself matches.
		args := []string{"-c", `grep -qF "$@" || { echo "$0" >&2; exit 2; }`, "This role may start only these agents: " + strings.Join(types, ", ")}
		for _, name := range types {
			args = append(args, "-e", `"subagent_type":"`+name+`"`)
		}
		hooks[beforeToolHook] = append(hooks[beforeToolHook], group{Matcher: "^(Agent|Task)$", Hooks: []command{{"command", "/bin/sh", args, 60}}})
	}
	return writePlugin(b, "plugin", "shepherd", hooks)
}

func writePlugin[Group any](b *adapter.Builder, folder, name string, hooks map[string][]Group) string {
	b.AddFile(folder+"/.claude-plugin/plugin.json", `{"name":"`+name+`"}`)
	path := b.AddFile(folder+"/hooks/hooks.json", adapter.JSON(map[string]map[string][]Group{"hooks": hooks}))
	return strings.TrimSuffix(path, "/hooks/hooks.json")
}
