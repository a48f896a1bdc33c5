package agents

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
)

const (
	// agentsPath is the variable in which scripts/test-agents names the folders
	// that hold Node and the pinned agents.
	agentsPath = "SHEPHERD_TEST_AGENTS_PATH"
	madeUpKey  = "made-up-key-for-a-scripted-model"
)

// Home sets up every agent in the folder home, to talk to m and to trust
// the given folders. It returns their whole environment; add nothing of the
// caller's own.
//
// Keep home out of /tmp: Codex refuses to put its helpers there, and its sandbox
// may write there, which would hide a missing permission. Under
// scripts/test-agents, temporary folders are elsewhere.
func (m *Model) Home(home string, trusted ...string) (env []string, err error) {
	if err := checkIsolation(); err != nil {
		return nil, err
	}
	for name, content := range map[string]string{
		".pi/agent/models.json":   m.piModels(),
		".pi/agent/settings.json": piSettings(),
		".claude.json":            claudeState(trusted),
		".claude/settings.json":   object{"permissions": object{"defaultMode": "default"}}.String(),
		".codex/config.toml":      m.codexConfig(trusted),

		".gemini/settings.json":          geminiSettings(),
		".gemini/trustedFolders.json":    geminiTrust(trusted),
		".gemini/policies/shepherd.toml": geminiPolicy,

		OpenCodeConfig: m.openCodeConfig(), openCodeCatalogue: "{}", openCodeState: openCodeSteadyScreen,
		".copilot/config.json": copilotState(trusted),
	} {
		path := filepath.Join(home, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			return nil, err
		}
	}
	return slices.Concat([]string{
		"HOME=" + home, "PATH=" + os.Getenv(agentsPath) + ":/usr/bin:/bin", "LANG=C.UTF-8", "SHELL=/bin/bash",
		"PI_OFFLINE=1", "PI_TELEMETRY=0",
		"ANTHROPIC_BASE_URL=" + m.server.URL, "ANTHROPIC_API_KEY=" + madeUpKey, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"CLAUDE_CODE_MAX_RETRIES=1",
		"GOOGLE_GEMINI_BASE_URL=" + m.server.URL, "GEMINI_API_KEY=" + madeUpKey,
		"SCRIPTED_API_KEY=" + madeUpKey,
	}, openCodeEnv(home), m.copilotEnv()), nil
}

// checkIsolation keeps the agents from running where they could reach anything
// but the test's own server.
func checkIsolation() error {
	if os.Getenv(agentsPath) == "" {
		return errors.New("the pinned agents are not set up; run this test with scripts/test-agents")
	}
	links, err := net.Interfaces()
	for _, link := range links {
		if link.Flags&net.FlagUp != 0 && link.Flags&net.FlagLoopback == 0 {
			return fmt.Errorf("network interface %s is up, and agents may have loopback alone; run this test with scripts/test-agents", link.Name)
		}
	}
	return err
}

func piSettings() string {
	return object{
		"defaultProvider": "scripted", "defaultModel": "scripted",
		"retry": object{"maxRetries": 1, "baseDelayMs": 50},
	}.String()
}

func (m *Model) piModels() string {
	var models []object
	price := object{"input": 1, "output": 5, "cacheRead": 0, "cacheWrite": 0}
	for _, id := range []string{"scripted", "other"} {
		models = append(models, object{"id": id, "reasoning": true, "contextWindow": 200000, "cost": price})
	}
	return object{"providers": object{"scripted": object{
		"baseUrl": m.server.URL, "api": "anthropic-messages", "apiKey": madeUpKey, "models": models,
	}}}.String()
}

func claudeState(trusted []string) string {
	projects := object{}
	for _, dir := range trusted {
		projects[dir] = object{"hasTrustDialogAccepted": true}
	}
	return object{
		"hasCompletedOnboarding":  true,
		"customApiKeyResponses":   object{"approved": []string{madeUpKey[len(madeUpKey)-20:]}},
		"hasSeenAutoDefaultNudge": true, // else a dialog offers auto mode after the first turn
		"projects":                projects,
	}.String()
}

func (m *Model) codexConfig(trusted []string) string {
	config := fmt.Sprintf(`model = "scripted"
model_provider = "scripted"
model_context_window = 200000
check_for_update_on_startup = false
analytics.enabled = false
tui.show_tooltips = false # else it counts each start in this file

[model_providers.scripted]
name = "scripted"
base_url = "%s/v1"
env_key = "SCRIPTED_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 1
`, m.server.URL)
	for _, dir := range trusted {
		config += fmt.Sprintf("\n[projects.%q]\ntrust_level = \"trusted\"\n", dir)
	}
	return config
}
