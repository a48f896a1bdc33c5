package harness

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

const (
	codexBatchFlags  = "-V --cloud --remote"
	codexSubcommands = `agents exec e review login logout mcp mcp-server plugin app app-server remote-control completion
		update doctor sandbox debug apply cloud queue archive delete unarchive migrate-rollouts migrate-nfs-db exec-server features help`
	// codexOwnServer lets the model start threads of its own.
	codexOwnServer = "codex_tui"
)

// codex uses no hooks, which would raise a review dialog, and not notify, which
// would displace the user's. Watch follows its transcript instead.
func (p *plan) codex() error {
	if err := p.checkLimits(false); err != nil {
		return err
	}
	// The shared server would run its tools under another process's identity.
	if !hasFlag(p.Args, "--no-daemon") {
		p.add("--no-daemon")
	}
	if !hasFlag(p.Args, "-m --model") {
		p.option("--model", p.Model)
	}
	switch p.Thinking {
	case "":
	case "off":
		p.set("model_reasoning_effort", quote("none"))
	default:
		p.set("model_reasoning_effort", quote(p.Thinking))
	}
	if p.Path != "" {
		p.set("shell_environment_policy.set.PATH", quote(p.Path)) // its login shell resets PATH
	}
	server := p.server()
	for _, key := range slices.Sorted(maps.Keys(server.Env)) {
		p.set("shell_environment_policy.set."+key, quote(server.Env[key]))
	}
	if err := p.codexTools(); err != nil {
		return err
	}
	if err := p.codexServers(server); err != nil {
		return err
	}

	p.Conversation = p.Resume
	p.Trail = &Trail{
		Folder: filepath.Join(p.Setup.Home, "sessions"), Since: p.Setup.At, Conversation: p.Resume,
		Mark: fmt.Sprintf("<!-- shepherd %.8x -->", sha256.Sum256([]byte(p.Dir))),
	}
	if p.replacesPrompt() {
		p.set("model_instructions_file", quote(p.file("system.md", p.SystemPrompt)))
	}
	canRead := !p.limits.denies(shellTool)
	instructions := strings.TrimSpace(p.instructions() + "\n\n" + p.Setup.Instructions)
	if len(quote(instructions)) > argumentLimit {
		instructions = p.briefing() + "\nBefore anything else, read the rest of your instructions in " + p.file("instructions.md", instructions)
		if !canRead {
			return p.unenforceable("take instructions this long without its shell to read them", "shorten them, or allow Bash")
		}
	}
	p.set("developer_instructions", quote(p.Trail.Mark+"\n"+instructions))

	prompt, err := p.asArgument(p.Prompt, "prompt.md", canRead)
	if p.Resume != "" {
		p.add("resume", p.Resume)
	}
	p.finish(prompt)
	return err
}

// set overrides one of Codex's settings for this launch. The value is TOML.
func (p *plan) set(key, value string) { p.add("-c", key+"="+value) }

// codexTools maps tools onto what Codex has: it reads and searches through its
// shell, one tool both writes and edits, and its sandbox makes it read-only.
func (p *plan) codexTools() error {
	l := p.limits
	reading := []tool{readTool, grepTool, globTool, listTool}
	shell := !l.denies(shellTool) && (l.permits(shellTool) || slices.ContainsFunc(reading, l.permits))
	switch {
	case shell && slices.ContainsFunc(reading, l.denies):
		return p.unenforceable("deny reading or searching, which it does through its shell", "deny Bash too, or use another harness")
	case l.canWrite() && (l.denies(editTool) || l.denies(writeTool)):
		return p.unenforceable("deny one of Edit and Write, which are one tool", "deny both, or use another harness")
	case l.canWrite() && shell && !l.permits(shellTool):
		return p.unenforceable("let a role read and write without Bash, for it reads through its shell", "allow Bash, or use another harness")
	case !l.canWrite() && hasFlag(p.Args, "-s --sandbox -a --ask-for-approval --approve-for-me --add-dir --yolo --dangerously-bypass-approvals-and-sandbox"):
		return p.unenforceable("keep a role read-only with another sandbox or approval flag", "drop the flag, or allow Edit")
	}
	if !shell {
		p.set("features.shell_tool", "false")
	}
	if !l.permits(readTool) {
		p.set("features.view_image", "false")
	}
	if l.denies(fetchTool) || !l.permits(searchTool) {
		p.set("web_search", quote("disabled"))
	}
	if !l.permits(agentTool) {
		p.set("agents.enabled", "false")
	}
	if l.closed || p.Isolated {
		p.set("features.apps", "false")
		p.set("features.plugins", "false")
	}
	if p.Isolated {
		p.set("skills.include_instructions", "false")
	}

	writable := append([]string{p.Outbox}, p.Writable...)
	if l.canWrite() {
		// --add-dir would end Codex at once in a folder that is not trusted yet.
		p.set("sandbox_workspace_write.writable_roots", quoteList(slices.Concat(p.Setup.WritableRoots, writable)))
		return nil
	}
	access := table{":root": quote("read")}
	for _, dir := range writable {
		access[dir] = quote("write")
	}
	p.set("permissions.shepherd.filesystem", access.String())
	p.set("default_permissions", quote("shepherd"))
	if !p.Lead { // whose tools need a person's approval
		p.set("approval_policy", quote("never"))
	}
	return nil
}

// codexServers adds Shepherd's MCP server and limits the user's.
func (p *plan) codexServers(own mcpServer) error {
	env, approved := table{}, table{}
	for key, value := range own.Env {
		env[key] = quote(value)
	}
	for verb := range strings.FieldsSeq(childVerbs) {
		approved[verb] = table{"approval_mode": quote("approve")}.String()
	}
	shepherd := table{"command": quote(own.Command), "args": quoteList(own.Args), "env": env.String(), "tools": approved.String(), "enabled": "true"}
	if p.Lead {
		// A server gets only the variables named, and a lead's children start with its server's.
		shepherd["env_vars"] = quoteList(p.Setup.Variables)
	}
	servers := table{serverName: shepherd.String()}
	if !p.limits.permits(agentTool) {
		servers[codexOwnServer] = switchedOff(UserServer{}).String()
	}
	for name, server := range p.Setup.Servers {
		allowed, denied := members(p.limits.allowed, name), members(p.limits.denied, name)
		switch {
		case name == serverName:
		case p.Isolated || slices.Contains(denied, "*") || p.limits.closed && allowed == nil:
			servers[name] = switchedOff(server).String()
		case slices.ContainsFunc(slices.Concat(allowed, denied), isPattern):
			return p.unenforceable("match the tools of "+name+" by a pattern", "name each tool")
		case denied != nil || allowed != nil && !slices.Contains(allowed, "*"):
			limited := table{"disabled_tools": quoteList(slices.Concat(server.Disabled, denied))}
			if allowed != nil && !slices.Contains(allowed, "*") {
				limited["enabled_tools"] = quoteList(allowed)
			}
			servers[name] = limited.String()
		}
	}
	p.set("mcp_servers", servers.String())
	return nil
}

func isPattern(member string) bool { return member != "*" && strings.Contains(member, "*") }

// members lists the tools of one MCP server that are among tools.
func members(tools []tool, server string) (names []string) {
	for _, t := range tools {
		of, member, ok := t.mcp()
		if ok && (of == "*" || strings.ReplaceAll(of, "-", "_") == strings.ReplaceAll(server, "-", "_")) {
			names = append(names, member)
		}
	}
	return names
}

// switchedOff is a whole entry, for Codex refuses a partial one when it has not
// loaded the file that holds the rest.
func switchedOff(server UserServer) table {
	if server.Remote {
		return table{"enabled": "false", "url": quote("http://disabled.invalid")}
	}
	return table{"enabled": "false", "command": quote("false")}
}

// A table maps keys to TOML values.
type table map[string]string

func (t table) String() string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(t)) {
		pairs = append(pairs, quote(key)+"="+t[key])
	}
	return "{" + strings.Join(pairs, ",") + "}"
}

// quote makes a TOML string: a JSON string, but that DEL needs an escape too.
func quote(text string) string { return strings.ReplaceAll(encode(text), "\x7f", `\u007f`) }

func quoteList(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = quote(text)
	}
	return "[" + strings.Join(quoted, ",") + "]"
}
