package session

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"shepherd/internal/client"
	"shepherd/internal/config/trust"
	"shepherd/internal/launch"
	"shepherd/internal/wire"
)

// Stack is what up is asked for. File is a Procfile, its folder, or empty for the working folder.
type Stack struct {
	File, Place, Restart string
	// Env holds the KEY=VALUE that beat the .env file's.
	Env launch.Words
}

// StackEntry is an entry of a Procfile, and what becomes of it.
type StackEntry struct {
	Name    string `json:"name"`
	Command string `json:"command"`
	Dir     string `json:"dir"`
	Port    int    `json:"port"`
	// Running means that it was up already.
	Running bool `json:"running"`
	// Child is its service, once it has one.
	Child wire.Child `json:"-"`

	planned wire.LaunchRequest
}

// Up starts the entries of a plan that are not running. It returns those that are, even with an error.
func (s Session) Up(ctx context.Context, entries []StackEntry) (up []StackEntry, notes []string, err error) {
	for _, entry := range entries {
		if !entry.Running {
			warning, err := s.startEntry(ctx, &entry)
			if err != nil {
				return up, notes, err
			} else if warning != "" {
				notes = append(notes, entry.Name+": "+warning)
			}
		}
		up = append(up, entry)
	}
	if at := slices.IndexFunc(up, func(e StackEntry) bool { return !e.Running }); at >= 0 && up[at].planned.Plan.Target.Hint() != "" {
		notes = append(notes, "see them with: "+up[at].planned.Plan.Target.Hint())
	}
	return up, notes, nil
}

func (s Session) startEntry(ctx context.Context, entry *StackEntry) (warning string, err error) {
	// One that is down starts afresh, as its command or the .env may have been mended.
	if entry.Child.ID != "" {
		if _, err := s.closeServices(ctx, entry.Child); err != nil {
			return "", err
		}
	}
	launched, err := s.Launch(ctx, entry.planned)
	if entry.Child = launched.Child; err != nil {
		// Another up may have been quicker.
		if c, unknown := s.Child(ctx, entry.Name); unknown == nil && !c.Ended() && procfileOf(c) == entry.planned.Plan.Service.Procfile {
			entry.Child, entry.Running, err = c, true, nil
		}
	}
	return launched.Warning, err
}

// Down ends the services that came from a Procfile, whatever that now holds. With none, the note says so.
func (s Session) Down(ctx context.Context, file string) (ended []wire.Child, note string, err error) {
	children, err := s.Children(ctx, wire.Scope{})
	if err != nil {
		return nil, "", err
	}
	children = slices.DeleteFunc(children, func(c wire.Child) bool { return procfileOf(c) == "" || !stands(c) })
	path := s.findProcfile(file, children)
	if own := slices.DeleteFunc(slices.Clone(children), func(c wire.Child) bool { return procfileOf(c) != path }); len(own) > 0 {
		ended, err = s.closeServices(ctx, own...)
		return ended, "", err
	}
	note = "nothing from " + path + " is up in herd " + s.Herd
	if at := slices.IndexFunc(children, func(c wire.Child) bool { return c.Dir == filepath.Dir(path) }); at >= 0 {
		note += "; did you mean: shepherd down " + launch.Words{procfileOf(children[at])}.ShellLine()
	}
	if _, err := os.Stat(path); trust.Absent(err) {
		return nil, "", wire.Misuse("there is no such file, and %s", note)
	}
	return nil, note, nil
}

func (s Session) closeServices(ctx context.Context, services ...wire.Child) ([]wire.Child, error) {
	var which wire.Selection
	for _, c := range services {
		// One that runs may crash meanwhile, and its next run have another id.
		if c.Ended() {
			which.Refs = append(which.Refs, c.ID)
		} else {
			which.Refs = append(which.Refs, c.Name)
		}
	}
	return client.Call(ctx, s.Client, wire.Close, which)
}

// findProcfile gives the path by which a stack is known. A folder's is its Procfile, or without one its Procfile.dev.
func (s Session) findProcfile(file string, children []wire.Child) string {
	dir, names := filepath.Clean(s.Absolute(file)), []string{"Procfile", "Procfile.dev"}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		dir, names = filepath.Dir(dir), []string{filepath.Base(dir)}
	}
	// The file itself may be a link, to a Procfile that several projects share.
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	for _, name := range names {
		path := filepath.Join(dir, name)
		if _, err := os.Lstat(path); err == nil || slices.ContainsFunc(children, func(c wire.Child) bool { return procfileOf(c) == path }) {
			return path
		}
	}
	return filepath.Join(dir, names[0])
}

func procfileOf(c wire.Child) string {
	if c.Service == nil {
		return ""
	}
	return c.Service.Procfile
}

// stands reports whether a child runs, is about to, or is a service that is down.
func stands(c wire.Child) bool {
	return c.ReplacedBy == "" && !c.Closing && (!c.Ended() || c.Service != nil && c.Service.Down)
}
