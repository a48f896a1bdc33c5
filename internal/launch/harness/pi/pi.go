// Package pi describes the pi coding agent. An extension that lasts for one
// launch reports its activity and takes its mail.
package pi

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"shepherd/internal/launch/harness/adapter"
)

// Name names the harness.
const Name = "pi"

// Harness is its entry in the table.
var Harness = adapter.Harness{
	Name:    Name,
	Program: "pi",
	Install: "npm install -g @earendil-works/pi-coding-agent",

	BatchFlags:       []string{"-p", "--print", "-v", "--mode", "--export", "--list-models"},
	Subcommands:      []string{"install", "remove", "uninstall", "update", "list", "config", "auth", "mcp"},
	Syntax:           &syntax,
	SessionVariables: []string{"PI_CODING_AGENT", "PI_SESSION_ID", "PI_SESSION_FILE", "PI_PROVIDER", "PI_MODEL", "PI_REASONING_LEVEL"},

	Home:     home,
	Provider: providerOf,

	Offers:    offers,
	ReadSetup: readSetup,
	Build:     build,
	Channel:   adapter.FeedChannel,
	ParseHook: adapter.ParseEvent,

	ReadEntries: readEntries,
}

var home = adapter.Home{Variable: "PI_CODING_AGENT_DIR", Default: ".pi/agent", Others: []string{"PI_CODING_AGENT_SESSION_DIR"}}

var sessionFlags = []string{"-c", "--continue", "-r", "--resume", "--session", "--session-id", "--fork", "--no-session"}

//go:embed pi.js
var extension string

func readSetup(environ []string, cwd string) (adapter.Setup, error) {
	home := home.In(environ)
	type settings struct{ MCPServers map[string]json.RawMessage }
	servers := map[string]adapter.UserServer{}
	for name := range adapter.ReadJSON[settings](filepath.Join(home, "mcp.json"), filepath.Join(cwd, ".pi", "mcp.json")).MCPServers {
		servers[name] = adapter.UserServer{}
	}
	providers, models := readProviders(environ, home)
	return adapter.Setup{Home: home, Servers: servers, Providers: providers, Models: models}, nil
}

func build(b *adapter.Builder) error {
	if err := cmp.Or(
		b.Refuse(b.Limits.OnlyAllowed, "tools", "-t", "--tools"),
		b.Refuse(len(b.Limits.Denied) > 0 || b.Isolated, "disallowed tools", "-xt", "--exclude-tools"),
		b.Refuse(b.SystemPrompt != "", "prompt", "--system-prompt"),
	); err != nil {
		return err
	}
	if b.Resume != "" && b.Transcript != "" {
		b.Conversation = b.Resume
		b.Add("--session", b.Transcript) // by its id, pi finds only those in its own folder
	} else {
		b.ChooseConversation("--session", "--session-id", sessionFlags)
	}
	b.AddOption("--model", b.Model)
	b.AddOption("--thinking", b.Thinking)
	if b.SystemPrompt != "" {
		b.Add("--system-prompt", b.AddFile("system.md", b.SystemPrompt))
	}
	if b.Isolated {
		b.Add("--no-extensions", "--no-skills", "--no-prompt-templates", "--extension", "builtin:mcp")
		for _, name := range slices.Sorted(maps.Keys(b.Setup.Servers)) {
			if name != adapter.ServerName {
				b.Limits.Denied = append(b.Limits.Denied, adapter.Tool(adapter.MCPPrefix+name))
			}
		}
	}
	// The extension adds the instructions: the flag for that would displace the
	// user's APPEND_SYSTEM.md.
	settings := struct {
		Exe          string `json:"exe"`
		Instructions string `json:"instructions"`
		Prompted     bool   `json:"prompted"`
	}{b.Exe, b.Instructions, b.Prompt != ""}
	b.AddLink(".")
	b.Add("--extension", b.AddFile("shepherd.js", "const settings = "+adapter.JSON(settings)+";\n"+extension))
	if b.Limits.OnlyAllowed {
		b.Add("--tools", toolList(append(b.Limits.Allowed, adapter.OwnToolPrefix+"*")))
	}
	b.AddOption("--exclude-tools", toolList(b.Limits.Denied))

	prompt := b.Prompt
	if !adapter.FitsArgument(prompt) {
		prompt = "@" + b.AddFile("prompt.md", prompt) // pi puts the whole file in the message
	}
	b.Finish(prompt)
	return nil
}

func toolList(tools []adapter.Tool) string {
	var names []string
	for _, t := range tools {
		name := string(t)
		switch t {
		case adapter.ReadTool, adapter.ShellTool, adapter.EditTool, adapter.WriteTool, adapter.GrepTool, adapter.ListTool:
			name = strings.ToLower(name)
		case adapter.GlobTool:
			name = "find"
		case adapter.SearchTool: // extensions bring these three, under either spelling
			name += ",web_search"
		case adapter.FetchTool:
			name += ",web_fetch"
		case adapter.AgentTool:
			name += ",subagent"
		default:
			if server, member, ok := t.MCP(); ok {
				name = strings.ReplaceAll(adapter.MCPPrefix+server+"__"+member, "-", "_")
			}
		}
		names = append(names, name)
	}
	return strings.Join(names, ",")
}
