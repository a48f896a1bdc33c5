// Package harness knows the agent programs that Shepherd can launch. It turns a
// role into a command line that leaves the user's settings alone, and turns hooks
// and transcripts into a record of activity. Each program is described in a
// folder below, in the terms of package adapter, and listed in table.go.
package harness

import (
	"slices"
	"strings"

	"shepherd/internal/launch/harness/adapter"
	"shepherd/internal/launch/harness/described"
)

// The packages below declare these, so that the harnesses' folders can use them.
type (
	// A Channel is a harness's own way to take mail without typing.
	Channel = adapter.Channel
	// Counts are amounts of work.
	Counts = adapter.Counts
	// A Description says how to drive an agent that has no code.
	Description = described.Description
	// Extras are the parts of a role that only Claude Code has.
	Extras = adapter.Extras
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

// UntoldFile is the file of a launch that is to be typed ahead of the first mail.
const UntoldFile = described.UntoldFile

// A Name names a harness.
type Name string

// description is that of a plain command if the table lacks the name.
func (n Name) description() *adapter.Harness {
	if h, ok := find(string(n)); ok {
		return h
	}
	return &adapter.Harness{Program: string(n), Channel: NoChannel}
}

// HasCode is false for a described harness, and for a plain command's empty name.
func (n Name) HasCode() bool { return n.description().Build != nil }

// Channel is how the harness takes mail.
func (n Name) Channel() Channel { return n.description().Channel }

// InterruptKeys stop the harness's turn.
func (n Name) InterruptKeys() []string {
	if keys := n.description().InterruptKeys; keys != nil {
		return keys
	}
	return []string{"Escape"}
}

// A Driver is how a harness is driven: by the code that its name has, or else by a description.
type Driver struct {
	Name        Name
	Description *Description
}

func (d Driver) harness() *adapter.Harness {
	if d.Description != nil {
		return d.Description.Harness(string(d.Name))
	}
	return d.Name.description()
}

// HomeVariables say where the harness keeps its login and its conversations. They hold no secret.
func (d Driver) HomeVariables() []string {
	home := d.harness().Home
	if home.Variable == "" {
		return home.Others
	}
	return append([]string{home.Variable}, home.Others...)
}

// TranslateModel gives the harness's name for the model in a definition, or
// false if it has no such model.
func (d Driver) TranslateModel(model string) (string, bool) {
	if translate := d.harness().TranslateModel; translate != nil {
		return translate(model)
	}
	return model, true
}

// TakesPrompt reports whether a first prompt can be given on the command line.
func (d Driver) TakesPrompt() bool { return d.Description == nil || d.Description.Prompt != nil }

// Names lists the harnesses that have code, in the order in which to look for an installed one.
func Names() (names []Name) {
	for _, h := range table {
		names = append(names, Name(h.Name))
	}
	return names
}

func joinWithOr[T ~string](names []T) (text string) {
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

// Canonical gives a name as a person writes it the form that Shepherd shows.
func Canonical(text string) string {
	name := strings.ToLower(text)
	if h, ok := find(name); ok {
		return h.Name
	}
	return name
}

// find looks in the table for a name or an alias.
func find(name string) (*adapter.Harness, bool) {
	for _, h := range table {
		if h.Name == name || slices.Contains(h.Aliases, name) {
			return h, true
		}
	}
	return nil, false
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
