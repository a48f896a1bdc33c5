package pane

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"shepherd/pane/internal/folder"
	"shepherd/pane/internal/keyboard"
	"shepherd/pane/internal/profile"
	"shepherd/pane/internal/view"
)

// Terminal says how to treat the person's terminal. The zero value remembers nothing, and has the defaults.
type Terminal struct {
	// Memory is a file in which the colours and abilities of the last one are kept.
	Memory string `json:"-"`
	// Theme is light or dark, to overrule what the terminal says.
	Theme string `json:"theme,omitempty"`
	// DetachKey is named as in tmux, and C-] if empty.
	DetachKey string `json:"detachKey,omitempty"`
	// Dedicated means that it shows one child and nothing else: its scrollback is the child's, and it outwaits a stopped holder.
	Dedicated bool `json:"-"`
}

// Check says why a DetachKey will not do.
func (t Terminal) Check() error {
	_, err := t.view()
	return err
}

func (t Terminal) view() (view.Terminal, error) {
	key, ok := keyboard.Named(cmp.Or(t.DetachKey, "C-]"))
	if !ok || !key.CanDetach() {
		return view.Terminal{}, fmt.Errorf(`cannot be %.80q; use Ctrl or Alt with a character, such as "C-q" or "M-d", that is not also Enter, Tab, Backspace or Escape`, t.DetachKey)
	}
	return view.Terminal{Memory: profile.Memory(t.Memory), Theme: profile.Theme(t.Theme), DetachKey: key, Dedicated: t.Dedicated}, nil
}

// Learn asks the terminal for its colours and abilities, and keeps them in Memory.
// It does nothing without a terminal, in the background, or while keys wait to be read.
func (t Terminal) Learn(in, out *os.File) {
	if t.Memory != "" {
		view.Terminal{Memory: profile.Memory(t.Memory)}.Learn(in, out)
	}
}

// Open is the function Open, on this terminal.
func (t Terminal) Open(ctx context.Context, dir string, in, out *os.File) error {
	terminal, err := t.view()
	if err != nil {
		return fmt.Errorf("the detach key %w", err)
	}
	return terminal.Open(ctx, folder.Dir(dir), in, out)
}

func (t Terminal) recall() *profile.Profile {
	return new(profile.Memory(t.Memory).Recall().WithTheme(profile.Theme(t.Theme)))
}
