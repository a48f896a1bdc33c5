package copilot

import (
	"encoding/json"
	"strings"

	"shepherd/internal/launch/harness/adapter"
)

func readEntries(data []byte) (entries []adapter.Entry, at string) {
	var line struct {
		Type, Timestamp, AgentID string
		Data                     struct {
			Content, Message, Source string
			Success                  bool
			IsAutopilotContinuation  bool
			ToolRequests             adapter.Blocks
		}
	}
	if adapter.ContainsAny(data, `"user.message"`, `"assistant.message"`, `"session.error"`, `"session.compaction_complete"`, `"abort"`) {
		_ = json.Unmarshal(data, &line) // a field of another shape is none of ours
	}
	switch event := line.Data; {
	case line.AgentID != "": // a subagent's
	case line.Type == "user.message" && !event.IsAutopilotContinuation && !strings.HasPrefix(event.Source, "skill-"):
		entries = []adapter.Entry{{Role: adapter.UserRole, Text: event.Content}}
	case line.Type == "assistant.message":
		entries = append(adapter.Blocks{{Text: event.Content}}, event.ToolRequests...).Entries(adapter.AssistantRole)
	case line.Type == "session.error":
		entries = []adapter.Entry{{Role: adapter.ErrorRole, Text: event.Message}}
	case line.Type == "session.compaction_complete" && event.Success:
		entries = []adapter.Entry{{Role: adapter.NoticeRole, Text: adapter.Compacted}}
	case line.Type == "abort":
		entries = []adapter.Entry{{Role: adapter.NoticeRole, Text: adapter.Interrupted}}
	}
	return entries, line.Timestamp
}
