// Package harness knows the agent programs that Shepherd can launch. It turns a
// role into a command line that leaves the user's settings alone, and turns hooks
// and transcripts into a record of activity. Each program is described in a
// folder below, in the terms of package adapter, and listed in table.go.
package harness

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"shepherd/internal/launch/harness/adapter"
)

// Package adapter declares these, so that the harnesses' folders can use them.
type (
	// A Channel is a harness's own way to take mail without typing.
	Channel = adapter.Channel
	// Counts are amounts of work.
	Counts = adapter.Counts
	// A File is to be written before the launch.
	File = adapter.File
	// A Launch is how to start an agent.
	Launch = adapter.Launch
	// A Setup is what a launch must know of the user's own agent settings.
	Setup = adapter.Setup
	// A Trail leads to a transcript that no hook names.
	Trail = adapter.Trail
)

// The channels, and the verbs that an agent runs; see package adapter.
const (
	NoChannel   = adapter.NoChannel
	HookChannel = adapter.HookChannel
	FeedChannel = adapter.FeedChannel

	HookVerb    = adapter.HookVerb
	FeedVerb    = adapter.FeedVerb
	ConfirmFlag = adapter.ConfirmFlag
)

// A Name names a harness.
type Name string

// description is that of a plain command if the table lacks the name.
func (n Name) description() *adapter.Harness {
	for _, h := range table {
		if h.Name == string(n) {
			return h
		}
	}
	return &adapter.Harness{Program: string(n), Channel: NoChannel}
}

// Program is the harness's executable, as found on PATH.
func (n Name) Program() string { return n.description().Program }

// Install is a shell command that installs the harness.
func (n Name) Install() string { return n.description().Install }

// Channel is how the harness takes mail.
func (n Name) Channel() Channel { return n.description().Channel }

// HomeVariables say where the harness keeps its login and its conversations. They hold no secret.
func (n Name) HomeVariables() []string {
	home := n.description().Home
	if home.Variable == "" {
		return nil
	}
	return append([]string{home.Variable}, home.Others...)
}

// TranslateModel gives the harness's name for the model in a definition, or
// false if it has no such model.
func (n Name) TranslateModel(model string) (string, bool) {
	if translate := n.description().TranslateModel; translate != nil {
		return translate(model)
	}
	return model, true
}

// Names lists the harnesses, in the order in which to look for an installed one.
func Names() (names []Name) {
	for _, h := range table {
		names = append(names, Name(h.Name))
	}
	return names
}

// Choices lists the harnesses for a sentence: "a, b or c".
func Choices() string { return joinWithOr(Names()) }

func joinWithOr(names []Name) (text string) {
	for i, name := range names {
		if i > 0 && i == len(names)-1 {
			text += " or "
		} else if i > 0 {
			text += ", "
		}
		text += string(name)
	}
	return text
}

// Parse reads a harness's name as a person writes it.
func Parse(text string) (Name, error) {
	name := strings.ToLower(text)
	for _, h := range table {
		if h.Name == name || slices.Contains(h.Aliases, name) {
			return Name(h.Name), nil
		}
	}
	return "", fmt.Errorf("no harness named %q; use %s", text, Choices())
}

// Detect names the harness whose interactive session the command starts. One
// that only prints an answer or logs in is an ordinary command.
func Detect(command []string) (Name, bool) {
	if len(command) == 0 {
		return "", false
	}
	program, args := filepath.Base(command[0]), command[1:]
	for _, h := range table {
		if h.Program == program && !adapter.HasFlag(args, "-h", "--help", "--version") &&
			!adapter.HasFlag(args, h.BatchFlags...) && !hasSubcommand(args, h.Subcommands) {
			return Name(h.Name), true
		}
	}
	return "", false
}

// hasSubcommand looks only at the first argument that cannot be a flag's value.
func hasSubcommand(args, subcommands []string) bool {
	afterFlag := false
	for _, arg := range args {
		isFlag := strings.HasPrefix(arg, "-")
		if arg == "--" || !isFlag && !afterFlag {
			return slices.Contains(subcommands, arg)
		}
		afterFlag = isFlag && !strings.Contains(arg, "=")
	}
	return false
}

// Disown returns environ without the variables that would make a new agent take
// itself for a part of the agent that called Shepherd.
func Disown(environ []string) []string {
	return slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		key, _, _ := strings.Cut(entry, "=")
		return key == "AI_AGENT" || slices.ContainsFunc(table, func(h *adapter.Harness) bool {
			return slices.Contains(h.SessionVariables, key)
		})
	})
}
