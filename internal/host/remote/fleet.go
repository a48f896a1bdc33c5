// Package remote is the host of this machine and of all others. A child elsewhere has a folder here too,
// which says where it is, and what is not asked of its relay is done in that folder. The daemon has the
// links, and commands use them through its socket.
package remote

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"sync"

	"shepherd/internal/config/home"
	"shepherd/internal/host"
	"shepherd/internal/launch"
	"shepherd/internal/sys/disk"
	"shepherd/mailbox"
)

// placeFile, in a child's folder, has its place.
const placeFile = "host"

type place struct {
	Dest  string `json:"dest"`
	IsJob bool   `json:"isJob,omitempty"`
}

// Fleet is a host.Host, and in the daemon host.Others.
type Fleet struct {
	host.Host
	home home.Home

	// The rest is the daemon's.
	observer    host.Observer
	serveOutbox func(context.Context, string, mailbox.Call)
	mu          sync.Mutex
	// connections is nil in a command.
	connections map[string]*connection
	// heard has the connection on which each child's calls may come.
	heard map[string]*connection
	// followed has the ids of the children that have a follower.
	followed sync.Map
	// justStarted has, by id, the link.Status that came with a start, until the follower has given it.
	justStarted sync.Map
	stopping    context.Context
	sharing     sync.Once
	preparing   sync.Mutex
	keeper      keeper
}

// New touches nothing until the host is used.
func New(h home.Home, here host.Host) *Fleet { return &Fleet{Host: here, home: h} }

// Child reads one small file.
func (f *Fleet) Child(id string) host.Child {
	c := child{Child: f.Host.Child(id), fleet: f, id: id}
	if data, err := os.ReadFile(c.file(placeFile)); err != nil || json.Unmarshal(data, &c.place) != nil {
		return c.Child
	}
	return c
}

// Here is that of host.Others.
func (f *Fleet) Here() host.Host { return f.Host }

// Place is that of host.Others.
func (f *Fleet) Place(id string, plan launch.Plan) (host.Child, error) {
	if placed, is := f.Child(id).(child); is {
		return placed, nil
	}
	data, err := json.Marshal(place{plan.Host, plan.Slurm != nil})
	if err = errors.Join(err, os.MkdirAll(f.home.Child(id), 0o700)); err == nil {
		err = disk.ReplaceDurably(filepath.Join(f.home.Child(id), placeFile), data)
	}
	return f.Child(id), err
}

// ServeOutboxes is that of host.Host.
func (f *Fleet) ServeOutboxes(serve func(context.Context, string, mailbox.Call)) {
	f.serveOutbox = serve
	f.Host.ServeOutboxes(serve)
}

// at is for what is asked of a host before there is a child.
func (f *Fleet) at(dest string) child { return child{fleet: f, place: place{Dest: dest}} }
