package adapter

import (
	"encoding/json"
	"slices"
	"strings"
)

// Extras are the parts of a definition that are written in Claude Code's own terms.
type Extras struct {
	// Hooks has the groups of each event, and MCPServers each server by its name.
	Hooks      map[string][]json.RawMessage `json:"hooks,omitempty"`
	MCPServers map[string]json.RawMessage   `json:"mcpServers,omitempty"`

	PermissionMode string `json:"permissionMode,omitempty"`
}

// Restricts reports whether the permission mode allows less than an agent's usual one.
func (e Extras) Restricts() bool { return e.PermissionMode == "plan" || e.PermissionMode == "dontAsk" }

// IsClaudeModel reports whether a name is one of Anthropic's, as most definitions have.
func IsClaudeModel(model string) bool {
	name := strings.TrimSuffix(strings.ToLower(model), "[1m]")
	return slices.Contains([]string{"sonnet", "opus", "haiku", "fable", "opusplan"}, name) ||
		strings.HasPrefix(name, "claude-") || strings.HasPrefix(name, "anthropic/")
}
