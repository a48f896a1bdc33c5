package local

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"shepherd/internal/config/home"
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
// When a child ends, it goes on to the one that next names, if any.
func View(dir string, flags []string, next func(ctx context.Context, h home.Home, id string) string) error {
	defer mux.LeavePane(os.Environ())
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
	h := home.Home(filepath.Dir(filepath.Dir(dir)))
	for id := filepath.Base(dir); id != ""; id = next(context.Background(), h, id) {
		if err := viewOne(terminal, h.Child(id), slices.Contains(flags, personsView)); !errors.Is(err, pane.ErrEnded) {
			return err
		}
	}
	return nil
}

func viewOne(terminal pane.Terminal, dir string, byPerson bool) error {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	if byPerson {
		lendSSHAgent(ctx, dir)
	}
	defer pane.FollowFolder(dir)()
	return terminal.Open(ctx, dir, os.Stdin, os.Stdout)
}
