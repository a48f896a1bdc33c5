//go:build agents

package agents_test

import (
	"os"
	"strings"

	"shepherd/internal/launch/harness"
	"shepherd/internal/testing/rig"
)

// A detour is something that a person does at an idle agent that has had some mail.
type detour struct {
	name string
	// Keys are tmux's names, text after a quote, or a slash command to enter. A word in brackets is a pattern to wait for.
	enter, leave string
	// away means that the prompt is not free between the two.
	away bool
}

var detours = map[harness.Name][]detour{
	harness.Claude: {
		{"transcript", "C-o [detailed.transcript]", "C-o", true},
		{"transcript left with q", "C-o [detailed.transcript]", "q", true},
		{"history search", "C-r [Filter.history]", "Escape", true},
		{"history", "Up [History.\\d]", "Down", true},
		{"shell mode", "! [for.shell.mode]", "BSpace", true},
		{"shell mode left with Esc", "! [for.shell.mode]", "Escape", true},
		{"editor", "C-g [editing]", "C-j", true},
		{"text from an editor", "C-g [editing] 'unsent C-j [❯.unsent]", "C-u", true},
		{"rewind", "Escape Escape [Rewind]", "Escape", true},
		{"model picker", "M-p [Select.model]", "Escape", true},
		{"commands", "/ [❯./]", "C-u", true},
		{"files", "@ [❯.@]", "BSpace", true},
		{"half a line", "'unsent [❯.unsent] Home", "C-k", true},
		{"word rubbed out", "'unsent [❯.unsent]", "C-w", true},
		{"help", "/help [esc.to.close]", "Escape", true},
		{"shortcuts", "? [for.side.question] Escape", "", false},
		{"suspend", "C-z", "", false},
	},
	harness.Codex: {
		{"transcript", "Escape [esc.again] Escape [Browsing.transcript]", "q", true},
		{"details", "C-t", "C-t", false},
		{"find", "F3 [Find:]", "Escape", true},
		{"history search", "C-r [reverse-i-search]", "Escape", true},
		{"history", "Up", "Down", true},
		{"shell mode", "! [Shell.mode]", "BSpace", true},
		{"shell mode left with Esc", "! [Shell.mode]", "Escape", true},
		{"editor", "C-g [editing]", "C-j", true},
		{"text from an editor", "C-g [editing] 'unsent C-j [›.unsent]", "C-u", true},
		{"model picker", "/model [Select.Model]", "Escape", true},
		{"resume picker", "/resume [enter.resume]", "Escape", true},
		{"commands", "/ [›./]", "C-u", true},
		{"files", "@ [›.@]", "BSpace", true},
		{"half a line", "'unsent [›.unsent] Home", "C-k", true},
		{"word rubbed out", "'unsent [›.unsent]", "C-w", true},
		{"agents", "Left [esc.back]", "Escape", true},
		{"shortcuts", "? [esc.close]", "Escape", true},
		{"suspend", "C-z", "", false},
	},
	harness.OpenCode: openCodeDetours,
	harness.Copilot:  copilotDetours,
	// pi's mail does not go through its prompt.
	harness.Pi: {
		{"tool output", "C-o", "C-o", false},
		{"shell mode", "! [^!]", "BSpace", false},
		{"editor", "C-g [editing]", "C-j", true},
		{"tree", "Escape Escape [Type.to.search]", "Escape", false},
		{"model picker", "C-l [Enter.to.select]", "Escape", false},
		{"half a line", "'unsent [^unsent]", "C-u", false},
		{"suspend", "C-z", "", false},
	},
}

// A person sits at a writable view of a child.
type person struct{ *rig.Terminal }

func (s *stage) sitAt(name string) person {
	p := person{s.Terminal(120, 40, "shepherd", "open", name)}
	p.See("mode on|scripted")
	return p
}

// do presses keys as a detour lists them.
func (p person) do(keys string) {
	for key := range strings.FieldsSeq(keys) {
		switch {
		case key[0] == '[':
			p.See(key[1 : len(key)-1])
		case key[0] == '\'':
			p.Type(key[1:])
		case key[0] == '/' && key != "/":
			enterCommand(p.Terminal, key)
		default:
			p.Press(key)
		}
	}
}

// installEditor gives the user an editor that takes one line for the whole text.
func (s *stage) installEditor() {
	path := s.Root + "/editor"
	s.write(path, "#!/bin/sh\necho editing\nread -r line\nprintf %s \"$line\" >\"$1\"\n")
	s.must(os.Chmod(path, 0o700))
	s.Env = append(s.Env, "EDITOR="+path, "VISUAL="+path)
}
