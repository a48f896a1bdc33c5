package local

import (
	"context"
	"errors"
	"os"
	"slices"

	"shepherd/pane"
	"shepherd/pane/mux"
)

// personsView marks the view of a pane that the person asked for. One that a child asked for lends nobody their ssh agent.
const personsView = "--person"

func (c child) ViewCommand(exe string, byPerson bool) []string {
	if byPerson {
		return []string{exe, ViewVerb, c.dir, personsView}
	}
	return []string{exe, ViewVerb, c.dir}
}

func (c child) FollowFolder() (stop func()) { return pane.FollowFolder(c.dir) }

// View is the whole life of a multiplexer's pane. It takes what follows ViewVerb in a ViewCommand.
func View(dir string, flags []string) error {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	defer mux.LeavePane(os.Environ())
	if slices.Contains(flags, personsView) {
		lendSSHAgent(ctx, sshAgentLink(dir))
	}
	defer pane.FollowFolder(dir)()
	if err := pane.Open(ctx, dir, os.Stdin, os.Stdout); !errors.Is(err, pane.ErrEnded) {
		return err
	}
	return nil
}
