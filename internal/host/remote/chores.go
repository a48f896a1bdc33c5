package remote

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"shepherd/internal/host/link"
	"shepherd/pane"
)

// chore is work on an ended child that is done whenever its host is next connected. It names a folder of notes.
type chore string

const (
	fetch   chore = "unfetched" // copy its log and its last screen
	removal chore = "cleared"
)

// fetchPatience is how long a child's end waits for its files, so that a long log delays no outcome.
const fetchPatience = 2 * time.Second

func (c child) fetchSoon() {
	select {
	case <-c.fleet.connection(c.Dest).later(fetch, c.id):
	case <-time.After(fetchPatience):
	}
}

func (c *connection) notes(kind chore) string {
	return filepath.Join(folderOf(c.fleet.home, c.dest), string(kind))
}

// later notes a chore, and tries it now.
func (c *connection) later(kind chore, id string) (tried <-chan struct{}) {
	_ = os.Mkdir(c.notes(kind), 0o700)
	_ = os.WriteFile(filepath.Join(c.notes(kind), id), nil, 0o600)
	done := make(chan struct{})
	go func() {
		defer close(done)
		c.do(kind, id)
	}()
	return done
}

func (c *connection) doChores() {
	for _, kind := range []chore{removal, fetch} {
		notes, _ := os.ReadDir(c.notes(kind))
		for _, note := range notes {
			c.do(kind, note.Name())
		}
	}
}

func (c *connection) do(kind chore, id string) {
	var err error
	if kind == fetch {
		err = pane.Fetch(c.fleet.stopping, c.fleet.home.Child(id))
	} else {
		gone := c.fleet.at(c.dest)
		gone.id = id
		_, err = ask(c.fleet.stopping, gone, link.Remove, link.None{})
	}
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		_ = os.Remove(filepath.Join(c.notes(kind), id))
	}
}
