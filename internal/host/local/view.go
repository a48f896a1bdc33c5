package local

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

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
	// No signal may keep it from leaving the pane: not one between two runs, nor a hang-up that follows the terminal's end.
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM)
	defer stop()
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
	for id := filepath.Base(dir); id != ""; id = next(ctx, h, id) {
		err := viewOne(ctx, terminal, h.Child(id), slices.Contains(flags, personsView))
		if ctx.Err() != nil {
			return nil
		} else if !errors.Is(err, pane.ErrEnded) {
			return err
		}
	}
	return nil
}

func viewOne(ctx context.Context, terminal pane.Terminal, dir string, byPerson bool) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if byPerson {
		lendSSHAgent(ctx, dir)
	}
	defer pane.FollowFolder(dir)()
	return terminal.Open(ctx, dir, os.Stdin, os.Stdout)
}
