package codex

import (
	"encoding/json"
	"io"
	"time"

	"shepherd/internal/launch/harness/adapter"
)

type usage struct {
	Total  int `json:"total_tokens"`
	Cached int `json:"cached_input_tokens"`
}

// A transcriptLine is a line of the transcript, which Codex calls a rollout.
type transcriptLine struct {
	Type, Timestamp string
	Payload         struct {
		ID, Type, Role, Name string
		Source               json.RawMessage
		Content              adapter.Content
		Usage                usage
		Info                 struct {
			Last   usage `json:"last_token_usage"`
			Window int   `json:"model_context_window"`
		}
		Limits struct{ Primary, Secondary limitWindow } `json:"rate_limits"`
		Error  struct {
			Message string
			Kind    string `json:"codex_error_info"` // an object for the kinds that have details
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

func (l transcriptLine) time() time.Time {
	at, _ := time.Parse(time.RFC3339, l.Timestamp)
	return at
}

func readTranscript(transcript io.ReaderAt, _ int64) adapter.LineReader {
	return func(raw adapter.Line, activeTools []string) adapter.Event {
		line := parseLine(raw.Data)
		event := eventOf(line, activeTools)
		if line.Payload.Error.Kind == "usage_limit_exceeded" {
			event.ResetsAt = resetBefore(transcript, raw.Start)
		}
		return event
	}
}

func eventOf(line transcriptLine, activeTools []string) adapter.Event {
	payload := line.Payload
	event := adapter.Event{At: line.time()}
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
		event.ToolsEnded, event.Error = true, payload.Error.Message
	case payload.Type == "task_started":
		event.Recovered = true
	}
	return event
}
