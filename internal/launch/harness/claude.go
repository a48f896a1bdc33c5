package harness

import (
	"regexp"
	"slices"
	"strings"
)

const (
	claudeBatchFlags  = "-p --print -v --bg --background --cloud --desktop"
	claudeSubcommands = `accept-program agents attach auth auto-mode doctor gateway import install kill logs mcp
		plugin plugins purge respawn rm setup-token stop ultrareview update upgrade`
	claudeSessionFlags = "-c --continue -r --resume --session-id --from-pr --teleport"
)

// claude writes its list flags as --flag=value: given as two arguments, a list
// would swallow the user's arguments that follow.
func (p *plan) claude() error {
	if err := p.checkLimits(true); err != nil {
		return err
	}
	if p.Isolated && hasFlag(p.Args, "--settings") {
		return p.unenforceable("isolate a role that is given its own --settings", "drop one of the two")
	}
	prompt, err := p.asArgument(p.Prompt, "prompt.md", p.limits.permits(readTool))
	if err != nil {
		return err
	}
	switch {
	case p.Resume != "":
		p.Conversation = p.Resume
		p.add("--resume", p.Resume)
	case !hasFlag(p.Args, claudeSessionFlags):
		p.Conversation = p.NewConversation
		p.option("--session-id", p.NewConversation)
	}
	p.option("--model", p.Model)
	switch p.Thinking {
	case "off":
		p.Launch.Env = append(p.Launch.Env, "MAX_THINKING_TOKENS=0")
		fallthrough // some models always think
	case "minimal":
		p.add("--effort", "low")
	default:
		p.option("--effort", p.Thinking)
	}
	if p.replacesPrompt() {
		p.add("--system-prompt-file", p.file("system.md", p.SystemPrompt))
	}
	p.add("--append-system-prompt-file", p.file("instructions.md", p.instructions()))
	p.add("--plugin-dir", p.claudePlugin(), "--settings", p.claudeSettings())

	type server struct {
		mcpServer
		AlwaysLoad bool `json:"alwaysLoad"` // else the tools hide behind a search
	}
	p.add("--mcp-config=" + p.file("mcp.json", encode(map[string]map[string]server{"mcpServers": {serverName: {p.server(), true}}})))
	p.claudeTools()
	p.finish(prompt)
	return nil
}

func (p *plan) claudeTools() {
	builtIn, servers := p.claudeAllowed()
	if p.limits.closed {
		p.add("--tools=" + strings.Join(builtIn, ","))
	}
	if p.Isolated || p.limits.closed && len(servers) == 0 {
		p.add("--strict-mcp-config")
	}
	if p.Isolated {
		p.add("--disable-slash-commands")
	}

	var approved, denied []string
	for verb := range strings.FieldsSeq(childVerbs) {
		approved = append(approved, ownTools+verb, "Bash(shepherd "+verb+":*)")
	}
	if !fitsArgument(p.Prompt) {
		approved = append(approved, claudeFolderRule(readTool, p.Dir))
	}
	for _, dir := range p.Writable {
		approved = append(approved, claudeFolderRule(readTool, dir), claudeFolderRule(editTool, dir))
	}
	for _, dir := range p.Readable {
		approved = append(approved, claudeFolderRule(readTool, dir))
		denied = append(denied, claudeFolderRule(editTool, dir))
	}
	for _, t := range p.limits.denied {
		denied = append(denied, string(t))
	}
	if p.limits.denies(editTool) {
		denied = append(denied, "NotebookEdit")
	}
	p.add("--allowedTools=" + strings.Join(approved, ","))
	if len(denied) > 0 {
		p.add("--disallowedTools=" + strings.Join(denied, ","))
	}
}

// claudeAllowed splits the allowed tools into built-in names and regexps for MCP tools.
func (p *plan) claudeAllowed() (builtIn, servers []string) {
	for _, t := range p.limits.allowed {
		if server, member, ok := t.mcp(); ok {
			servers = append(servers, strings.ReplaceAll(regexp.QuoteMeta(mcpPrefix+server+"__"+member), `\*`, ".*")+"$")
			continue
		}
		if t == listTool {
			t = globTool
		}
		if !slices.Contains(builtIn, string(t)) {
			builtIn = append(builtIn, string(t))
		}
	}
	return builtIn, servers
}

// claudeFolderRule is a permission rule for all below dir. Its path is a glob,
// and is absolute only with two leading slashes. Even an escaped parenthesis
// would end the rule.
func claudeFolderRule(t tool, dir string) string {
	literal := strings.NewReplacer(`*`, `\*`, `?`, `\?`, `[`, `\[`, `]`, `\]`, `(`, `?`, `)`, `?`).Replace(dir)
	return string(t) + "(/" + literal + "/**)"
}

func (p *plan) claudeSettings() string {
	var settings struct {
		Sandbox struct {
			Filesystem struct {
				AllowWrite []string `json:"allowWrite"`
			} `json:"filesystem"`
		} `json:"sandbox"`
		EnabledPlugins map[string]bool `json:"enabledPlugins,omitempty"`
	}
	settings.Sandbox.Filesystem.AllowWrite = []string{p.Outbox}
	if p.Isolated {
		settings.EnabledPlugins = map[string]bool{}
		for _, plugin := range p.Setup.Plugins {
			settings.EnabledPlugins[plugin] = false
		}
	}
	return p.file("settings.json", encode(settings))
}

// claudePlugin holds the hooks. Plugins add up, whereas a user's own --settings
// would replace ours.
func (p *plan) claudePlugin() string {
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
	report := command{"command", "/bin/sh", []string{"-c", `"$0" "$@" 2>/dev/null || :`, p.Exe, HookVerb, string(Claude)}, 5}
	hooks := map[string][]group{}
	for event := range strings.FieldsSeq(claudeHooks) {
		hooks[event] = []group{{Hooks: []command{report}}}
	}
	// --tools does not cover MCP tools.
	if _, servers := p.claudeAllowed(); len(servers) > 0 {
		hooks[claudeBeforeTool] = append(hooks[claudeBeforeTool], group{
			Matcher: "^(?=" + mcpPrefix + ")(?!" + ownTools + "|" + strings.Join(servers, "|") + ")",
			Hooks:   []command{{"command", "echo 'This role may not use that tool.' >&2; exit 2", nil, 60}},
		})
	}
	p.file("plugin/.claude-plugin/plugin.json", `{"name":"shepherd"}`)
	path := p.file("plugin/hooks/hooks.json", encode(map[string]map[string][]group{"hooks": hooks}))
	return strings.TrimSuffix(path, "/hooks/hooks.json")
}
