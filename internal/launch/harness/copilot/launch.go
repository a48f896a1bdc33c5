package copilot

import (
	"maps"
	"slices"
	"strings"

	"shepherd/internal/launch/harness/adapter"
)

var (
	sessionFlags = []string{"--continue", "-r", "--resume", "--session-id"}
	promptFlags  = []string{"-i", "--interactive"}
)

// build writes its list flags as --flag=value: given as two arguments, a list
// would swallow the user's arguments that follow.
func build(b *adapter.Builder) error {
	// Copilot takes one first prompt, so after the user's own, Shepherd's comes as mail.
	var prompt, secondPrompt string
	var err error
	if hasFlag(b.Args, promptFlags...) {
		secondPrompt = b.Prompt
	} else if prompt, err = b.AsArgument(b.Prompt, "prompt.md", b.Limits.Permits(adapter.ReadTool)); err != nil {
		return err
	}
	if prompt != "" && prompt != b.Prompt {
		b.Readable = append(slices.Clip(b.Readable), b.Dir)
	}
	b.ChooseConversation("--resume", "--session-id", sessionFlags)
	addDefault(b, "--model", b.Model)
	if b.Thinking == "off" {
		b.Thinking = "none"
	}
	addDefault(b, "--reasoning-effort", b.Thinking)

	features := b.Setup.Features
	if !usesExtensions(b.Setup) {
		features = append(slices.Clip(features), extensionsFlag)
		b.Env = append(b.Env, addedVariable+"="+extensionsFlag)
	}
	b.Env = append(b.Env, flagsVariable+"="+strings.Join(features, ","))
	b.Add("--plugin-dir", addPlugin(b, prompt != "" || hasFlag(b.Args, promptFlags...), secondPrompt))
	addServer(b)
	if b.Isolated {
		isolate(b)
	}
	if err := addToolFlags(b); err != nil {
		return err
	}
	addFolders(b)
	b.Add(b.Args...)
	b.AddOption("-i", prompt)
	return nil
}

// hasFlag also finds a short flag that is joined to its value.
func hasFlag(args []string, flags ...string) bool {
	found, _ := syntax.Split(args)
	return slices.ContainsFunc(found, func(flag []string) bool { return adapter.HasFlag(flag[:1], flags...) })
}

// addDefault yields to the user's arguments, as Copilot refuses a flag that comes twice.
func addDefault(b *adapter.Builder, flag, value string) {
	if !hasFlag(b.Args, flag) {
		b.AddOption(flag, value)
	}
}

func addServer(b *adapter.Builder) {
	type server struct {
		adapter.MCPServer
		DeferTools string `json:"deferTools"` // else the tools may hide behind a search
	}
	config := map[string]map[string]server{"mcpServers": {adapter.ServerName: {b.Server, "never"}}}
	b.Add("--additional-mcp-config=@" + b.AddFile("mcp.json", adapter.JSON(config)))
	for _, verb := range adapter.ChildVerbs {
		b.Add("--allow-tool=" + adapter.ServerName + "(" + verb + ")")
	}
}

func isolate(b *adapter.Builder) {
	b.Env = append(b.Env, "COPILOT_PLUGIN_DIR_ONLY=true")
	if !hasFlag(b.Args, "--disable-builtin-mcps") {
		b.Add("--disable-builtin-mcps")
	}
	for _, name := range slices.Sorted(maps.Keys(b.Setup.Servers)) {
		if name != adapter.ServerName {
			b.Add("--disable-mcp-server=" + name)
		}
	}
}

func addFolders(b *adapter.Builder) {
	for _, dir := range b.Writable {
		b.Add("--add-dir="+dir, "--allow-tool="+writeRule(dir))
	}
	for _, dir := range b.Readable {
		b.Add("--add-dir="+dir, "--deny-tool="+writeRule(dir))
	}
}

// writeRule is a permission rule for all below dir. Its path is a glob in a list, with no way to escape a character.
func writeRule(dir string) string {
	return "write(" + strings.Map(func(r rune) rune {
		if strings.ContainsRune(`*[]{}(),\`, r) {
			return '?'
		}
		return r
	}, dir) + "/**)"
}
