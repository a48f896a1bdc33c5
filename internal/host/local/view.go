package local

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"shepherd/pane"
	"shepherd/pane/mux"
)

// personsView marks the view of a pane that the person asked for. One that a child asked for lends nobody their ssh agent.
const personsView = "--person"

func (c child) ViewCommand(exe string, on pane.Terminal, byPerson bool) []string {
	command := []string{exe, ViewVerb, c.dir, "--memory=" + c.home.Terminal(), "--theme=" + on.Theme, "--detach-key=" + on.DetachKey}
	if byPerson {
		command = append(command, personsView)
	}
	return command
}

func (c child) FollowFolder() (stop func()) { return pane.FollowFolder(c.dir) }

// View is the whole life of a multiplexer's pane. It takes what follows ViewVerb in a ViewCommand.
func View(dir string, flags []string) error {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	defer mux.LeavePane(os.Environ())
	if slices.Contains(flags, personsView) {
		lendSSHAgent(ctx, dir)
	}
	defer pane.FollowFolder(dir)()
	terminal := pane.Terminal{Dedicated: true}
	for _, flag := range flags {
		switch name, value, _ := strings.Cut(flag, "="); name {
		case "--memory":
			terminal.Memory = value
		case "--theme":
			terminal.Theme = value
		case "--detach-key":
			terminal.DetachKey = value
		}
	}
	if err := terminal.Open(ctx, dir, os.Stdin, os.Stdout); !errors.Is(err, pane.ErrEnded) {
		return err
	}
	return nil
}
