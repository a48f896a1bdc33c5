package pi

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"shepherd/internal/launch/harness/adapter"
)

// keysOf has the providers whose variables are not named after them, and the commonest of those whose are.
var keysOf = map[string][]string{
	"anthropic":             {"ANTHROPIC_API_KEY", "ANTHROPIC_*_TOKEN", "ANTHROPIC_*_ID"},
	"openai":                {"OPENAI_API_KEY"},
	"openrouter":            {"OPENROUTER_API_KEY"},
	"amazon-bedrock":        {"AWS_PROFILE", "AWS_ACCESS_KEY_ID", "AWS_BEARER_TOKEN_BEDROCK"},
	"azure":                 {"AZURE_OPENAI_*"},
	"cloudflare-ai-gateway": {"CLOUDFLARE_API_KEY"},
	"cloudflare-workers-ai": {"CLOUDFLARE_API_KEY"},
	"github-copilot":        {"COPILOT_GITHUB_TOKEN"},
	"google":                {"GEMINI_API_KEY"},
	"google-vertex":         {"GOOGLE_CLOUD_*", "GCLOUD_PROJECT", "GOOGLE_APPLICATION_CREDENTIALS"},
	"huggingface":           {"HF_TOKEN"},
	"kimi-coding":           {"KIMI_API_KEY"},
	"moonshotai":            {"MOONSHOT_API_KEY"},
	"moonshotai-cn":         {"MOONSHOT_API_KEY"},
	"opencode-go":           {"OPENCODE_API_KEY"},
	"vercel-ai-gateway":     {"AI_GATEWAY_API_KEY"},
}

// providerOf reads PROVIDER/ID. With no provider named, pi may choose any.
func providerOf(_ []string, model string) (provider string, variables []string) {
	provider, _, named := strings.Cut(strings.ToLower(model), "/")
	if !named {
		return "", slices.Concat(slices.Collect(maps.Values(keysOf))...)
	} else if keys := keysOf[provider]; keys != nil {
		return provider, keys
	}
	return provider, []string{strings.ToUpper(strings.ReplaceAll(provider, "-", "_")) + "_API_KEY"}
}

// resellers offer Anthropic's models.
var resellers = []string{"anthropic", "amazon-bedrock", "cloudflare-ai-gateway", "github-copilot", "opencode", "openrouter", "vercel-ai-gateway"}

// readProviders lists those that have a key in the environment, a login or an entry in models.json, and the models of the last.
func readProviders(environ []string, home string) (providers, models []string) {
	providers = slices.Collect(maps.Keys(adapter.ReadJSON[map[string]json.RawMessage](filepath.Join(home, "auth.json"))))
	type catalog struct {
		Providers map[string]struct{ Models []struct{ ID, Name string } }
	}
	for name, provider := range adapter.ReadJSON[catalog](filepath.Join(home, "models.json")).Providers {
		providers = append(providers, name)
		for _, model := range provider.Models {
			models = append(models, strings.ToLower(name+"/"+model.ID+" "+model.Name))
		}
	}
	for _, name := range resellers {
		_, patterns := providerOf(nil, name+"/")
		if len(adapter.Matching(environ, patterns)) > 0 {
			providers = append(providers, name)
		}
	}
	return providers, models
}

// offers judges only Anthropic's names, which definitions written for Claude Code have. An extension may bring any other.
func offers(setup adapter.Setup, model string) bool {
	name := strings.ToLower(model)
	return !adapter.IsClaudeModel(name) ||
		slices.ContainsFunc(setup.Providers, func(provider string) bool { return slices.Contains(resellers, provider) }) ||
		slices.ContainsFunc(setup.Models, func(own string) bool { return strings.Contains(own, name) })
}
