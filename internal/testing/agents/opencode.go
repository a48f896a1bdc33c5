package agents

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
)

// OpenCodeConfig is where [Model.Home] puts OpenCode's settings, below the home.
const OpenCodeConfig = ".config/opencode/opencode.json"

const (
	openCodeCatalogue = ".cache/opencode/no-models.json"
	openCodeState     = ".local/state/opencode/kv.json"
	// A tip is random, and can name a command that a test looks for.
	openCodeSteadyScreen = `{"animations_enabled": false, "tips_hidden": true}`
	// openCodePrefix starts OpenCode's names for Shepherd's tools.
	openCodePrefix = "shepherd_"
)

func openCodeEnv(home string) []string {
	return []string{
		"OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_AUTOUPDATE=1",
		"npm_config_offline=true", // else a plugin waits over a minute for the registry
		// These save a third of the processor time that it takes to start.
		"OPENCODE_MODELS_PATH=" + filepath.Join(home, openCodeCatalogue), "BUN_JSC_useDFGJIT=0",
	}
}

func (m *Model) openCodeConfig() string {
	model := object{"reasoning": true, "limit": object{"context": 200000, "output": 64000}, "cost": object{"input": 1, "output": 5}}
	return object{
		"$schema": "https://opencode.ai/config.json", // else it writes that in
		"model":   "scripted/scripted", "enabled_providers": []string{"scripted"},
		"provider": object{"scripted": object{
			"npm": "@ai-sdk/anthropic", "options": object{"baseURL": m.server.URL + "/v1", "apiKey": madeUpKey},
			"models": object{"scripted": model, "other": model},
		}},
	}.String()
}

// hurryOpenCode shortens its five retries, which take over a minute and have no setting.
func hurryOpenCode(w http.ResponseWriter, r *http.Request, f failure) {
	if f.retryAfter == 0 && strings.HasPrefix(r.UserAgent(), "opencode/") {
		w.Header().Set("Retry-After-Ms", "20")
	}
}

// ConfigureOpenCode adds members of a JSON object, such as `"permission": "ask"`, to the settings in a home.
func ConfigureOpenCode(home, members string) error {
	path := filepath.Join(home, OpenCodeConfig)
	old, err := os.ReadFile(path)
	if err != nil || members == "" {
		return err
	}
	return os.WriteFile(path, []byte("{"+members+","+string(old[1:])), 0o600)
}
