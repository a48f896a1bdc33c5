package adapter

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"shepherd/pane"
)

// A Launch is how to start an agent.
type Launch struct {
	Command      []string `json:"command"`
	Env          []string `json:"env,omitempty"` // to add to the child's environment
	Files        []File   `json:"files,omitempty"`
	Conversation string   `json:"conversation,omitempty"` // if it is known before the start
	Trail        *Trail   `json:"trail,omitempty"`        // for a harness without hooks: pass it to Watch

	Patterns []pane.Pattern `json:"patterns,omitempty"`
	// Notes say what was asked for and does not apply.
	Notes        []string `json:"notes,omitempty"`
	ModelLeftOut bool     `json:"modelLeftOut,omitempty"`
}

// A File is to be written before the launch. Its name is relative to
// the child's folder and may hold folders.
type File struct {
	Name    string `json:"name"`
	Content string `json:"content"`
}

const (
	// ArgumentLimit leaves room under Linux's 128 KiB for one argument.
	ArgumentLimit = 100 << 10
	// PromptTag keeps a prompt from being read as a flag, a subcommand, a slash
	// command, a shell escape or a file name.
	PromptTag = "[shepherd]"
	// ServerName names Shepherd's MCP server.
	ServerName = "shepherd"
)

// ChildVerbs are the calls that need no approval, in the shell and over MCP.
var ChildVerbs = []string{"done", "send", "ask", "reply", "inbox", "status"}

// An MCPServer is a stdio server, in the form that most harnesses take.
type MCPServer struct {
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env"`
}

// A Builder is a Launch in the making, with the checked request that it serves.
// Fields without a comment are those of harness.Request.
type Builder struct {
	Launch

	Harness string
	Args    []string
	Setup   Setup

	Exe, Dir, Outbox, Path string
	Server                 MCPServer // Shepherd's own

	Prompt       string // starts with PromptTag, unless it is empty
	SystemPrompt string // takes the place of the harness's own, unless it is empty
	Instructions string // to add to the system prompt
	Briefing     string // the start of Instructions, on how to work with Shepherd

	Model, Thinking         string
	Limits                  Limits
	Extras                  Extras
	Writable, Readable      []string
	Lead, Isolated          bool
	NewConversation, Resume string
	Transcript              string
	Again                   bool
}

// Add adds arguments to the command.
func (b *Builder) Add(args ...string) { b.Command = append(b.Command, args...) }

// AddOption adds a flag and its value, if there is a value.
func (b *Builder) AddOption(flag, value string) {
	if value != "" {
		b.Add(flag, value)
	}
}

// AddFile adds a file to the launch and returns its path.
func (b *Builder) AddFile(name, content string) string {
	b.Files = append(b.Files, File{name, content})
	return filepath.Join(b.Dir, name)
}

// Finish adds the user's arguments and then the first prompt.
func (b *Builder) Finish(prompt string) {
	b.Add(b.Args...)
	if prompt == "" {
		return
	}
	if !slices.Contains(b.Args, "--") {
		b.Add("--")
	}
	b.Add(prompt)
}

// ChooseConversation resumes a conversation, or else names a new one unless the
// user's arguments hold one of the sessionFlags.
func (b *Builder) ChooseConversation(resumeFlag, newFlag string, sessionFlags []string) {
	switch {
	case b.Resume != "":
		b.Conversation = b.Resume
		b.Add(resumeFlag, b.Resume)
	case !HasFlag(b.Args, sessionFlags...):
		b.Conversation = b.NewConversation
		b.AddOption(newFlag, b.NewConversation)
	}
}

// Note adds to the launch's notes.
func (b *Builder) Note(format string, args ...any) {
	b.Notes = append(b.Notes, fmt.Sprintf(format, args...))
}

// Refuse is an error if the role has a part, and the user's arguments hold one of the flags that would undo it.
func (b *Builder) Refuse(has bool, part string, flags ...string) error {
	for _, flag := range flags {
		if has && HasFlag(b.Args, flag) {
			return b.Cannot("keep a role's "+part+" when it is given "+flag, "drop one of the two")
		}
	}
	return nil
}

// Cannot is the error for what a role asks and the harness cannot do.
func (b *Builder) Cannot(what, wayOut string) error {
	return fmt.Errorf("%s cannot %s; %s", b.Harness, what, wayOut)
}

// FitsArgument reports whether one argument can hold the text.
func FitsArgument(text string) bool {
	return len(text) <= ArgumentLimit && !strings.Contains(text, "\x00") && utf8.ValidString(text)
}

// AsArgument returns text, or if no argument can hold it, its start and the
// path of a file that has it all.
func (b *Builder) AsArgument(text, name string, canRead bool) (string, error) {
	if FitsArgument(text) {
		return text, nil
	}
	if !canRead {
		return "", fmt.Errorf("%s takes a text over %d KiB, or one that is not plain UTF-8, only from a file, and this role cannot read files; shorten it, or allow Read",
			b.Harness, ArgumentLimit>>10)
	}
	start := strings.ReplaceAll(Clip(text, 2<<10), "\x00", "")
	return fmt.Sprintf("%s\n\n%s This text is cut short. Before anything else, read all %d bytes of it in %s", start, PromptTag, len(text), b.AddFile(name, text)), nil
}

// Clip returns at most limit bytes of text, as valid UTF-8.
func Clip(text string, limit int) string {
	return strings.ToValidUTF8(text[:min(len(text), limit)], "")
}

// JSON encodes values of our own types, which always have a JSON form.
func JSON[T any](value T) string {
	data, _ := json.Marshal(value)
	return string(data)
}
