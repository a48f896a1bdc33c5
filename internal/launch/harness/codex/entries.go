package codex

import (
	"encoding/json"
	"strings"

	"shepherd/internal/launch/harness/adapter"
)

// readEntries takes the user's words from events, as the messages in that role also hold Codex's own context.
func readEntries(data []byte) (entries []adapter.Entry, at string) {
	var line struct {
		Type, Timestamp string
		Payload         struct {
			Type, Role, Message, Namespace, Name, Arguments, Input string

			Content adapter.Blocks
			Action  json.RawMessage
			Error   struct{ Message string }
			Item    struct {
				Type, Source string
				Content      adapter.Blocks
				Command      []string
			}
		}
		Metadata struct {
			Summary bool `json:"compaction_output"`
		}
	}
	if adapter.ContainsAny(data, `"assistant"`, `"UserMessage"`, `"user_`, `_call"`, `"task_complete"`, `"turn_aborted"`, `"compacted"`) {
		_ = json.Unmarshal(data, &line) // a field of another shape is none of ours
	}
	switch payload, item := line.Payload, line.Payload.Item; {
	case line.Type == "compacted":
		entries = []adapter.Entry{{Role: adapter.NoticeRole, Text: adapter.Compacted}}
	case payload.Type == "item_completed" && item.Type == "UserMessage":
		entries = item.Content.Entries(adapter.UserRole)
	case payload.Type == "user_message": // the older form
		entries = []adapter.Entry{{Role: adapter.UserRole, Text: payload.Message}}
	case payload.Type == "item_completed" && item.Source == "user_shell" && len(item.Command) > 0:
		entries = []adapter.Entry{{Role: adapter.UserRole, Text: "!" + item.Command[len(item.Command)-1]}}
	case payload.Type == "message" && payload.Role == "assistant" && !line.Metadata.Summary:
		entries = payload.Content.Entries(adapter.AssistantRole)
	case payload.Type == "function_call" || payload.Type == "custom_tool_call":
		name := strings.TrimPrefix(payload.Namespace+"__"+payload.Name, "__")
		entries = []adapter.Entry{adapter.ToolCall(name, []byte(payload.Arguments+payload.Input))}
	case strings.HasSuffix(payload.Type, "_call"):
		entries = []adapter.Entry{adapter.ToolCall(strings.TrimSuffix(payload.Type, "_call"), payload.Action)}
	case payload.Type == "task_complete":
		entries = []adapter.Entry{{Role: adapter.ErrorRole, Text: payload.Error.Message}}
	case payload.Type == "turn_aborted":
		entries = []adapter.Entry{{Role: adapter.NoticeRole, Text: adapter.Interrupted}}
	}
	return entries, line.Timestamp
}
