// Package local is the host of this machine. Each child has a folder in the
// home, which holds its holder's files, its outbox and its agent's settings.
package local

import (
	"context"
	"os"
	"path/filepath"

	"shepherd/internal/config/home"
	"shepherd/internal/host"
	"shepherd/internal/wire"
	"shepherd/mailbox"
	"shepherd/pane"
)

// The verbs of the shepherd binary that this host has others run.
const (
	// ReviveVerb is what a holder runs to bring the daemon back: _revive HOME [KEY=VALUE...].
	ReviveVerb = "_revive"
	// ViewVerb is what a multiplexer's pane runs: _view DIR [FLAG...].
	ViewVerb = "_view"
	// StepVerb is what the holder of a set-up, check, landing or tear-down runs: _step DIR.
	StepVerb = "_step"
)

type machine struct {
	home     home.Home
	outboxes *mailbox.Watcher
	starter  pane.Starter
}

// New touches nothing until the host is used.
func New(h home.Home) host.Host { return &machine{home: h} }

func (m *machine) Child(id string) host.Child { return child{m, id, m.home.Child(id)} }

func (m *machine) Children() []string { return namesIn(m.home.Children()) }

func namesIn(dir string) []string {
	folder, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(0)
	return names
}

func (m *machine) ChildAbove(pid int) string {
	dir, ok := pane.HolderOf(pid)
	if !ok {
		return ""
	}
	dir = home.ChildFolder(dir)
	id := filepath.Base(dir)
	theirs, theirErr := os.Stat(dir)
	ours, ourErr := os.Stat(m.home.Child(id))
	if theirErr != nil || ourErr != nil || !os.SameFile(theirs, ours) {
		return ""
	}
	return id
}

func (m *machine) ServeOutboxes(serve func(context.Context, string, mailbox.Call)) {
	m.outboxes = mailbox.NewWatcher(wire.MaxRequest, func(ctx context.Context, call mailbox.Call) {
		serve(ctx, filepath.Base(filepath.Dir(call.Outbox)), call)
	})
}

func (m *machine) Recover(needed func(key string) bool) {
	m.dropDeadSSHLinks()
	m.dropDeadPipeFiles(needed)
	for _, key := range namesIn(m.home.Environments()) {
		if !needed(key) {
			m.DropEnvironment(key)
		}
	}
	for _, id := range namesIn(m.home.Cleared()) {
		_ = m.Child(id).Remove()
	}
}
