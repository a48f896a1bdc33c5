package harness

import (
	"encoding/json"

	"shepherd/tasks"
)

type codexUsage struct {
	Total  int `json:"total_tokens"`
	Cached int `json:"cached_input_tokens"`
}

// A codexLine is a line of the transcript, which Codex calls a rollout.
type codexLine struct {
	Type    string
	Payload struct {
		ID, Type, Role, Name string
		Source               json.RawMessage
		Content              content
		Usage                codexUsage
		Info                 struct {
			Last   codexUsage `json:"last_token_usage"`
			Window int        `json:"model_context_window"`
		}
	}
	Metadata struct {
		Summary bool `json:"compaction_output"`
	}
}

func parseCodexLine(data []byte) (line codexLine) {
	_ = json.Unmarshal(data, &line) // a field of another shape is none of ours
	return line
}

func readCodexLine(a tasks.Activity, data []byte) tasks.Activity {
	line := parseCodexLine(data)
	payload := line.Payload
	var event Event
	switch {
	case line.Type == "token_usage_record":
		event.Counts = &Counts{Turns: 1, Tokens: payload.Usage.Total - payload.Usage.Cached}
	case line.Type == "compacted":
		event.Counts = &Counts{Compactions: 1}
	case payload.Type == "token_count":
		event.ContextPercent = percent(payload.Info.Last.Total, payload.Info.Window)
	case payload.Type == "message" && payload.Role == "assistant" && !line.Metadata.Summary:
		event.Response = payload.Content.text()
	case among(payload.Type, "function_call custom_tool_call"):
		event.Counts, event.ToolStarted = &Counts{ToolUses: 1}, payload.Name
	case among(payload.Type, "web_search_call tool_search_call"):
		event.Counts = &Counts{ToolUses: 1}
	case among(payload.Type, "function_call_output custom_tool_call_output") && len(a.ActiveTools) > 0:
		event.ToolEnded = a.ActiveTools[0] // results are written in the order of the calls
	case among(payload.Type, "task_complete turn_aborted"):
		event.ToolsEnded = true
	}
	return Apply(a, event)
}
