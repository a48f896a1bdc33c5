package agentdef

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"shepherd/internal/launch/harness"
)

// Request is all that decides a role.
type Request struct {
	Definition Definition
	Flags      Flags
	Parent     Parent
	Harnesses  harness.Catalog
	Harness    string // the setting
	Installed  string // the first harness that is installed, if any
	Home       string // Shepherd's, for memory
	Project    string // the project's root, if any
}

// Flags are the launch flags that bear on a role. Zero values were not given.
type Flags struct {
	Harness, Model, Thinking string
	MaxTurns                 int
	Worktree                 bool
	NoWorktree               bool `json:",omitempty"`
}

// Parent is what the calling child runs on. It is zero for an owner.
type Parent struct{ Harness, Model, Thinking string }

// Role is a definition with every choice made.
type Role struct {
	Name string `json:"name"`
	// A role has a harness, a command, or both if its command starts a harness.
	Harness string   `json:"harness,omitempty"`
	Command []string `json:"command,omitempty"`
	// Wrapper counts the words of the command that come before the agent's own.
	Wrapper int `json:"wrapper,omitempty"`
	// These come from a harness file. Alias is its name, if it extends a harness that has code.
	Alias       string               `json:"alias,omitempty"`
	Env         []string             `json:"env,omitempty"`
	Description *harness.Description `json:"description,omitempty"`

	Model           string         `json:"model,omitempty"`
	ModelOptional   bool           `json:"modelOptional,omitempty"` // no flag chose it
	Thinking        string         `json:"thinking,omitempty"`
	Prompt          string         `json:"prompt,omitempty"`
	ReplacePrompt   bool           `json:"replacePrompt,omitempty"`
	Tools           []string       `json:"tools,omitzero"` // nil: all of them; empty: none
	DisallowedTools []string       `json:"disallowedTools,omitempty"`
	MaxTurns        int            `json:"maxTurns,omitempty"`
	MemoryDir       string         `json:"memoryDir,omitempty"` // for the launcher to create
	MemoryReadOnly  bool           `json:"memoryReadOnly,omitempty"`
	Isolated        bool           `json:"isolated,omitempty"`
	Worktree        bool           `json:"worktree,omitempty"`
	Check           string         `json:"check,omitempty"`
	Extras          harness.Extras `json:"extras,omitzero"`
	Notes           []string       `json:"notes,omitempty"` // what was asked for and does not apply
}

// Driver is how its harness is driven.
func (r Role) Driver() harness.Driver {
	return harness.Driver{Name: harness.Name(r.Harness), Description: r.Description}
}

// Resolve makes a role's choices. It touches nothing outside its argument.
func Resolve(request Request) (Role, error) {
	d, flags := request.Definition, request.Flags
	role := Role{
		Name: d.Name, Prompt: d.Prompt, ReplacePrompt: d.ReplacePrompt && d.Prompt != "",
		Tools: d.Tools, DisallowedTools: d.DisallowedTools, Isolated: d.Isolated, Extras: d.extras,
		MaxTurns: cmp.Or(flags.MaxTurns, d.MaxTurns), Worktree: flags.Worktree || d.Worktree && !flags.NoWorktree, Check: d.Check,
	}
	if d.refusal != nil {
		return Role{}, d.refusal
	} else if role.MaxTurns < 0 {
		return Role{}, errors.New("--max-turns cannot be negative")
	}
	if err := role.chooseProgram(request); err != nil {
		return Role{}, err
	}
	if role.Harness == "" && role.MaxTurns > 0 {
		role.note("%s runs a plain command, whose turns nothing counts, so max_turns has no effect; use --timeout", d.Name)
	} else if role.Description != nil && role.MaxTurns > 0 {
		role.note("nothing counts the turns of %s, so max_turns has no effect; use --timeout", role.Harness)
	}
	if d.ignored != nil {
		role.note("%s has keys with no effect here: %.200s", d.Name, printable(strings.Join(d.ignored, ", ")))
	}
	role.chooseModel(request)
	role.chooseMemory(request)
	if d.Isolated && len(d.Skills) > 0 {
		role.note("%s is isolated, so its skills are not loaded", d.Name)
	}
	return role, nil
}

func (r *Role) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

func (r *Role) chooseModel(request Request) {
	d, flags, parent := request.Definition, request.Flags, request.Parent
	if r.Harness == "" {
		if cmp.Or(flags.Model, flags.Thinking, d.Model, d.Thinking) != "" {
			r.note("%s runs a plain command, which is given no model or thinking level", d.Name)
		}
		return
	}
	if parent.Harness != r.Harness {
		parent = Parent{}
	}
	model, known := r.Driver().TranslateModel(d.Model)
	if !known && flags.Model == "" {
		r.note("%s names the model %s, which %s does not have; pass --model to choose one", d.Name, d.Model, r.Harness)
	}
	r.Model = inherit(cmp.Or(flags.Model, model), parent.Model)
	r.ModelOptional = r.Model != "" && flags.Model == ""
	r.Thinking = inherit(cmp.Or(flags.Thinking, d.Thinking), parent.Thinking)
}

func inherit(own, parents string) string {
	if own == "" || strings.EqualFold(own, "inherit") {
		return parents
	}
	return own
}

func (r *Role) chooseMemory(request Request) {
	d := request.Definition
	if d.Memory == "" {
		return
	}
	scope := string(userMemory)
	if request.Project != "" && (d.Memory == projectMemory || d.Untrusted) {
		sum := sha256.Sum256([]byte(request.Project))
		scope = fmt.Sprintf("%.40s-%x", filepath.Base(request.Project), sum[:6])
		if d.Memory == userMemory {
			r.note("%s keeps its notes for this project alone until you run `shepherd trust`", d.Name)
		}
	}
	r.MemoryDir = filepath.Join(request.Home, "memory", scope, cmp.Or(d.memoryName, strings.ToLower(d.Name)))
	r.MemoryReadOnly = !harness.CanWrite(d.Tools, d.DisallowedTools)
	duty := "Before you finish, add what a later run should know, and keep MEMORY.md a short index."
	if r.MemoryReadOnly {
		duty = "You may read them but not change them."
	}
	r.Prompt = addSection(r.Prompt, fmt.Sprintf(
		"# Memory\n\nThis role's lasting notes are in %s. Start by reading MEMORY.md there, if it exists. %s", r.MemoryDir, duty))
}
