// Package codex describes Codex. Shepherd uses no hooks, which would raise a review
// dialog, and not notify, which would displace the user's. It follows the transcript.
package codex

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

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
	Build:          build,
	Channel:        adapter.NoChannel,
	ReadTranscript: readTranscript,
	ReadEntries:    readEntries,
	Watch:          watchTranscripts,
}

var home = adapter.Home{Variable: "CODEX_HOME", Default: ".codex", Others: []string{"CODEX_SQLITE_HOME"}}

// translateModel refuses Anthropic's models, whose names Codex would send as they are.
func translateModel(model string) (string, bool) {
	name := strings.TrimSuffix(strings.ToLower(model), "[1m]")
	if slices.Contains([]string{"sonnet", "opus", "haiku", "opusplan"}, name) ||
		strings.HasPrefix(name, "claude-") || strings.HasPrefix(name, "anthropic/") {
		return "", false
	}
	return model, true
}

func readSetup(environ []string, cwd string) (adapter.Setup, error) {
	setup := adapter.Setup{Servers: map[string]adapter.UserServer{}}
	setup.Home = home.In(environ)
	if !filepath.IsAbs(setup.Home) {
		setup.Home = filepath.Join(cwd, setup.Home)
	}
	for _, entry := range environ {
		key, _, _ := strings.Cut(entry, "=")
		setup.Variables = append(setup.Variables, key)
	}
	own := filepath.Join(setup.Home, "config.toml")
	for i, path := range slices.Concat([]string{own, "/etc/codex/config.toml"}, adapter.PathsUpwards(cwd, ".codex/config.toml")) {
		var config struct {
			Instructions string `toml:"developer_instructions"`
			Sandbox      struct {
				Roots []string `toml:"writable_roots"`
			} `toml:"sandbox_workspace_write"`
			Servers map[string]struct {
				URL      string   `toml:"url"`
				Disabled []string `toml:"disabled_tools"`
			} `toml:"mcp_servers"`
		}
		data, err := os.ReadFile(path)
		if err == nil {
			err = toml.Unmarshal(data, &config)
		}
		// A project may be untrusted: its file can only add to what is switched off.
		if i == 0 {
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return adapter.Setup{}, fmt.Errorf("cannot read Codex's settings in %s: %w", path, err)
			}
			setup.Instructions, setup.WritableRoots = config.Instructions, config.Sandbox.Roots
		}
		for name, server := range config.Servers {
			known := setup.Servers[name]
			setup.Servers[name] = adapter.UserServer{Remote: known.Remote || server.URL != "", Disabled: append(known.Disabled, server.Disabled...)}
		}
	}
	return setup, nil
}
