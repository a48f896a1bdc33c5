// Package codex describes Codex. Shepherd uses no hooks, which would raise a review
// dialog, and not notify, which would displace the user's. It follows the transcript.
package codex

import (
	"shepherd/internal/launch/harness/adapter"
)

// Name names the harness.
const Name = "codex"

// Harness is its entry in the table.
var Harness = adapter.Harness{
	Name:    Name,
	Program: "codex",
	Install: "npm install -g @openai/codex",

	BatchFlags: []string{"-V", "--cloud", "--remote"},
	Subcommands: []string{
		"agents", "exec", "e", "review", "login", "logout", "mcp", "mcp-server", "plugin", "app",
		"app-server", "remote-control", "completion", "update", "doctor", "sandbox", "debug", "apply", "cloud", "queue",
		"archive", "delete", "unarchive", "migrate-rollouts", "migrate-nfs-db", "exec-server", "features", "help",
	},
	Syntax:           &syntax,
	SessionVariables: []string{"CODEX_THREAD_ID", "CODEX_SESSION_ID", "CODEX_TOOL_CALL_ID", "CODEX_PERMISSION_PROFILE", "CODEX_CI"},

	Home:             home,
	AccountVariables: []string{"CODEX_API_KEY", "CODEX_ACCESS_TOKEN", "OPENAI_API_KEY", "OPENAI_BASE_URL", "OPENAI_ORGANIZATION", "OPENAI_PROJECT"},

	TranslateModel: translateModel,
	ReadSetup:      readSetup,
	ReadArguments:  readArguments,
	Build:          build,
	Channel:        adapter.NoChannel,
	ReadTranscript: readTranscript,
	ReadEntries:    readEntries,
	Watch:          watchTranscripts,
}

var home = adapter.Home{Variable: "CODEX_HOME", Default: ".codex", Others: []string{"CODEX_SQLITE_HOME"}}

// translateModel refuses Anthropic's models, whose names Codex would send as they are.
func translateModel(model string) (string, bool) {
	if adapter.IsClaudeModel(model) {
		return "", false
	}
	return model, true
}
