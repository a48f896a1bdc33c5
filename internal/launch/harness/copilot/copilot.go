// Package copilot describes GitHub Copilot CLI. A plugin that lasts for one launch
// holds an extension, which reports its state and activity and takes its mail, and
// a hook that approves Shepherd's own commands.
package copilot

import (
	"strings"

	"shepherd/internal/launch/harness/adapter"
	"shepherd/pane"
)

// Name names the harness.
const Name = "copilot"

// Harness is its entry in the table.
var Harness = adapter.Harness{
	Name:    Name,
	Aliases: []string{"copilot-cli"},
	Program: "copilot",
	Install: "npm install -g @github/copilot",

	// With --connect the session runs elsewhere, where no plugin of ours is.
	BatchFlags: []string{"-p", "--prompt", "-v", "--acp", "--server", "--headless", "--environment-host", "--connect"},
	Subcommands: []string{
		"app", "completion", "config", "help", "init", "instruction", "login", "lsp", "mcp", "memories", "plugin", "sandbox",
		"sessions", "skill", "update", "version", "workflow",
	},
	Syntax: &syntax,
	SessionVariables: []string{
		"COPILOT_CLI", "COPILOT_AGENT_SESSION_ID", "COPILOT_LOADER_PID", "COPILOT_CLI_BINARY_VERSION", "COPILOT_CLI_RESOLVED_DIST_DIR",
	},

	Home:     home,
	Provider: providerOf,

	TranslateModel: translateModel,
	ReadSetup:      readSetup,
	Build:          build,

	// Extensions start only once the folder is trusted.
	Patterns:      []pane.Pattern{{State: pane.NeedsInput, Screen: true, Regexp: `│ Do you trust[^?]{1,100}\?`}},
	InterruptKeys: []string{"Escape", "Escape"},

	Channel:     adapter.FeedChannel,
	ParseHook:   adapter.ParseEvent,
	ReadEntries: readEntries,
}

var home = adapter.Home{Variable: "COPILOT_HOME", Default: ".copilot"}

// providerOf tells a provider of the user's own from GitHub, whose tokens many shells have for other uses.
func providerOf(environ []string, _ string) (name string, variables []string) {
	if adapter.LookupEnv(environ, "COPILOT_PROVIDER_BASE_URL") != "" {
		return "custom", []string{"COPILOT_PROVIDER_BASE_URL", "COPILOT_PROVIDER_API_KEY*", "COPILOT_PROVIDER_BEARER_TOKEN"}
	}
	return "", []string{"COPILOT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN", "COPILOT_GH_HOST", "GH_HOST"}
}

// translateModel refuses Claude Code's short names: Copilot names each model with its version.
func translateModel(model string) (string, bool) {
	if model = strings.TrimPrefix(model, "anthropic/"); adapter.IsClaudeModel(model) && !strings.HasPrefix(model, "claude-") {
		return "", false
	}
	return strings.TrimPrefix(model, "github-copilot/"), true
}
