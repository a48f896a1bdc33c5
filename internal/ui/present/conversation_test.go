package present

import (
	"testing"

	"shepherd/internal/launch/harness"
)

func TestAToolCallAfterAPromptIsUnderTheAgentsHeading(t *testing.T) {
	var prompt, call harness.Entry
	prompt.Role, call.Role, call.Text = harness.UserRole, harness.ToolRole, "ls"
	if first, second := Passage(prompt, call, false), Passage(call, call, false); first != "\nAgent\n- ls" || second != "- ls" {
		t.Errorf("got %q, then %q", first, second)
	}
}
