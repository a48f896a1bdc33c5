package claude

import (
	"encoding/json"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"shepherd/internal/launch/harness/adapter"
)

const (
	beforeToolHook = "PreToolUse"
	afterToolsHook = "PostToolBatch" // once all the calls of one response have ended
	stopHook       = "Stop"
	failureHook    = "StopFailure"

	flushWait = 500 * time.Millisecond
)

func parseHook(stdin io.Reader) (adapter.Event, error) {
	var hook struct {
		Name       string `json:"hook_event_name"`
		Session    string `json:"session_id"`
		Transcript string `json:"transcript_path"`
		Source     string `json:"source"`
		Subagent   string `json:"agent_id"`
		Tool       string `json:"tool_name"`
		Response   string `json:"last_assistant_message"`
		Window     struct {
			Size int `json:"context_window_size"`
		} `json:"context_window"`
	}
	// A subagent's hooks say nothing of the agent itself, and must not take its mail.
	if err := json.NewDecoder(stdin).Decode(&hook); err != nil || hook.Subagent != "" {
		return adapter.Event{}, err
	}
	event := adapter.Event{Hook: hook.Name, Conversation: hook.Session, Transcript: hook.Transcript}
	// The transcript is written late, so budgets go by the hooks' count of turns.
	switch hook.Name {
	case beforeToolHook:
		event.ToolStarted, event.Counts = hook.Tool, &adapter.Counts{ToolUses: 1}
		event.Recovered = true
	case failureHook:
		event.ToolsEnded, event.Counts, event.Error = true, &adapter.Counts{}, hook.Response
		awaitLine(hook.Transcript, hook.Response, transcriptLine.isOfTurn) // which has the reset
	case afterToolsHook, stopHook:
		event.ToolsEnded, event.Counts, event.Response = true, &adapter.Counts{Turns: 1}, hook.Response
		// Only the hook knows the window's size, and only the transcript how full it is.
		last := awaitLine(hook.Transcript, hook.Response, transcriptLine.isResponse)
		event.ContextPercent = adapter.Percent(last.tokens()+last.Message.Usage.CacheRead, hook.Window.Size)
		event.Recovered = true
	default:
		event.ToolsEnded, event.Counts, event.Before = true, &adapter.Counts{}, before(hook.Source, hook.Transcript)
	}
	return event, nil
}

// before is what a conversation held as a session took it up.
func before(source, transcript string) adapter.Before {
	switch source {
	case "fork": // the history is copied later, without the cost that its total goes on from
		return adapter.Before{Time: time.Now().UTC()}
	case "resume":
		if file, err := os.Open(transcript); err == nil {
			defer file.Close()
			size, _ := file.Seek(0, io.SeekEnd)
			return adapter.Before{Offset: size, TotalUSD: lastLine(file, size, transcriptLine.isCost).TotalCostUSD}
		}
	}
	return adapter.Before{}
}

func hookReply(hook, mail string) []byte {
	type output struct {
		Event   string `json:"hookEventName"`
		Context string `json:"additionalContext"`
	}
	return []byte(adapter.JSON(map[string]output{"hookSpecificOutput": {hook, mail}}))
}

// A response takes one transcriptLine for each of its blocks, and each repeats
// the usage so far.
type transcriptLine struct {
	Type, Subtype, Timestamp string
	IsSidechain              bool
	IsError                  bool `json:"isApiErrorMessage"`
	PromptSource             string
	TotalCostUSD             float64
	StartTime                int64 // of that total, in milliseconds
	QuotaLimits              struct {
		Status   string
		ResetsAt int64
	}
	Message struct {
		ID, Model string
		Content   adapter.Content
		Usage     struct {
			Input      int `json:"input_tokens"`
			Output     int `json:"output_tokens"`
			CacheWrite int `json:"cache_creation_input_tokens"`
			CacheRead  int `json:"cache_read_input_tokens"`
		}
	}
}

func parseLine(data []byte) (line transcriptLine) {
	if adapter.ContainsAny(data, `"assistant"`, `"compact_boundary"`, `"promptSource"`, `"cost-state"`) {
		_ = json.Unmarshal(data, &line) // a line of another shape is none of ours
	}
	return line
}

// isResponse leaves out the messages that Claude Code makes up for errors.
func (l transcriptLine) isResponse() bool {
	return l.Type == "assistant" && !l.IsSidechain && l.Message.Model != "<synthetic>"
}

func (l transcriptLine) isPrompt() bool {
	return l.Type == "user" && !l.IsSidechain && l.PromptSource != ""
}
func (l transcriptLine) isCost() bool   { return l.Type == "cost-state" }
func (l transcriptLine) isError() bool  { return l.IsError && !l.IsSidechain }
func (l transcriptLine) isOfTurn() bool { return l.isPrompt() || l.isResponse() || l.isError() }

func (l transcriptLine) time() time.Time {
	if l.isCost() && l.StartTime > 0 {
		return time.UnixMilli(l.StartTime)
	}
	at, _ := time.Parse(time.RFC3339, l.Timestamp)
	return at
}

func (l transcriptLine) tokens() int {
	return l.Message.Usage.Input + l.Message.Usage.CacheWrite + l.Message.Usage.Output
}

// lastLine finds the last line of a kind shortly before end.
func lastLine(transcript io.ReaderAt, end int64, wanted func(transcriptLine) bool) transcriptLine {
	const reach = 4 << 20
	for earlier, err := range adapter.LinesBefore(transcript, end) {
		if err != nil {
			break
		}
		if line := parseLine(earlier.Data); wanted(line) {
			return line
		} else if end-earlier.Start > reach {
			break
		}
	}
	return transcriptLine{}
}

// awaitLine returns the transcript's last line of a kind. Given the text
// that ends a turn, it first waits a little for that to be written: no later
// hook would prompt another look.
func awaitLine(transcript, final string, wanted func(transcriptLine) bool) transcriptLine {
	for deadline := time.Now().Add(flushWait); ; time.Sleep(10 * time.Millisecond) {
		var last transcriptLine
		if file, err := os.Open(transcript); err == nil {
			size, _ := file.Seek(0, io.SeekEnd)
			last = lastLine(file, size, wanted)
			_ = file.Close()
		}
		text := strings.TrimSpace(last.Message.Content.Text())
		if final == "" || text != "" && strings.HasSuffix(strings.TrimSpace(final), text) || time.Now().After(deadline) {
			return last
		}
	}
}

// readTranscript reads the lines from offset on, which may be in mid-response.
func readTranscript(transcript io.ReaderAt, offset int64) adapter.LineReader {
	var previous transcriptLine
	lookBack := sync.OnceFunc(func() { previous = lastLine(transcript, offset, transcriptLine.isResponse) })
	eventOf := func(line transcriptLine) adapter.Event {
		switch {
		case line.Subtype == "compact_boundary":
			return adapter.Event{Counts: &adapter.Counts{Compactions: 1}}
		case line.isCost():
			return adapter.Event{TotalUSD: line.TotalCostUSD}
		case line.isError():
			event := adapter.Event{Error: line.Message.Content.Text()}
			if limit := line.QuotaLimits; limit.Status == "rejected" && limit.ResetsAt > 0 {
				event.ResetsAt = time.Unix(limit.ResetsAt, 0).UTC()
			}
			return event
		case !line.isResponse():
			return adapter.Event{Recovered: line.isPrompt()}
		}
		lookBack()
		tokens := line.tokens()
		if line.Message.ID == previous.Message.ID {
			tokens -= previous.tokens()
		}
		previous = line
		return adapter.Event{Counts: &adapter.Counts{Tokens: tokens}, Response: line.Message.Content.Text(), Recovered: true}
	}
	return func(raw adapter.Line, _ []string) adapter.Event {
		line := parseLine(raw.Data)
		event := eventOf(line)
		event.At = line.time()
		return event
	}
}
