// Package harness knows the agent programs that Shepherd can launch: pi, Claude
// Code and Codex. It turns a role into a command line that leaves the user's
// settings alone, and turns hooks and transcripts into a record of activity.
package harness

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// A Name names a harness.
type Name string

// The harnesses.
const (
	Pi     Name = "pi"
	Claude Name = "claude"
	Codex  Name = "codex"
)

// The verbs of the shepherd binary that an agent runs.
const (
	HookVerb = "_hook" // _hook HARNESS, with an event on standard input
	FeedVerb = "_feed" // prints a Mail a line, until its standard input closes
	mcpVerb  = "mcp"
)

// Names lists the harnesses, in the order in which to look for an installed one.
func Names() []Name { return []Name{Pi, Claude, Codex} }

// Parse reads a harness's name as a person writes it.
func Parse(text string) (Name, error) {
	name := Name(strings.ToLower(text))
	if name == "claude-code" {
		name = Claude
	}
	if !slices.Contains(Names(), name) {
		return "", fmt.Errorf("no harness named %q; use pi, claude or codex", text)
	}
	return name, nil
}

// Program is the harness's executable, as found on PATH.
func (n Name) Program() string { return string(n) }

// Detect names the harness whose interactive session the command starts. A
// command such as "claude -p" or "codex login" is an ordinary command.
func Detect(command []string) (Name, bool) {
	if len(command) == 0 {
		return "", false
	}
	name, args := Name(filepath.Base(command[0])), command[1:]
	var flags, subcommands string
	switch name {
	case Pi:
		flags, subcommands = piBatchFlags, piSubcommands
	case Claude:
		flags, subcommands = claudeBatchFlags, claudeSubcommands
	case Codex:
		flags, subcommands = codexBatchFlags, codexSubcommands
	default:
		return "", false
	}
	if hasFlag(args, "-h --help --version "+flags) || hasSubcommand(args, subcommands) {
		return "", false
	}
	return name, true
}

// hasFlag reports whether args hold one of the space-separated flags.
func hasFlag(args []string, flags string) bool {
	for _, arg := range args {
		if arg == "--" {
			break
		}
		if flag, _, _ := strings.Cut(arg, "="); among(flag, flags) {
			return true
		}
	}
	return false
}

// hasSubcommand looks only at the first argument that cannot be a flag's value.
func hasSubcommand(args []string, subcommands string) bool {
	afterFlag := false
	for _, arg := range args {
		isFlag := strings.HasPrefix(arg, "-")
		if arg == "--" || !isFlag && !afterFlag {
			return among(arg, subcommands)
		}
		afterFlag = isFlag && !strings.Contains(arg, "=")
	}
	return false
}

func among(word, words string) bool { return slices.Contains(strings.Fields(words), word) }

// A Channel is a harness's own way to take mail without typing.
type Channel string

// The channels.
const (
	NoChannel   Channel = "none"
	HookChannel Channel = "hook" // a hook's reply carries mail, but only while the agent works
	FeedChannel Channel = "feed" // the agent reads FeedVerb's output, working or idle
)

// HookCapacity is how many bytes of mail a hook's reply may carry. Of more
// than 10,000 characters, Claude Code shows its model only the start.
const HookCapacity = 9500

// Channel is how the harness takes mail.
func (n Name) Channel() Channel {
	switch n {
	case Pi:
		return FeedChannel
	case Claude:
		return HookChannel
	default:
		return NoChannel
	}
}

// Mail is one line of FeedVerb's output.
type Mail struct {
	Text string `json:"text"`
}

// sessionVariables are what an agent tells its own tools about its session.
const sessionVariables = `AI_AGENT CLAUDECODE CLAUDE_PID CLAUDE_EFFORT CLAUDE_PROJECT_DIR CLAUDE_CODE_ENTRYPOINT
	CLAUDE_CODE_SESSION_ID CLAUDE_CODE_CHILD_SESSION CLAUDE_CODE_CHILD_NOTES_DIR CLAUDE_CODE_LAUNCHED_BY_SESSION_IDS
	CLAUDE_CODE_MESSAGING_SOCKET CLAUDE_CODE_MESSAGING_TOKEN
	CLAUDE_CODE_SESSION_ATTENDED CLAUDE_CODE_STARTER_READS_FOLDER_SETTINGS CLAUDE_CODE_EXECPATH
	CODEX_THREAD_ID CODEX_SESSION_ID CODEX_TOOL_CALL_ID CODEX_PERMISSION_PROFILE CODEX_CI
	PI_CODING_AGENT PI_SESSION_ID PI_SESSION_FILE PI_PROVIDER PI_MODEL PI_REASONING_LEVEL`

// Disown returns environ without the variables that would make a new agent take
// itself for a part of the agent that called Shepherd.
func Disown(environ []string) []string {
	return slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		key, _, _ := strings.Cut(entry, "=")
		return among(key, sessionVariables)
	})
}
