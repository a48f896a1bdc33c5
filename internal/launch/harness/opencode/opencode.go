// Package opencode describes OpenCode. Two plugins last for one launch: one in its
// server applies the role, and one in its terminal interface reports its state and
// activity, takes its mail and writes its transcript. They are in the folder plugin.
package opencode

import (
	"strings"

	"shepherd/internal/launch/harness/adapter"
)

// Name names the harness.
const Name = "opencode"

// Harness is its entry in the table.
var Harness = adapter.Harness{
	Name:    Name,
	Program: "opencode",
	Install: "npm install -g opencode-ai",

	BatchFlags: append([]string{"-v"}, flagsWithoutPlugins...),
	Subcommands: strings.Fields(`acp agent attach auth completion console db debug export generate github import mcp models plug plugin pr
		providers run serve session stats uninstall upgrade web`),
	Syntax:           &syntax,
	SessionVariables: []string{"OPENCODE", "OPENCODE_PID"},

	Home:     home,
	Provider: providerOf,

	TranslateModel: translateModel,
	ReadSetup:      readSetup,
	Build:          build,

	InterruptKeys: []string{"Escape", "Escape"},
	Channel:       adapter.FeedChannel,
	ParseHook:     adapter.ParseEvent,
	ReadEntries:   readEntries,
}

// Its login and its conversations are in the folder opencode below this one.
var home = adapter.Home{Variable: "XDG_DATA_HOME", Default: ".local/share", Others: []string{"OPENCODE_DB"}}

// providerOf reads PROVIDER/ID. With no provider named, OpenCode may choose any.
func providerOf(_ []string, model string) (provider string, variables []string) {
	provider, _, _ = strings.Cut(strings.ToLower(model), "/")
	prefix, found := map[string]string{"": "*", "amazon-bedrock": "AWS", "google": "G*", "opencode-go": "OPENCODE"}[provider]
	if !found {
		prefix = strings.ToUpper(strings.ReplaceAll(provider, "-", "_"))
	}
	return provider, []string{prefix + "_API_KEY", prefix + "_ACCESS_KEY_ID", "OPENCODE_AUTH_CONTENT"}
}

// translateModel needs a provider, which only the full names of Anthropic's models imply.
func translateModel(model string) (string, bool) {
	switch {
	case model == "" || strings.EqualFold(model, "inherit") || strings.Contains(model, "/"):
		return model, true
	case strings.HasPrefix(model, "claude-"):
		return "anthropic/" + model, true
	default:
		return "", false
	}
}
