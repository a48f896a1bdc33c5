package harness

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"shepherd/tasks"
)

// responseLimit bounds the response text on a child's record.
const responseLimit = 16 << 10

// An Event is what one hook says. Its counts add to the record's.
type Event struct {
	Hook         string `json:"hook,omitempty"` // the harness's own name for it
	Conversation string `json:"conversation,omitempty"`
	Transcript   string `json:"transcript,omitempty"`

	Counts         *Counts `json:"counts,omitempty"`
	ContextPercent *int    `json:"contextPercent,omitempty"`
	Response       string  `json:"response,omitempty"`

	ToolStarted string `json:"toolStarted,omitempty"`
	ToolEnded   string `json:"toolEnded,omitempty"`
	ToolsEnded  bool   `json:"toolsEnded,omitempty"` // no tool is active any more
}

// Counts are amounts of work. A turn is one model response. Tokens are those sent
// and received, less those read from the provider's cache.
type Counts struct {
	Turns       int `json:"turns,omitempty"`
	ToolUses    int `json:"toolUses,omitempty"`
	Tokens      int `json:"tokens,omitempty"`
	Compactions int `json:"compactions,omitempty"`
}

// ParseHook reads what a harness gave a hook on its standard input.
func ParseHook(name Name, stdin io.Reader) (Event, error) {
	var event Event
	var err error
	switch name {
	case Claude:
		event, err = parseClaudeHook(stdin)
	case Pi: // our own extension speaks in Events
		err = json.NewDecoder(stdin).Decode(&event)
	default:
		err = errors.New("it has no hooks")
	}
	if err != nil {
		return Event{}, fmt.Errorf("cannot read a hook of %s: %w", name, err)
	}
	event.Response = clip(event.Response, responseLimit)
	return event, nil
}

// CarriesMail reports whether the reply to this hook can hand the agent mail.
func (e Event) CarriesMail() bool { return e.Hook == claudeAfterTools || e.Hook == claudeStop }

// EndsTurn reports whether the agent goes idle after this hook unless it gets mail.
func (e Event) EndsTurn() bool { return e.Hook == claudeStop }

// HookReply is what the hook prints to hand over mail; nothing if there is none.
func HookReply(name Name, event Event, mail string) []byte {
	if name != Claude || mail == "" || !event.CarriesMail() {
		return nil
	}
	return claudeReply(event, mail)
}

// Apply returns the activity after an event. It changes neither argument.
func Apply(a tasks.Activity, e Event) tasks.Activity {
	if e.Conversation != "" {
		a.Conversation = e.Conversation
	}
	if e.Transcript != "" && e.Transcript != a.Transcript {
		a.Transcript, a.Offset, a.ContextPercent = e.Transcript, 0, nil
	}
	if c := e.Counts; c != nil {
		a.Turns, a.ToolUses = plus(a.Turns, c.Turns), plus(a.ToolUses, c.ToolUses)
		a.Tokens, a.Compactions = plus(a.Tokens, c.Tokens), plus(a.Compactions, c.Compactions)
		if c.Compactions > 0 {
			a.ContextPercent = nil // until the next response
		}
	}
	if e.ContextPercent != nil {
		a.ContextPercent = e.ContextPercent
	}
	if e.Response != "" {
		a.Response = clip(e.Response, responseLimit)
	}
	if e.ToolsEnded {
		a.ActiveTools = nil
	}
	if i := slices.Index(a.ActiveTools, e.ToolEnded); i >= 0 {
		a.ActiveTools = slices.Concat(a.ActiveTools[:i], a.ActiveTools[i+1:])
	}
	if e.ToolStarted != "" {
		a.ActiveTools = append(slices.Clip(a.ActiveTools), e.ToolStarted)
	}
	return a
}

func plus(count *int, more int) *int {
	if count != nil {
		more += *count
	}
	return &more
}

// percent is nil where either amount is unknown.
func percent(tokens, window int) *int {
	if tokens <= 0 || window <= 0 {
		return nil
	}
	return new(min(100, tokens*100/window))
}

// content is the blocks of a message in a transcript.
type content []struct{ Text string }

func (c content) text() string {
	var text strings.Builder
	for _, block := range c {
		text.WriteString(block.Text)
	}
	return text.String()
}

// CatchUp adds the whole lines that the transcript has gained since a.Offset.
// A transcript that does not exist yet is not an error.
func CatchUp(name Name, a tasks.Activity) (tasks.Activity, error) {
	if a.Transcript == "" || name == Pi {
		return a, nil
	}
	file, err := os.Open(a.Transcript)
	if errors.Is(err, fs.ErrNotExist) {
		return a, nil
	} else if err != nil {
		return a, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return a, err
	}
	// If it was rewritten shorter, what it holds has been counted.
	a.Offset = min(a.Offset, info.Size())

	read := readCodexLine
	if name == Claude {
		read = claudeLineReader(file, a.Offset)
	}
	a = Apply(a, Event{Counts: &Counts{}})
	lines := bufio.NewReader(io.NewSectionReader(file, a.Offset, info.Size()-a.Offset))
	for {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return a, nil
		} else if err != nil {
			return a, err
		}
		a = read(a, line)
		a.Offset += int64(len(line))
	}
}
