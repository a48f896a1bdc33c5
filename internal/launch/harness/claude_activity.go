package harness

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"shepherd/tasks"
)

const (
	claudeBeforeTool = "PreToolUse"
	claudeAfterTools = "PostToolBatch" // once all the calls of one response have ended
	claudeStop       = "Stop"
	claudeHooks      = "SessionStart StopFailure " + claudeBeforeTool + " " + claudeAfterTools + " " + claudeStop

	claudeFlushWait = 500 * time.Millisecond
)

func parseClaudeHook(stdin io.Reader) (Event, error) {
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
		return Event{}, err
	}
	event := Event{Hook: hook.Name, Conversation: hook.Session, Transcript: hook.Transcript}
	// The transcript is written late, so budgets go by the hooks' count of turns.
	switch hook.Name {
	case claudeBeforeTool:
		event.ToolStarted, event.Counts = hook.Tool, &Counts{ToolUses: 1}
	case claudeAfterTools, claudeStop:
		event.ToolsEnded, event.Counts, event.Response = true, &Counts{Turns: 1}, hook.Response
		// Only the hook knows the window's size, and only the transcript how full it is.
		last := awaitClaudeResponse(hook.Transcript, hook.Response)
		event.ContextPercent = percent(last.tokens()+last.Message.Usage.CacheRead, hook.Window.Size)
	default:
		event.ToolsEnded, event.Counts = true, &Counts{}
	}
	return event, nil
}

func claudeReply(event Event, mail string) []byte {
	type output struct {
		Event   string `json:"hookEventName"`
		Context string `json:"additionalContext"`
	}
	return []byte(encode(map[string]output{"hookSpecificOutput": {event.Hook, mail}}))
}

// A claudeLine is a line of the transcript. A response takes one for each of its
// blocks, and each repeats the usage so far.
type claudeLine struct {
	Type, Subtype string
	IsSidechain   bool
	Message       struct {
		ID, Model string
		Content   content
		Usage     struct {
			Input      int `json:"input_tokens"`
			Output     int `json:"output_tokens"`
			CacheWrite int `json:"cache_creation_input_tokens"`
			CacheRead  int `json:"cache_read_input_tokens"`
		}
	}
}

func parseClaudeLine(data []byte) (line claudeLine) {
	if bytes.Contains(data, []byte(`"assistant"`)) || bytes.Contains(data, []byte(`"compact_boundary"`)) {
		_ = json.Unmarshal(data, &line) // a line of another shape is none of ours
	}
	return line
}

// isResponse leaves out the messages that Claude Code makes up for errors.
func (l claudeLine) isResponse() bool {
	return l.Type == "assistant" && !l.IsSidechain && l.Message.Model != "<synthetic>"
}

func (l claudeLine) tokens() int {
	return l.Message.Usage.Input + l.Message.Usage.CacheWrite + l.Message.Usage.Output
}

// lastClaudeResponse finds the last line of a response shortly before end.
func lastClaudeResponse(transcript io.ReaderAt, end int64) claudeLine {
	for _, reach := range []int64{64 << 10, 4 << 20} {
		tail := make([]byte, min(end, reach))
		n, _ := transcript.ReadAt(tail, end-int64(len(tail)))
		for _, data := range slices.Backward(bytes.Split(tail[:n], []byte("\n"))) {
			if line := parseClaudeLine(data); line.isResponse() {
				return line
			}
		}
	}
	return claudeLine{}
}

// awaitClaudeResponse returns the transcript's last response. Given the text
// that ends a turn, it first waits a little for that to be written: no later
// hook would prompt another look.
func awaitClaudeResponse(transcript, final string) claudeLine {
	for deadline := time.Now().Add(claudeFlushWait); ; time.Sleep(10 * time.Millisecond) {
		var last claudeLine
		if file, err := os.Open(transcript); err == nil {
			size, _ := file.Seek(0, io.SeekEnd)
			last = lastClaudeResponse(file, size)
			_ = file.Close()
		}
		text := strings.TrimSpace(last.Message.Content.text())
		if final == "" || text != "" && strings.HasSuffix(strings.TrimSpace(final), text) || time.Now().After(deadline) {
			return last
		}
	}
}

// claudeLineReader reads the lines from offset on, which may be in mid-response.
func claudeLineReader(transcript io.ReaderAt, offset int64) func(tasks.Activity, []byte) tasks.Activity {
	var previous claudeLine
	lookBack := sync.OnceFunc(func() { previous = lastClaudeResponse(transcript, offset) })
	return func(a tasks.Activity, data []byte) tasks.Activity {
		line := parseClaudeLine(data)
		if line.Subtype == "compact_boundary" {
			return Apply(a, Event{Counts: &Counts{Compactions: 1}})
		}
		if !line.isResponse() {
			return a
		}
		lookBack()
		tokens := line.tokens()
		if line.Message.ID == previous.Message.ID {
			tokens -= previous.tokens()
		}
		previous = line
		return Apply(a, Event{Counts: &Counts{Tokens: tokens}, Response: line.Message.Content.text()})
	}
}
