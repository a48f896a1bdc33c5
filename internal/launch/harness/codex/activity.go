package codex

import (
	"encoding/json"

	"shepherd/internal/launch/harness/adapter"
)

type usage struct {
	Total  int `json:"total_tokens"`
	Cached int `json:"cached_input_tokens"`
}

// A transcriptLine is a line of the transcript, which Codex calls a rollout.
type transcriptLine struct {
	Type    string
	Payload struct {
		ID, Type, Role, Name string
		Source               json.RawMessage
		Content              adapter.Content
		Usage                usage
		Info                 struct {
			Last   usage `json:"last_token_usage"`
			Window int   `json:"model_context_window"`
		}
	}
	Metadata struct {
		Summary bool `json:"compaction_output"`
	}
}

func parseLine(data []byte) (line transcriptLine) {
	_ = json.Unmarshal(data, &line) // a field of another shape is none of ours
	return line
}

func readLine(data []byte, activeTools []string) adapter.Event {
	line := parseLine(data)
	payload := line.Payload
	var event adapter.Event
	switch {
	case line.Type == "token_usage_record":
		event.Counts = &adapter.Counts{Turns: 1, Tokens: payload.Usage.Total - payload.Usage.Cached}
	case line.Type == "compacted":
		event.Counts = &adapter.Counts{Compactions: 1}
	case payload.Type == "token_count":
		event.ContextPercent = adapter.Percent(payload.Info.Last.Total, payload.Info.Window)
	case payload.Type == "message" && payload.Role == "assistant" && !line.Metadata.Summary:
		event.Response = payload.Content.Text()
	case payload.Type == "function_call" || payload.Type == "custom_tool_call":
		event.Counts, event.ToolStarted = &adapter.Counts{ToolUses: 1}, payload.Name
	case payload.Type == "web_search_call" || payload.Type == "tool_search_call":
		event.Counts = &adapter.Counts{ToolUses: 1}
	case (payload.Type == "function_call_output" || payload.Type == "custom_tool_call_output") && len(activeTools) > 0:
		event.ToolEnded = activeTools[0] // results are written in the order of the calls
	case payload.Type == "task_complete" || payload.Type == "turn_aborted":
		event.ToolsEnded = true
	}
	return event
}
