package harness

import (
	"regexp"
	"strings"
	"testing"
)

func TestAccountDiffersOnlyWithTheAccount(t *testing.T) {
	for _, c := range []struct {
		name          Name
		first, second string // a model, then variables
		same          bool
	}{
		{Claude, "opus PWD=/a OPENAI_API_KEY=1", "haiku PWD=/b ANTHROPIC_MODEL=x ANTHROPIC_API_KEY=", true},
		{Claude, "opus", "opus CLAUDE_CONFIG_DIR=/h/.claude/ HOME=/other", true},
		{Claude, "opus ANTHROPIC_API_KEY=1 ANTHROPIC_API_KEY=2", "opus ANTHROPIC_API_KEY=2", true},
		{Claude, "opus AWS_PROFILE=a", "opus AWS_PROFILE=b", true},
		{Claude, "opus CLAUDE_CODE_USE_BEDROCK=1 AWS_PROFILE=a", "opus CLAUDE_CODE_USE_BEDROCK=1 AWS_PROFILE=b", false},
		{Claude, "opus", "opus CLAUDE_CONFIG_DIR=/work", false},
		{Claude, "opus", "opus HOME=/other", false},
		{Claude, "opus ANTHROPIC_API_KEY=1", "opus ANTHROPIC_API_KEY=2", false},
		{Claude, "opus", "opus ANTHROPIC_BASE_URL=http://127.0.0.1", false},
		{Codex, "a ANTHROPIC_API_KEY=1", "b CODEX_THREAD_ID=1", true},
		{Codex, "a", "a CODEX_HOME=/work", false},
		{Codex, "a", "a OPENAI_API_KEY=1", false},
		{Pi, "groq/a ANTHROPIC_API_KEY=1", "groq/b:high", true},
		{Pi, "groq/a", "groq/a GROQ_API_KEY=1", false},
		{Pi, "groq/a", "xai/a", false},
		{Pi, "sonnet", "sonnet ANTHROPIC_API_KEY=1", false},
		{Pi, "sonnet", "sonnet PI_CODING_AGENT_DIR=/work", false},
	} {
		account := func(text string) string {
			words := strings.Fields(text)
			return Driver{Name: c.name}.Account(append([]string{"HOME=/h"}, words[1:]...), words[0])
		}
		first, second := account(c.first), account(c.second)
		if (first == second) != c.same || !regexp.MustCompile(`^[0-9a-f]{8}$`).MatchString(first) {
			t.Errorf("%+v: %s and %s", c, first, second)
		}
	}
}
