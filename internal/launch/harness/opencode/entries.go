package opencode

import (
	"encoding/json"

	"shepherd/internal/launch/harness/adapter"
)

// readEntries reads what plugin/transcript.js writes. OpenCode itself keeps conversations in a database.
func readEntries(data []byte) (entries []adapter.Entry, at string) {
	var line struct {
		Kind, At, Text string
		Input          json.RawMessage
	}
	_ = json.Unmarshal(data, &line) // a line of another shape has no kind
	switch role := adapter.Role(line.Kind); role {
	case adapter.UserRole, adapter.AssistantRole, adapter.ErrorRole, adapter.NoticeRole:
		entries = []adapter.Entry{{Role: role, Text: line.Text}}
	case adapter.ToolRole:
		entries = []adapter.Entry{adapter.ToolCall(line.Text, line.Input)}
	case "compacted":
		entries = []adapter.Entry{{Role: adapter.NoticeRole, Text: adapter.Compacted}}
	case "interrupted":
		entries = []adapter.Entry{{Role: adapter.NoticeRole, Text: adapter.Interrupted}}
	}
	return entries, line.At
}
