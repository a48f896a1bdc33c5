package harness

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"slices"
	"sync"

	"shepherd/tasks"
)

const (
	claudeBeforeTool = "PreToolUse"
	claudeAfterTools = "PostToolBatch" // once all the calls of one response have ended
	claudeStop       = "Stop"
	claudeHooks      = "SessionStart StopFailure " + claudeBeforeTool + " " + claudeAfterTools + " " + claudeStop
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
	if hook.Name == claudeBeforeTool {
		event.ToolStarted = hook.Tool
		return event, nil
	}
	event.ToolsEnded = true
	if hook.Name == claudeStop {
		event.Response = hook.Response
	}
	// Only the hook knows the window's size, and only the transcript how full it is.
	if event.CarriesMail() {
		event.ContextPercent = percent(claudeContext(hook.Transcript), hook.Window.Size)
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
		Content   []struct{ Type, Text string }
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

// claudeContext is how many tokens the conversation holds, or 0 if unknown.
func claudeContext(transcript string) int {
	file, err := os.Open(transcript)
	if err != nil {
		return 0
	}
	defer file.Close()
	size, _ := file.Seek(0, io.SeekEnd)
	last := lastClaudeResponse(file, size)
	return last.tokens() + last.Message.Usage.CacheRead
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
		event := Event{Counts: &Counts{Turns: 1, Tokens: line.tokens()}}
		if line.Message.ID == previous.Message.ID {
			event.Counts = &Counts{Tokens: line.tokens() - previous.tokens()}
		}
		previous = line
		for _, block := range line.Message.Content {
			event.Response += block.Text
			if block.Type == "tool_use" {
				event.Counts.ToolUses++
			}
		}
		return Apply(a, event)
	}
}
