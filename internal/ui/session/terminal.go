package session

import (
	"context"
	"os"
	"strconv"
	"strings"
	"time"

	"shepherd/internal/client"
	"shepherd/internal/sys/system"
	"shepherd/internal/wire"
	"shepherd/pane"
	"shepherd/pane/mux"
	"shepherd/tasks"
)

// Multiplexer is the place for a window of the one that the caller is in, or empty.
func Multiplexer() string {
	switch {
	case os.Getenv("TMUX") != "":
		return "tmux"
	case os.Getenv("ZELLIJ") != "":
		return "zellij"
	default:
		return ""
	}
}

// GoToPane brings a child's pane before the person, and opens one if it has none there.
func (s Session) GoToPane(ctx context.Context, child string, target mux.Target) error {
	s.Host.Child(child).LendSSHAgent(ctx)
	exe, err := system.Executable()
	if err == nil {
		_, err = client.Call(ctx, s.Client, wire.OpenPane, wire.PaneRequest{Child: child, Target: target, Exe: exe, Terminal: s.Settings.Terminal})
	}
	return err
}

// Choose presses a digit at the dialog that child is at, unless another has taken its place.
func (s Session) Choose(ctx context.Context, child wire.Child, digit string) error {
	if err := s.Permit(ctx, tasks.Type, child.ID); err != nil {
		return err
	}
	press := func(at *wire.Dialog, key string) error {
		// An id of 0 would mean any dialog, or none.
		seq, _ := strconv.ParseUint(at.ID, 10, 64)
		if seq == 0 {
			return wire.Fail(wire.StatusRefused, "that dialog has no id")
		}
		return s.Host.Child(child.ID).Press(pane.Keys{Names: []string{key}, Dialog: seq, ByProgram: s.InChild()})
	}
	if err := press(child.Dialog, digit); err != nil || child.Source != string(pane.FromPrompt) {
		return err
	}
	// A command that reads a whole line echoes the digit and goes on waiting. One that reads a key must get no Enter.
	const echoLimit = 3 * time.Second
	ctx, cancel := context.WithTimeout(ctx, echoLimit)
	defer cancel()
	var next *wire.Dialog
	_ = s.Follow(ctx, child.ID, func(now wire.Child) bool {
		if now.Dialog != nil && now.Dialog.ID != child.Dialog.ID {
			next = now.Dialog
		}
		return next != nil || now.Ended()
	})
	if next == nil {
		return nil
	}
	if typed, samePrompt := strings.CutPrefix(next.Text, child.Dialog.Text); !samePrompt || strings.TrimSpace(typed) != digit {
		return nil
	}
	return press(next, "Enter")
}
