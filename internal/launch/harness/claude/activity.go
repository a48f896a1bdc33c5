package claude

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"shepherd/internal/launch/harness/adapter"
)

const (
	beforeToolHook = "PreToolUse"
	afterToolsHook = "PostToolBatch" // once all the calls of one response have ended
	stopHook       = "Stop"

	flushWait = 500 * time.Millisecond
)

func parseHook(stdin io.Reader) (adapter.Event, error) {
	var hook struct {
		Name       string `json:"hook_event_name"`
		Session    string `json:"session_id"`
		Transcript string `json:"transcript_path"`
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
	case afterToolsHook, stopHook:
		event.ToolsEnded, event.Counts, event.Response = true, &adapter.Counts{Turns: 1}, hook.Response
		// Only the hook knows the window's size, and only the transcript how full it is.
		last := awaitResponse(hook.Transcript, hook.Response)
		event.ContextPercent = adapter.Percent(last.tokens()+last.Message.Usage.CacheRead, hook.Window.Size)
	default:
		event.ToolsEnded, event.Counts = true, &adapter.Counts{}
	}
	return event, nil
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
	Type, Subtype string
	IsSidechain   bool
	Message       struct {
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
	if bytes.Contains(data, []byte(`"assistant"`)) || bytes.Contains(data, []byte(`"compact_boundary"`)) {
		_ = json.Unmarshal(data, &line) // a line of another shape is none of ours
	}
	return line
}

// isResponse leaves out the messages that Claude Code makes up for errors.
func (l transcriptLine) isResponse() bool {
	return l.Type == "assistant" && !l.IsSidechain && l.Message.Model != "<synthetic>"
}

func (l transcriptLine) tokens() int {
	return l.Message.Usage.Input + l.Message.Usage.CacheWrite + l.Message.Usage.Output
}

// lastResponse finds the last line of a response shortly before end.
func lastResponse(transcript io.ReaderAt, end int64) transcriptLine {
	for _, reach := range []int64{64 << 10, 4 << 20} {
		tail := make([]byte, min(end, reach))
		n, _ := transcript.ReadAt(tail, end-int64(len(tail)))
		for _, data := range slices.Backward(bytes.Split(tail[:n], []byte("\n"))) {
			if line := parseLine(data); line.isResponse() {
				return line
			}
		}
	}
	return transcriptLine{}
}

// awaitResponse returns the transcript's last response. Given the text
// that ends a turn, it first waits a little for that to be written: no later
// hook would prompt another look.
func awaitResponse(transcript, final string) transcriptLine {
	for deadline := time.Now().Add(flushWait); ; time.Sleep(10 * time.Millisecond) {
		var last transcriptLine
		if file, err := os.Open(transcript); err == nil {
			size, _ := file.Seek(0, io.SeekEnd)
			last = lastResponse(file, size)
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
	lookBack := sync.OnceFunc(func() { previous = lastResponse(transcript, offset) })
	return func(data []byte, _ []string) adapter.Event {
		line := parseLine(data)
		if line.Subtype == "compact_boundary" {
			return adapter.Event{Counts: &adapter.Counts{Compactions: 1}}
		}
		if !line.isResponse() {
			return adapter.Event{}
		}
		lookBack()
		tokens := line.tokens()
		if line.Message.ID == previous.Message.ID {
			tokens -= previous.tokens()
		}
		previous = line
		return adapter.Event{Counts: &adapter.Counts{Tokens: tokens}, Response: line.Message.Content.Text()}
	}
}
