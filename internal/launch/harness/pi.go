package harness

import (
	_ "embed"
	"maps"
	"slices"
	"strings"
)

const (
	piBatchFlags   = "-p --print -v --mode --export --list-models"
	piSubcommands  = "install remove uninstall update list config auth mcp"
	piSessionFlags = "-c --continue -r --resume --session --session-id --fork --no-session"
)

//go:embed pi.js
var piExtension string

func (p *plan) pi() error {
	if err := p.checkLimits(false); err != nil {
		return err
	}
	switch {
	case p.Resume != "":
		p.Conversation = p.Resume
		p.add("--session", p.Resume)
	case !hasFlag(p.Args, piSessionFlags):
		p.Conversation = p.NewConversation
		p.option("--session-id", p.NewConversation)
	}
	p.option("--model", p.Model)
	p.option("--thinking", p.Thinking)
	if p.replacesPrompt() {
		p.add("--system-prompt", p.file("system.md", p.SystemPrompt))
	}
	if p.Isolated {
		p.add("--no-extensions", "--no-skills", "--no-prompt-templates", "--extension", "builtin:mcp")
		for _, name := range slices.Sorted(maps.Keys(p.Setup.Servers)) {
			if name != serverName {
				p.limits.denied = append(p.limits.denied, tool(mcpPrefix+name))
			}
		}
	}
	// The extension adds the instructions: the flag for that would displace the
	// user's APPEND_SYSTEM.md.
	settings := struct {
		Exe          string `json:"exe"`
		Instructions string `json:"instructions"`
		Prompted     bool   `json:"prompted"`
	}{p.Exe, p.instructions(), p.Prompt != ""}
	p.add("--extension", p.file("shepherd.js", "const settings = "+encode(settings)+";\n"+piExtension))
	if p.limits.closed {
		p.add("--tools", piTools(append(p.limits.allowed, ownTools+"*")))
	}
	p.option("--exclude-tools", piTools(p.limits.denied))

	prompt := p.Prompt
	if !fitsArgument(prompt) {
		prompt = "@" + p.file("prompt.md", prompt) // pi puts the whole file in the message
	}
	p.finish(prompt)
	return nil
}

func piTools(tools []tool) string {
	var names []string
	for _, t := range tools {
		name := string(t)
		switch t {
		case readTool, shellTool, editTool, writeTool, grepTool, listTool:
			name = strings.ToLower(name)
		case globTool:
			name = "find"
		case searchTool: // extensions bring these three, under either spelling
			name += ",web_search"
		case fetchTool:
			name += ",web_fetch"
		case agentTool:
			name += ",subagent"
		default:
			if server, member, ok := t.mcp(); ok {
				name = strings.ReplaceAll(mcpPrefix+server+"__"+member, "-", "_")
			}
		}
		names = append(names, name)
	}
	return strings.Join(names, ",")
}
