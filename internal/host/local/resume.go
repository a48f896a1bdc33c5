package local

import (
	"context"
	"errors"

	"shepherd/internal/launch"
	"shepherd/internal/launch/harness"
	"shepherd/tasks"
)

// checkConversation gives up a conversation that was not saved, as the agent would exit at once if asked for it.
func checkConversation(plan launch.Plan) launch.Plan {
	if plan.Resumed == nil || plan.Resumed.Transcript == "" {
		return plan
	}
	resumed := *plan.Resumed
	plan.Resumed = &resumed
	for _, err := range harness.ReadConversation(context.Background(), plan.Harness(), tasks.Activity{Transcript: resumed.Transcript}, harness.Reading{Backwards: true}) {
		if !errors.Is(err, harness.ErrNoTranscript) {
			resumed.Prompted = true
			return plan
		}
	}
	if plan.Conversation, resumed.Transcript = "", ""; resumed.Prompted {
		plan.Differences = append(plan.Differences, "its last conversation is empty or was removed, so it begins a new one")
	}
	return plan
}
