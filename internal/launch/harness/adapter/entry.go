package adapter

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"
)

// An Entry is one thing that was said or done in a conversation.
type Entry struct {
	Role Role      `json:"role"`
	Text string    `json:"text"`
	At   time.Time `json:"at,omitzero"`
}

// A Role says whose an entry is.
type Role string

// The roles.
const (
	UserRole      Role = "user" // a person, or Shepherd with mail
	AssistantRole Role = "assistant"
	ToolRole      Role = "tool"   // a call, on one line
	ErrorRole     Role = "error"  // why a request to the model failed
	NoticeRole    Role = "notice" // what happened to the conversation
)

// The notices that harnesses share.
const (
	Compacted   = "The conversation was compacted."
	Interrupted = "The turn was interrupted."
)

const toolLineLimit = 200

// ToolCall sums up a call by its main argument, or else by all of them.
func ToolCall(name string, arguments []byte) Entry {
	var main struct {
		Command, Cmd, Pattern, Path, URL, Query string
		File                                    string `json:"file_path"`
	}
	_ = json.Unmarshal(arguments, &main) // they may be code, or a patch
	what := cmp.Or(main.Command, main.Cmd, main.Pattern, main.File, main.Path, main.URL, main.Query, string(arguments))
	short := strings.Join(strings.Fields(Clip(what, toolLineLimit)), " ")
	if len(what) > toolLineLimit {
		short += "…"
	}
	if name = strings.Join(strings.Fields(Clip(name, toolLineLimit)), " "); short != "" && short != "{}" {
		name += ": " + short
	}
	return Entry{Role: ToolRole, Text: name}
}

// Blocks are a message's content, which may be written as one string.
type Blocks []Block

// A Block is text, an image or a tool call.
type Block struct {
	Type, Text, Name string
	Input, Arguments json.RawMessage
}

// UnmarshalJSON takes what it can of content in either form.
func (b *Blocks) UnmarshalJSON(data []byte) error {
	var text string
	if data[0] == '"' && json.Unmarshal(data, &text) == nil {
		*b = Blocks{{Type: "text", Text: text}}
	} else {
		_ = json.Unmarshal(data, (*[]Block)(b))
	}
	return nil
}

// Entries gives an entry for each tool call, and one in the role for the text between them.
func (b Blocks) Entries(role Role) (entries []Entry) {
	var texts []string
	endText := func() {
		if texts != nil {
			entries, texts = append(entries, Entry{Role: role, Text: strings.Join(texts, "\n\n")}), nil
		}
	}
	for _, block := range b {
		switch {
		case block.Name != "" && (block.Input != nil || block.Arguments != nil):
			endText()
			entries = append(entries, ToolCall(block.Name, append(block.Input, block.Arguments...)))
		case strings.HasSuffix(block.Type, "image"):
			texts = append(texts, "[image]")
		case block.Text != "":
			texts = append(texts, block.Text)
		}
	}
	endText()
	return entries
}
