// Package agentdef reads agent definitions, which are Markdown files with YAML
// front matter, and resolves one into the role that a child is launched in.
package agentdef

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"shepherd/internal/launch/harness"
)

// Default is the definition that is used where none is named.
const Default = "general-purpose"

// Source says whose a definition is.
type Source string

// The sources, strongest first.
const (
	fromProject Source = "project"
	fromUser    Source = "user"
	fromBuiltIn Source = "built-in"
)

// Memory says how widely a role shares its notes. The zero value keeps none.
type Memory string

// The scopes of memory.
const (
	projectMemory Memory = "project"
	userMemory    Memory = "user"
)

// Definition describes a role. Its JSON form is what `shepherd agents` prints.
type Definition struct {
	Name        string `json:"name"`
	Description string `json:"description"` // one printable line
	Source      Source `json:"source"`
	Path        string `json:"path,omitempty"`
	Untrusted   bool   `json:"untrusted,omitempty"` // a project's, and not allowed in this version

	Harness         string   `json:"harness,omitempty"`
	Command         []string `json:"command,omitempty"`
	Model           string   `json:"model,omitempty"`
	Thinking        string   `json:"thinking,omitempty"`
	Tools           []string `json:"tools,omitzero"` // nil: all of them; empty: none
	DisallowedTools []string `json:"disallowedTools,omitempty"`
	MaxTurns        int      `json:"maxTurns,omitempty"`
	ReplacePrompt   bool     `json:"replacePrompt,omitempty"`
	Skills          []string `json:"skills,omitempty"`
	Memory          Memory   `json:"memory,omitempty"`
	Isolated        bool     `json:"isolated,omitempty"`
	Worktree        bool     `json:"worktree,omitempty"`
	Check           string   `json:"check,omitempty"`

	extras     harness.Extras
	memoryName string // of its folder, if that is not Name
	disabled   bool
	// refusal keeps it from running, though it is listed. ignored has the keys that have no effect.
	refusal error
	ignored []string

	Prompt string `json:"-"` // the body, and after Catalog.Find the skills too
}

// NeedsTrust reports whether the definition would choose a command that the
// user has not allowed.
func (d Definition) NeedsTrust() bool {
	return d.Untrusted && (d.Harness != "" || d.Command != nil || d.runsOnAnyHarness())
}

// runsOnAnyHarness reports whether it brings commands or permissions that --harness does not replace.
func (d Definition) runsOnAnyHarness() bool {
	widens := d.extras.PermissionMode != "" && d.extras.PermissionMode != "manual" && !d.extras.Restricts()
	return d.Check != "" || d.extras.Hooks != nil || d.extras.MCPServers != nil || widens
}

// parse reads a definition. The result has a name even beside an error.
func parse(path string, content []byte) (Definition, error) {
	bare, fenced := withoutCodeFence(content)
	if !fenced {
		return parseDocument(path, content)
	}
	d, err := parseDocument(path, bare)
	d.refusal = cmp.Or(err, d.refusal)
	return d, nil
}

func parseDocument(path string, content []byte) (Definition, error) {
	d := Definition{Name: stem(path), Path: path}
	entries, body, err := splitDocument(content)
	d.Prompt = body
	var seen []string
	var foreign []entry
	for _, entry := range entries {
		key := plainKey(entry.key)
		set := setter(key)
		if entry.value.ShortTag() == "!!null" {
			continue
		} else if set == nil {
			foreign = append(foreign, entry)
			continue
		}
		cause := set(&d, entry.value)
		if slices.Contains(seen, key) {
			cause = errors.New("set twice; remove one")
		}
		if cause != nil && err == nil {
			err = fmt.Errorf("%d: %s: %w", entry.line, entry.key, cause)
		}
		seen = append(seen, key)
	}
	for _, entry := range foreign {
		if cause := d.readForeign(entry); cause != nil && d.refusal == nil {
			d.refusal = errors.New(printable(fmt.Sprintf("%s:%d: %.80s: %v", path, entry.line, entry.key, cause)))
		}
	}
	if err != nil {
		return d, errors.New(printable(path + ":" + err.Error()))
	}
	return d, nil
}

// setter returns the function that reads a key, or nil for an unknown key.
func setter(key string) func(*Definition, *yaml.Node) error {
	switch key {
	case "name":
		return (*Definition).setName
	case "description":
		return func(d *Definition, n *yaml.Node) error { return read(&d.Description, prose, n) }
	case "harness":
		return (*Definition).setHarness
	case "command":
		return func(d *Definition, n *yaml.Node) error { return read(&d.Command, argv, n) }
	case "model":
		return func(d *Definition, n *yaml.Node) error { return read(&d.Model, word, n) }
	case "thinking", "effort":
		return (*Definition).setThinking
	case "tools":
		return func(d *Definition, n *yaml.Node) error { return read(&d.Tools, names, n) }
	case "disallowedtools":
		return func(d *Definition, n *yaml.Node) error { return read(&d.DisallowedTools, names, n) }
	case "maxturns":
		return func(d *Definition, n *yaml.Node) error { return read(&d.MaxTurns, count, n) }
	case "promptmode":
		return (*Definition).setPromptMode
	case "skills":
		return (*Definition).setSkills
	case "memory":
		return (*Definition).setMemory
	case "isolated":
		return func(d *Definition, n *yaml.Node) error { return read(&d.Isolated, toggle, n) }
	case "worktree":
		return func(d *Definition, n *yaml.Node) error { return read(&d.Worktree, toggle, n) }
	case "check":
		return func(d *Definition, n *yaml.Node) error { return read(&d.Check, scalar, n) }
	case "isolation":
		return (*Definition).setIsolation
	}
	return nil
}

func read[T any](field *T, decode func(*yaml.Node) (T, error), node *yaml.Node) (err error) {
	*field, err = decode(node)
	return err
}

// plainKey makes camel, snake and kebab case the same.
func plainKey(key string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, key)
}

func stem(path string) string {
	return printable(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
}

func (d *Definition) setName(node *yaml.Node) error {
	name, err := scalar(node)
	if err != nil || name == "" {
		return err
	}
	if !isFileName(name) {
		return fmt.Errorf(`%.80q is not usable; use up to 128 bytes with no "/" and no "." at the start`, name)
	}
	d.Name = name
	return nil
}

// isFileName reports whether a name from a file may be used as a part of a path.
func isFileName(name string) bool {
	return len(name) <= 128 && name == printable(name) && !strings.HasPrefix(name, ".") && !strings.Contains(name, "/")
}

func (d *Definition) setHarness(node *yaml.Node) error {
	name, err := word(node)
	d.Harness = harness.Canonical(name)
	return err
}

func (d *Definition) setThinking(node *yaml.Node) error {
	level, err := word(node)
	d.Thinking = strings.ToLower(level)
	if isOff(node) {
		d.Thinking = "off"
	}
	return err
}

func (d *Definition) setPromptMode(node *yaml.Node) error {
	d.ReplacePrompt = is(node, "replace")
	if !is(node, "append", "replace") {
		return errors.New("use append or replace")
	}
	return nil
}

func (d *Definition) setSkills(node *yaml.Node) error {
	// Elsewhere a switch here says whether to inherit skills. It names none.
	if isOn(node) || isOff(node) {
		return nil
	}
	if err := read(&d.Skills, names, node); err != nil {
		return err
	}
	for _, skill := range d.Skills {
		if !isFileName(skill) {
			return fmt.Errorf("%.80q is not a skill's name; give its name, not a path", skill)
		}
	}
	return nil
}

func (d *Definition) setMemory(node *yaml.Node) error {
	switch {
	case node.Kind == yaml.MappingNode:
		return d.setMemoryPlace(node)
	case is(node, "user"):
		d.Memory = userMemory
	case isOn(node) || is(node, "project", "local"):
		d.Memory = projectMemory
	case !isOff(node):
		return errors.New("use project, user or false")
	}
	return nil
}

func (d *Definition) setMemoryPlace(node *yaml.Node) error {
	d.Memory = projectMemory
	for pair := range slices.Chunk(node.Content, 2) {
		switch key, value := pair[0].Value, pair[1]; {
		case key == "scope" && value.Kind == yaml.ScalarNode:
			if err := d.setMemory(value); err != nil {
				return err
			}
		case key == "path" && filepath.IsLocal(value.Value) && filepath.Clean(value.Value) != "." && value.Value == printable(value.Value):
			d.memoryName = value.Value
		default:
			return errors.New("takes a scope, and a path that is a folder's name, such as {scope: project, path: reviews}")
		}
	}
	return nil
}

func (d *Definition) setIsolation(node *yaml.Node) error {
	if is(node, "worktree") {
		d.Worktree = true
	} else if !isOff(node) {
		return errors.New("use worktree, or leave it out")
	}
	return nil
}
