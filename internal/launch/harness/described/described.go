// Package described reads harness files, and launches the agents that they
// describe. Gemini CLI is built in as such a file.
package described

import (
	_ "embed"
	"slices"
	"strings"

	"shepherd/internal/launch/harness/adapter"
	"shepherd/pane"
)

// Gemini is the built-in file for Gemini CLI.
//
//go:embed gemini.toml
var Gemini []byte

// A Description says how to drive an agent that has no code of its own in
// Shepherd. A launch keeps its copy, so later edits of the file do not reach it.
type Description struct {
	// Args are given at every start, and the next four where they apply.
	Args    []string `json:"args,omitempty"`
	Prompt  []string `json:"prompt,omitempty"`
	Model   []string `json:"model,omitempty"`
	Session []string `json:"session,omitempty"`
	Resume  []string `json:"resume,omitempty"`

	Patterns []pane.Pattern `json:"patterns,omitempty"`
	// Ready must have been on its screen before it counts as idle, and after a resume, Resumed too.
	Ready   string `json:"ready,omitempty"`
	Resumed string `json:"resumed,omitempty"`

	Batch        []string `json:"batch,omitempty"`
	Switches     []string `json:"switches,omitempty"`
	PromptFlags  []string `json:"promptFlags,omitempty"`
	SessionFlags []string `json:"sessionFlags,omitempty"`

	HomeVariables    []string `json:"homeVariables,omitempty"`
	AccountVariables []string `json:"accountVariables,omitempty"`
}

// Harness gives the description the form that every harness has.
func (d *Description) Harness(name string) *adapter.Harness {
	return &adapter.Harness{
		Name: name, BatchFlags: flagsOf(d.Batch), Subcommands: d.Batch,
		Syntax: d.syntax(), Home: adapter.Home{Others: d.HomeVariables}, AccountVariables: slices.Concat(d.HomeVariables, d.AccountVariables),
		TranslateModel: d.translateModel, Patterns: d.Patterns, Build: d.build, Channel: adapter.NoChannel,
	}
}

func (d *Description) syntax() *adapter.Syntax {
	return &adapter.Syntax{
		Switches: strings.Join(d.Switches, " "),
		Opening:  strings.Join(slices.Concat(d.promptFlags(), d.sessionFlags()), " "),
	}
}

func (d *Description) promptFlags() []string { return slices.Concat(flagsOf(d.Prompt), d.PromptFlags) }

func (d *Description) sessionFlags() []string {
	return slices.Concat(flagsOf(d.Session), flagsOf(d.Resume), d.SessionFlags)
}

func flagsOf(words []string) (flags []string) {
	for _, word := range words {
		if flag, _, _ := strings.Cut(word, "="); strings.HasPrefix(flag, "-") && flag != "--" {
			flags = append(flags, flag)
		}
	}
	return flags
}

func (d *Description) translateModel(model string) (string, bool) {
	if model != "" && !strings.EqualFold(model, "inherit") && (d.Model == nil || adapter.IsClaudeModel(model)) {
		return "", false
	}
	return model, true
}

// UntoldFile holds what goes ahead of the first mail, if no prompt at the start has carried it.
const UntoldFile = "untold.md"

func (d *Description) build(b *adapter.Builder) error {
	switch {
	case b.Limits.OnlyAllowed || len(b.Limits.Denied) > 0 || b.Isolated:
		return b.Cannot("enforce tools, disallowed_tools or isolated", "remove them, or use another harness")
	case b.Model != "" && d.Model == nil:
		return b.Cannot("be given a model", `add a line such as model = ["--model", "{model}"] to its file`)
	case b.Thinking != "":
		b.Note("%s is given no thinking level", b.Harness)
	}
	if b.SystemPrompt != "" {
		b.Note("%s keeps its own system prompt; the role's is in its first message", b.Harness)
	}
	d.chooseConversation(b)
	if addGate(b, d.Ready); b.Resume != "" {
		addGate(b, d.Resumed)
	}
	if b.Add(d.Args...); b.Model != "" {
		b.Add(fill(d.Model, "{model}", b.Model)...)
	}
	b.Add(b.Args...)

	briefing := adapter.PromptTag + " Your standing instructions:\n\n" + strings.TrimSpace(b.Instructions+"\n"+b.SystemPrompt) + "\n\n"
	if b.Prompt == "" {
		b.AddFile(UntoldFile, briefing)
		return nil
	}
	prompt, err := b.AsArgument(briefing+b.Prompt, "prompt.md", true)
	b.Add(fill(d.Prompt, "{prompt}", prompt)...)
	return err
}

func addGate(b *adapter.Builder, expression string) {
	if expression != "" {
		b.Patterns = append(slices.Clip(b.Patterns), pane.Pattern{State: pane.Idle, Screen: true, Gate: true, Regexp: expression})
	}
}

func (d *Description) chooseConversation(b *adapter.Builder) {
	switch {
	case b.Resume != "":
		b.Add(fill(d.Resume, "{id}", b.Resume)...)
		b.Conversation = b.Resume
	case adapter.HasFlag(b.Args, d.sessionFlags()...):
		b.Conversation = d.syntax().Value(b.Args, flagsOf(slices.Concat(d.Session, d.Resume))...)
	default:
		b.Add(fill(d.Session, "{id}", b.NewConversation)...)
		b.Conversation = b.NewConversation
	}
	if d.Resume == nil {
		b.Conversation = ""
	}
}

func fill(template []string, placeholder, value string) (words []string) {
	for _, word := range template {
		words = append(words, strings.ReplaceAll(word, placeholder, value))
	}
	return words
}
