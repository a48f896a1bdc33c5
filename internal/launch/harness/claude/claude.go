// Package claude describes Claude Code. A plugin that lasts for one launch holds
// the hooks that report its activity and carry its mail.
package claude

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"shepherd/internal/config/trust"
	"shepherd/internal/launch/harness/adapter"
)

// Name names the harness.
const Name = "claude"

// Harness is its entry in the table.
var Harness = adapter.Harness{
	Name:    Name,
	Aliases: []string{"claude-code"},
	Program: "claude",
	Install: "npm install -g @anthropic-ai/claude-code",

	BatchFlags: []string{"-p", "--print", "-v", "--bg", "--background", "--cloud", "--desktop"},
	Subcommands: []string{
		"accept-program", "agents", "attach", "auth", "auto-mode", "doctor", "gateway", "import", "install", "kill", "logs", "mcp",
		"plugin", "plugins", "purge", "respawn", "rm", "setup-token", "stop", "ultrareview", "update", "upgrade",
	},
	Syntax: &syntax,
	SessionVariables: []string{
		"CLAUDECODE", "CLAUDE_PID", "CLAUDE_EFFORT", "CLAUDE_PROJECT_DIR",
		"CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_CHILD_NOTES_DIR",
		"CLAUDE_CODE_LAUNCHED_BY_SESSION_IDS", "CLAUDE_CODE_MESSAGING_SOCKET", "CLAUDE_CODE_MESSAGING_TOKEN", "CLAUDE_CODE_SESSION_ATTENDED",
		"CLAUDE_CODE_STARTER_READS_FOLDER_SETTINGS", "CLAUDE_CODE_EXECPATH",
	},

	Home:     home,
	Provider: providerOf,

	TranslateModel:  func(model string) (string, bool) { return strings.TrimPrefix(model, "anthropic/"), true },
	DeniesToolParts: true,
	TakesExtras:     true,
	ReadSetup:       readSetup,
	ReadArguments:   readArguments,
	Build:           build,

	Channel:   adapter.HookChannel,
	ParseHook: parseHook,
	HookMail: adapter.HookMail{
		Hooks:        []string{afterToolsHook, stopHook},
		TurnEndHooks: []string{stopHook},
		Capacity:     9500, // of more than 10,000 characters, its model sees only the start
		Reply:        hookReply,
	},
	ReadTranscript: readTranscript,
	ReadEntries:    readEntries,
}

var home = adapter.Home{Variable: "CLAUDE_CONFIG_DIR", Default: ".claude"}

// clouds has the variable that turns each on, and those that then choose the account. Many shells have these for other uses.
var clouds = []struct {
	name      string
	variables []string
}{
	{"CLAUDE_CODE_USE_BEDROCK", []string{"AWS_PROFILE", "AWS_REGION", "AWS_ACCESS_KEY_ID", "AWS_BEARER_TOKEN_BEDROCK", "ANTHROPIC_BEDROCK_BASE_URL"}},
	{"CLAUDE_CODE_USE_VERTEX", []string{"ANTHROPIC_VERTEX_*", "CLOUD_ML_REGION", "GOOGLE_APPLICATION_CREDENTIALS"}},
	{"CLAUDE_CODE_USE_FOUNDRY", []string{"ANTHROPIC_FOUNDRY_*"}},
}

func providerOf(environ []string, _ string) (name string, variables []string) {
	for _, cloud := range clouds {
		if slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(adapter.LookupEnv(environ, cloud.name))) {
			return cloud.name, cloud.variables
		}
	}
	return "", []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL", "CLAUDE_CODE_OAUTH_TOKEN"}
}

func readSetup(environ []string, cwd string) (adapter.Setup, error) {
	home := home.In(environ)
	paths := slices.Concat([]string{filepath.Join(home, "settings.json")},
		adapter.PathsUpwards(cwd, ".claude/settings.json"), adapter.PathsUpwards(cwd, ".claude/settings.local.json"))
	found := adapter.ReadJSON[userSettings](paths...)
	return adapter.Setup{
		Home: home, Plugins: slices.Sorted(maps.Keys(found.EnabledPlugins)),
		NoHooks: found.DisableAllHooks || adapter.LookupEnv(environ, "CLAUDE_CODE_SIMPLE")+adapter.LookupEnv(environ, "CLAUDE_CODE_SAFE_MODE") != "",
	}, nil
}

type userSettings struct {
	EnabledPlugins  map[string]json.RawMessage
	DisableAllHooks bool
}

// takeAppended removes what the user adds to the system prompt, as Claude Code keeps only the last such flag.
func takeAppended(args []string) (texts, paths, rest []string) {
	texts, rest = syntax.Take(args, func(name, _ string) bool { return name == "--append-system-prompt" })
	paths, rest = syntax.Take(rest, func(name, _ string) bool { return name == "--append-system-prompt-file" })
	return texts, paths, rest
}

func readArguments(setup *adapter.Setup, args []string, cwd string) error {
	within := func(path string) string {
		if filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(cwd, path)
	}
	texts, paths, _ := takeAppended(args)
	for _, path := range paths {
		text, err := trust.ReadText(within(path))
		if err != nil {
			return fmt.Errorf("--append-system-prompt-file: %w", err)
		}
		texts = append(texts, string(text))
	}
	setup.Instructions = strings.Join(texts, "\n\n")
	if value := syntax.Value(args, "--settings"); value != "" {
		given := adapter.ReadJSON[userSettings](within(value))
		_ = json.Unmarshal([]byte(value), &given) // it is a path or the text itself
		setup.NoHooks = setup.NoHooks || given.DisableAllHooks
	}
	return nil
}
