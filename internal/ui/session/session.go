// Package session is one caller's standing with Shepherd: its home, herd and
// settings. It turns what the caller asks for into operations, the same way
// for the command line, MCP and the dashboard.
package session

import (
	"os"

	"golang.org/x/term"

	"shepherd/internal/client"
	"shepherd/internal/config/home"
	"shepherd/internal/config/settings"
	"shepherd/internal/config/trust"
	"shepherd/internal/host"
	"shepherd/internal/host/local"
	"shepherd/internal/host/remote"
	"shepherd/internal/launch/agentdef"
	"shepherd/internal/wire"
	"shepherd/pane"
)

// Session is a client with the settings of the folder that it runs in.
type Session struct {
	client.Client
	Host     host.Host
	Settings *settings.Settings
	// Dir is the working folder, or empty if that was deleted.
	Dir string
}

// Flag is a setting that was given on the command line.
type Flag struct{ Name, Value string }

// Open resolves the home and the settings. It creates nothing.
func Open(flags ...Flag) (Session, error) { return open(settings.Load, flags) }

// OpenForWork is Open, but a child goes on with the defaults when the settings
// are broken: a slip in a file must not cost it the work that it has done.
func OpenForWork(flags ...Flag) (Session, error) {
	s, err := Open(flags...)
	if err != nil && os.Getenv(home.ChildVar) != "" {
		return open(func(string, func(string) string) (settings.Settings, error) { return settings.Defaults(), nil }, flags)
	}
	return s, err
}

func open(load func(dir string, getenv func(string) string) (settings.Settings, error), flags []Flag) (Session, error) {
	h, err := home.Find()
	if err != nil {
		return Session{}, err
	}
	dir, _ := os.Getwd()
	resolved, err := load(dir, os.Getenv)
	for _, flag := range flags {
		if err == nil {
			err = resolved.SetFlag(flag.Name, flag.Value)
		}
	}
	if err == nil {
		err = resolved.ApplyTrust(trust.In(string(h)))
	}
	if err != nil {
		return Session{}, wire.Misuse("%v", err)
	}
	return Session{
		Client: client.Client{Home: h, Herd: resolved.Herd, HerdChosen: resolved.Source("herd").Layer >= settings.LayerEnvironment},
		Host:   remote.New(h, local.New(h)), Settings: &resolved, Dir: dir,
	}, nil
}

// In is the session as it would be in another folder, with that folder's settings but the same herd.
func (s Session) In(dir string) (Session, error) {
	s.Dir = s.Absolute(dir)
	theirs, err := settings.Load(s.Dir, os.Getenv)
	if s.Settings = &theirs; err == nil {
		err = theirs.ApplyTrust(trust.In(string(s.Home)))
	}
	return s, err
}

// InChild reports whether the daemon may take this process for a child.
func (s Session) InChild() bool {
	return s.Home.OwnChild() != "" || s.Host.ChildAbove(os.Getpid()) != ""
}

// LearnTerminal asks the person's terminal, if this process is at it, what the next children are to be told.
func (s Session) LearnTerminal() {
	if term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stdout.Fd())) && !s.InChild() && s.Home.Claim() == nil {
		pane.Terminal{Memory: s.Home.Terminal()}.Learn(os.Stdin, os.Stdout)
	}
}

// Catalog reads the definitions that the caller can name.
func (s Session) Catalog() *agentdef.Catalog {
	return agentdef.Load(s.Settings.Project, os.Getenv, trust.In(string(s.Home)))
}

func (s Session) limits(queues bool) wire.Limits {
	limits := wire.Limits{
		MaxRunning: s.Settings.MaxRunning, Notify: s.Settings.Notify,
		Queues: queues, FromFlag: s.Settings.Source("max_running").Layer == settings.LayerFlag, Rank: int(s.Settings.Source("max_running").Layer),
	}
	if limits.Notify != "" {
		limits.NotifyEnv, limits.NotifyDir = home.Anonymous(os.Environ()), s.Dir
	}
	return limits
}

// staleRank lets the more specific of two parties' settings win.
func (s Session) staleRank() int { return int(s.Settings.Source("stale_after").Layer) }
