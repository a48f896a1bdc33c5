package codex

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"shepherd/internal/launch/harness/adapter"
)

// threadServer is Codex's own MCP server, which lets the model start threads.
const threadServer = "codex_tui"

var sandboxFlags = []string{"-s", "--sandbox", "-a", "--ask-for-approval", "--approve-for-me", "--add-dir", "--yolo", "--dangerously-bypass-approvals-and-sandbox"}

func build(b *adapter.Builder) error {
	_, b.Args = takeSettings(syntax.Spaced(b.Args), instructionsKey, rootsKey) // Setup has them
	// The shared server would run its tools under another process's identity.
	if !adapter.HasFlag(b.Args, "--no-daemon") {
		b.Add("--no-daemon")
	}
	if !adapter.HasFlag(b.Args, "-m", "--model") {
		b.AddOption("--model", b.Model)
	}
	switch b.Thinking {
	case "":
	case "off":
		set(b, "model_reasoning_effort", quote("none"))
	default:
		set(b, "model_reasoning_effort", quote(b.Thinking))
	}
	if b.Path != "" {
		set(b, "shell_environment_policy.set.PATH", quote(b.Path)) // its login shell resets PATH
	}
	for _, key := range slices.Sorted(maps.Keys(b.Server.Env)) {
		set(b, "shell_environment_policy.set."+key, quote(b.Server.Env[key]))
	}
	if err := limitTools(b); err != nil {
		return err
	}
	if err := addServers(b); err != nil {
		return err
	}

	b.Conversation = b.Resume
	b.Trail = &adapter.Trail{
		Folder: filepath.Join(b.Setup.Home, "sessions"), Since: b.Setup.At, Conversation: b.Resume,
		Mark: fmt.Sprintf("<!-- shepherd %.8x -->", sha256.Sum256([]byte(b.Dir))),
	}
	if reopened := reopening(b.Args); reopened != nil {
		if b.Trail.Outbox = b.Outbox; b.Again {
			b.Args = reopened // its conversation was not found, so it may have had the prompt
		}
	}
	if b.SystemPrompt != "" {
		set(b, "model_instructions_file", quote(b.AddFile("system.md", b.SystemPrompt)))
	}
	canRead := !b.Limits.Denies(adapter.ShellTool)
	instructions := strings.TrimSpace(b.Instructions + "\n\n" + b.Setup.Instructions)
	if len(quote(instructions)) > adapter.ArgumentLimit {
		instructions = b.Briefing + "\nBefore anything else, read the rest of your instructions in " + b.AddFile("instructions.md", instructions)
		if !canRead {
			return b.Cannot("take instructions this long without its shell to read them", "shorten them, or allow Bash")
		}
	}
	set(b, instructionsKey, quote(b.Trail.Mark+"\n"+instructions))

	if err := checkOverrides(b); err != nil {
		return err
	}

	prompt, err := b.AsArgument(b.Prompt, "prompt.md", canRead)
	if b.Resume != "" {
		b.Add("resume", b.Resume)
	}
	b.Finish(prompt)
	return err
}

// checkOverrides refuses a -c of the user's that would undo one which holds the role back.
func checkOverrides(b *adapter.Builder) error {
	var guards []string
	if !b.Limits.CanWrite() {
		guards = append(guards, "sandbox_mode")
	}
	for _, word := range b.Command {
		key, value, _ := strings.Cut(word, "=")
		if value == "false" || slices.Contains([]string{"web_search", "default_permissions", "approval_policy", "model_instructions_file"}, key) {
			guards = append(guards, key)
		}
	}
	if clashes, _ := takeSettings(b.Args, guards...); clashes != nil {
		return b.Cannot("keep this role when it is given -c "+adapter.Clip(clashes[0], 80), "drop one of the two")
	}
	if features, _ := syntax.Take(b.Args, func(flag, feature string) bool {
		return flag == "--enable" && slices.Contains(guards, "features."+feature)
	}); features != nil {
		return b.Cannot("keep this role when it is given --enable "+features[0], "drop one of the two")
	}
	return b.Refuse(slices.Contains(guards, "web_search"), "tools", "--search")
}

// set overrides one of Codex's settings for this launch. The value is TOML.
func set(b *adapter.Builder, key, value string) { b.Add("-c", key+"="+value) }

// limitTools maps tools onto what Codex has: it reads and searches through its
// shell, one tool both writes and edits, and its sandbox makes it read-only.
func limitTools(b *adapter.Builder) error {
	l := b.Limits
	reading := []adapter.Tool{adapter.ReadTool, adapter.GrepTool, adapter.GlobTool, adapter.ListTool}
	shell := !l.Denies(adapter.ShellTool) && (l.Permits(adapter.ShellTool) || slices.ContainsFunc(reading, l.Permits))
	switch {
	case shell && slices.ContainsFunc(reading, l.Denies):
		return b.Cannot("deny reading or searching, which it does through its shell", "deny Bash too, or use another harness")
	case l.CanWrite() && (l.Denies(adapter.EditTool) || l.Denies(adapter.WriteTool)):
		return b.Cannot("deny one of Edit and Write, which are one tool", "deny both, or use another harness")
	case l.CanWrite() && shell && !l.Permits(adapter.ShellTool):
		return b.Cannot("let a role read and write without Bash, for it reads through its shell", "allow Bash, or use another harness")
	case !l.CanWrite() && adapter.HasFlag(b.Args, sandboxFlags...):
		return b.Cannot("keep a role read-only with another sandbox or approval flag", "drop the flag, or allow Edit")
	}
	if !shell {
		set(b, "features.shell_tool", "false")
	}
	if !l.Permits(adapter.ReadTool) {
		set(b, "features.view_image", "false")
	}
	if l.Denies(adapter.FetchTool) || !l.Permits(adapter.SearchTool) {
		set(b, "web_search", quote("disabled"))
	}
	if !l.Permits(adapter.AgentTool) {
		set(b, "agents.enabled", "false")
	}
	if l.OnlyAllowed || b.Isolated {
		set(b, "features.apps", "false")
		set(b, "features.plugins", "false")
	}
	if b.Isolated {
		set(b, "skills.include_instructions", "false")
	}

	writable := append([]string{b.Outbox}, b.Writable...)
	if l.CanWrite() {
		// --add-dir would end Codex at once in a folder that is not trusted yet.
		set(b, rootsKey, quoteList(slices.Concat(b.Setup.WritableRoots, writable)))
		return nil
	}
	access := tomlTable{":root": quote("read")}
	for _, dir := range writable {
		access[dir] = quote("write")
	}
	set(b, "permissions.shepherd.filesystem", access.String())
	set(b, "default_permissions", quote("shepherd"))
	if !b.Lead { // whose tools need a person's approval
		set(b, "approval_policy", quote("never"))
	}
	return nil
}

// addServers adds Shepherd's MCP server and limits the user's.
func addServers(b *adapter.Builder) error {
	own, env, approved := b.Server, tomlTable{}, tomlTable{}
	for key, value := range own.Env {
		env[key] = quote(value)
	}
	for _, verb := range adapter.ChildVerbs {
		approved[verb] = tomlTable{"approval_mode": quote("approve")}.String()
	}
	shepherd := tomlTable{"command": quote(own.Command), "args": quoteList(own.Args), "env": env.String(), "tools": approved.String(), "enabled": "true"}
	if b.Lead {
		// A server gets only the variables named, and a lead's children start with its server's.
		shepherd["env_vars"] = quoteList(b.Setup.Variables)
	}
	servers := tomlTable{adapter.ServerName: shepherd.String()}
	if !b.Limits.Permits(adapter.AgentTool) {
		servers[threadServer] = switchedOff(adapter.UserServer{}).String()
	}
	for name, server := range b.Setup.Servers {
		allowed, denied := members(b.Limits.Allowed, name), members(b.Limits.Denied, name)
		switch {
		case name == adapter.ServerName:
		case b.Isolated || slices.Contains(denied, "*") || b.Limits.OnlyAllowed && allowed == nil:
			servers[name] = switchedOff(server).String()
		case slices.ContainsFunc(slices.Concat(allowed, denied), isPattern):
			return b.Cannot("match the tools of "+name+" by a pattern", "name each tool")
		case denied != nil || allowed != nil && !slices.Contains(allowed, "*"):
			limited := tomlTable{"disabled_tools": quoteList(slices.Concat(server.Disabled, denied))}
			if allowed != nil && !slices.Contains(allowed, "*") {
				limited["enabled_tools"] = quoteList(allowed)
			}
			servers[name] = limited.String()
		}
	}
	set(b, "mcp_servers", servers.String())
	return nil
}

func isPattern(member string) bool { return member != "*" && strings.Contains(member, "*") }

// members lists the tools of one MCP server that are among tools.
func members(tools []adapter.Tool, server string) (names []string) {
	for _, t := range tools {
		of, member, ok := t.MCP()
		if ok && (of == "*" || strings.ReplaceAll(of, "-", "_") == strings.ReplaceAll(server, "-", "_")) {
			names = append(names, member)
		}
	}
	return names
}

// switchedOff is a whole entry, for Codex refuses a partial one when it has not
// loaded the file that holds the rest.
func switchedOff(server adapter.UserServer) tomlTable {
	if server.Remote {
		return tomlTable{"enabled": "false", "url": quote("http://disabled.invalid")}
	}
	return tomlTable{"enabled": "false", "command": quote("false")}
}

// A tomlTable maps keys to TOML values.
type tomlTable map[string]string

func (t tomlTable) String() string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(t)) {
		pairs = append(pairs, quote(key)+"="+t[key])
	}
	return "{" + strings.Join(pairs, ",") + "}"
}

// quote makes a TOML string: a JSON string, but that DEL needs an escape too.
func quote(text string) string { return strings.ReplaceAll(adapter.JSON(text), "\x7f", `\u007f`) }

func quoteList(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = quote(text)
	}
	return "[" + strings.Join(quoted, ",") + "]"
}
