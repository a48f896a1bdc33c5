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
	"shepherd/internal/host"
	"shepherd/pane"
	"shepherd/pane/mux"
)

// These carry the fields of host.View.
const byPersonFlag, mayRunAgainFlag = "--person", "--may-run-again"

func (c child) ViewCommand(view host.View) []string {
	command := []string{view.Exe, ViewVerb, c.dir, "--memory=" + c.home.Terminal(), "--theme=" + view.On.Theme, "--detach-key=" + view.On.DetachKey}
	if view.ByPerson {
		command = append(command, byPersonFlag)
	}
	if view.MayRunAgain {
		command = append(command, mayRunAgainFlag)
	}
	return command
}

func (c child) FollowFolder() (stop func()) { return pane.FollowFolder(c.dir) }

// View is the whole life of a multiplexer's pane. It takes what follows ViewVerb in a ViewCommand.
// When a child ends, it goes on to the one that next names, if any.
func View(dir string, flags []string, next func(ctx context.Context, h home.Home, id string, mayRunAgain bool) string) error {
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
	for id := filepath.Base(dir); id != ""; id = next(ctx, h, id, slices.Contains(flags, mayRunAgainFlag)) {
		err := viewOne(ctx, terminal, h.Child(id), slices.Contains(flags, byPersonFlag))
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
