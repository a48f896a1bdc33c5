package pi

import (
	"encoding/json"

	"shepherd/internal/launch/harness/adapter"
)

func readEntries(data []byte) (entries []adapter.Entry, at string) {
	var line struct {
		Type, Timestamp string
		Message         struct {
			Role, StopReason, ErrorMessage, Command string
			Content                                 adapter.Blocks
		}
	}
	if adapter.ContainsAny(data, `"user"`, `"assistant"`, `"bashExecution"`, `"compaction"`) {
		_ = json.Unmarshal(data, &line) // a field of another shape is none of ours
	}
	switch message := line.Message; {
	case line.Type == "compaction":
		entries = []adapter.Entry{{Role: adapter.NoticeRole, Text: adapter.Compacted}}
	case line.Type != "message":
	case message.Role == "user":
		entries = message.Content.Entries(adapter.UserRole)
	case message.Role == "bashExecution":
		entries = []adapter.Entry{{Role: adapter.UserRole, Text: "!" + message.Command}}
	case message.Role == "assistant":
		entries = message.Content.Entries(adapter.AssistantRole)
		switch message.StopReason {
		case "error":
			entries = append(entries, adapter.Entry{Role: adapter.ErrorRole, Text: message.ErrorMessage})
		case "aborted":
			entries = append(entries, adapter.Entry{Role: adapter.NoticeRole, Text: adapter.Interrupted})
		}
	}
	return entries, line.Timestamp
}
