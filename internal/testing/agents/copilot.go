package agents

import (
	"net/http"
	"os"
	"path/filepath"
)

const (
	// copilotPrefix starts the names of Shepherd's MCP tools in Copilot CLI.
	copilotPrefix = "shepherd-"
	copilotHeader = "X-Scripted-Copilot"
)

func (m *Model) copilotEnv() []string {
	return []string{
		"COPILOT_OFFLINE=true", "COPILOT_MODEL=scripted", "COPILOT_PROVIDER_TYPE=anthropic",
		"COPILOT_PROVIDER_BASE_URL=" + m.server.URL, "COPILOT_PROVIDER_API_KEY=" + madeUpKey,
		"COPILOT_PROVIDER_HEADERS=" + copilotHeader + ": 1",
		// It would unpack 235 MB into each home. Beside the pinned agents, it does so once.
		"COPILOT_PKG_CACHE_HOME=" + filepath.Join(filepath.Dir(filepath.SplitList(os.Getenv(agentsPath))[0]), ".copilot"),
	}
}

func copilotState(trusted []string) string {
	return object{"trustedFolders": append([]string{}, trusted...), "appTipShown": true}.String()
}

// hurryCopilot shortens its five retries, which no setting does. Those of a rate limit would take a minute.
func hurryCopilot(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get(copilotHeader) != "" {
		w.Header().Set("Retry-After", "1")
	}
}
