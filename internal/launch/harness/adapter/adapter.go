// Package adapter is what the folder of each harness builds on: the description
// that it fills in, and the types and helpers that all of them share.
package adapter

import (
	"context"
	"io"
	"slices"
	"strings"

	"shepherd/pane"
)

// A Harness describes an agent program. Only Name, Program, Install, Channel and
// Build are required.
type Harness struct {
	Name    string // in lower case, as are the aliases
	Aliases []string
	Program string // the executable, as found on PATH
	Install string // a shell command that installs it

	// With one of these, the program starts no interactive session.
	BatchFlags, Subcommands []string
	// Syntax lets a resume leave out the first prompt and the choice of a conversation. Without it, all arguments stay.
	Syntax *Syntax
	// SessionVariables are what it tells its own tools about its session.
	SessionVariables []string

	// Home holds its settings, its login and its transcripts.
	Home Home
	// AccountVariables choose its key or its server. They are patterns, as for path.Match.
	AccountVariables []string
	// Provider takes their place where the model or a variable chooses among providers.
	Provider func(environ []string, model string) (name string, accountVariables []string)

	// TranslateModel gives its name for the model in a definition, which may have
	// been written for another harness, or false if it has no such model.
	TranslateModel func(model string) (string, bool)
	// Offers reports whether the user can reach a model, as far as the Setup tells.
	Offers func(setup Setup, model string) bool
	// TakesExtras says that it honours a role's Extras, and Agent(TYPE, …) among its tools.
	TakesExtras bool
	// DeniesToolParts says that it can deny a part of a tool, such as Bash(rm:*).
	DeniesToolParts bool
	// ReadSetup reads the user's settings that it would load in cwd.
	ReadSetup func(environ []string, cwd string) (Setup, error)
	// ReadArguments adds to that the files which the user's arguments name.
	ReadArguments func(setup *Setup, args []string, cwd string) error
	// Build adds to the command line and the files. It touches nothing else.
	Build func(*Builder) error

	// Patterns give its state while it reports none, as at a start-up dialog.
	Patterns []pane.Pattern

	// InterruptKeys stop its turn, where one Escape does not.
	InterruptKeys []string

	Channel Channel
	// ParseHook reads what it gives a hook on standard input.
	ParseHook func(stdin io.Reader) (Event, error)
	// HookMail is required with HookChannel.
	HookMail HookMail

	// ReadTranscript returns a reader for the lines from offset on.
	ReadTranscript func(transcript io.ReaderAt, offset int64) LineReader
	// ReadEntries gives what one line of a transcript says, and its time in RFC 3339.
	ReadEntries func(line []byte) (entries []Entry, at string)
	// Watch follows the transcript where no hook names it, until ctx ends. A Trail
	// does not say whose it is, so Watch must ignore other harnesses' files.
	Watch func(ctx context.Context, trail Trail, changed func(Event))
}

// A Channel is a harness's own way to take mail without typing.
type Channel string

// The channels.
const (
	NoChannel   Channel = "none"
	HookChannel Channel = "hook" // a hook's reply carries mail, but only while the agent works
	FeedChannel Channel = "feed" // the agent reads FeedVerb's output, working or idle
)

// HookMail is how a hook's reply carries mail. An Event does not say whose it
// is, so a hook named here must mean the same in every harness's events.
type HookMail struct {
	Hooks        []string // those whose reply can carry it
	TurnEndHooks []string // those after which the agent goes idle unless it gets mail
	Capacity     int      // in bytes
	Reply        func(hook, mail string) []byte
}

// The verbs of the shepherd binary that an agent runs.
const (
	HookVerb = "_hook" // _hook HARNESS, with an event on standard input
	FeedVerb = "_feed" // prints a Mail a line, until its standard input closes
	MCPVerb  = "mcp"
)

// ConfirmFlag has FeedVerb wait after each Mail for a line that says the agent has taken it.
// Until then the mail is not delivered. It may come again if a feed ends just then, under the same id.
// The ids of mail that was taken from an earlier feed may follow the flag.
const ConfirmFlag = "--confirm"

// HasFlag reports whether args hold one of the flags.
func HasFlag(args []string, flags ...string) bool {
	for _, arg := range args {
		if arg == "--" {
			break
		}
		if flag, _, _ := strings.Cut(arg, "="); slices.Contains(flags, flag) {
			return true
		}
	}
	return false
}
