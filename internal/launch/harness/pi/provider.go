package pi

import (
	"maps"
	"slices"
	"strings"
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
