// Package settings resolves Shepherd's settings from its layers: defaults,
// the user's file, the project's file, the environment and flags. Every
// command calls it, so it reads two small files at most and starts no process.
package settings

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"shepherd/internal/config/trust"
	"shepherd/pane"
)

// Settings are the values in force for one command.
type Settings struct {
	Herd       string
	StaleAfter time.Duration // 0: no reminders
	MaxRunning int           // 0: no limit
	MaxDepth   int
	GraceTurns int
	CloseGrace time.Duration
	LogLimit   int64  // bytes
	Harness    string // "": the first installed
	Notify     string // a shell line, or ""
	SSH        string // the start of a shell line
	ASCII      bool
	Terminal   pane.Terminal // its theme and detach key
	// Setup, Teardown and Check are shell lines, or "".
	Setup, Teardown, Check      string
	CheckAttempts               int
	ErrorBackoff, ErrorPatience time.Duration
	MaxChecks                   int // 0: no limit

	Project Project

	sources     [fieldCount]Source
	projectFile trust.File
	untrusted   []assignment // held back until ApplyTrust
	personal    []assignment // the project's, and never applied
}

// Layer is a place where settings are made. A greater layer wins.
type Layer int

// The layers, weakest first.
const (
	layerDefault Layer = iota
	layerUser
	LayerProject
	LayerEnvironment
	LayerFlag
)

func (l Layer) String() string {
	return [...]string{"default", "user", "project", "environment", "flag"}[l]
}

// MarshalText gives the layer's name.
func (l Layer) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// Source says where a value came from.
type Source struct {
	Layer Layer  `json:"source"`
	Where string `json:"where,omitempty"` // PATH:LINE, the variable or the flag
}

// Entry is a setting as `shepherd config` shows it.
type Entry struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	Source
}

// assignment is one attempt to set a setting. The zero value is none.
type assignment struct {
	name, text string
	source     Source
}

// Defaults returns the settings with nothing configured.
func Defaults() Settings {
	return Settings{
		Herd: "default", SSH: "ssh", StaleAfter: 5 * time.Minute, MaxRunning: 4, MaxDepth: 5,
		GraceTurns: 5, CloseGrace: 5 * time.Second, LogLimit: 64 << 20, CheckAttempts: 3, MaxChecks: 2,
		ErrorBackoff: 30 * time.Second, ErrorPatience: 12 * time.Hour, Terminal: pane.Terminal{Theme: "auto", DetachKey: "C-]"},
	}
}

// Load resolves every layer but the flags for a command run in dir, which is
// "" if that folder is gone. A project's commands wait for ApplyTrust.
func Load(dir string, getenv func(string) string) (Settings, error) {
	s := Defaults()
	s.Project = findProject(dir, getenv("HOME"))
	if err := s.loadUser(UserDir(getenv)); err != nil {
		return Settings{}, err
	}
	if err := s.loadProject(); err != nil {
		return Settings{}, err
	}
	for _, field := range fields {
		variable := "SHEPHERD_" + strings.ToUpper(field.name)
		if text := getenv(variable); text != "" {
			if err := s.apply(assignment{field.name, text, Source{LayerEnvironment, variable}}); err != nil {
				return Settings{}, err
			}
		}
	}
	return s, nil
}

// UserDir returns the folder of the user's own settings and definitions, or ""
// if the environment names no home.
func UserDir(getenv func(string) string) string {
	// The XDG specification has a relative path ignored. It would also let the
	// working folder pass for the user.
	if config := getenv("XDG_CONFIG_HOME"); filepath.IsAbs(config) {
		return filepath.Join(config, "shepherd")
	}
	if home := getenv("HOME"); filepath.IsAbs(home) {
		return filepath.Join(home, ".config", "shepherd")
	}
	return ""
}

// SetFlag applies a flag, named with dashes or underscores.
func (s *Settings) SetFlag(name, text string) error {
	flag := "--" + strings.ReplaceAll(name, "_", "-")
	return s.apply(assignment{strings.ReplaceAll(name, "-", "_"), text, Source{LayerFlag, flag}})
}

// ApplyTrust lets the project's harness and commands count if the store allows its file.
func (s *Settings) ApplyTrust(store trust.Store) (err error) {
	if s.untrusted == nil || !store.Allows(s.projectFile) {
		return nil
	}
	for _, held := range s.untrusted {
		err = cmp.Or(err, s.apply(held))
	}
	s.untrusted = nil
	return err
}

// RequireTrust fails if one of the named settings would be the project's, were that trusted.
func (s *Settings) RequireTrust(names ...string) error {
	for _, held := range s.untrusted {
		if slices.Contains(names, held.name) && s.Source(held.name).Layer < LayerProject {
			return fmt.Errorf("%s: %s is a command of the project's, and is not trusted as the file now stands; read it, then run `shepherd trust` in %s",
				held.source.Where, held.name, s.Project.Root)
		}
	}
	return nil
}

// AtTop is a setting's shell line as it is run from the top of a checkout. One from a subfolder's settings runs in that subfolder.
func (s *Settings) AtTop(name, line string) string {
	folder := filepath.Dir(filepath.Dir(s.projectFile.Path))
	within, err := filepath.Rel(checkoutOf(folder), folder)
	if line == "" || s.Source(name).Layer != LayerProject || err != nil || within == "." {
		return line
	}
	return "cd './" + strings.ReplaceAll(within, "'", `'\''`) + "' || exit; " + line
}

// SSHCommand is the setting ssh as a program and its first arguments. A shell reads it, as git has one read core.sshCommand.
func (s *Settings) SSHCommand() []string {
	if s.SSH == "" || s.SSH == Defaults().SSH {
		return []string{Defaults().SSH}
	}
	return []string{"/bin/sh", "-c", "exec " + s.SSH + ` "$@"`, "ssh"}
}

// ProjectFiles returns the project's settings file, if it has one, as
// `shepherd trust` allows it.
func (s *Settings) ProjectFiles() []trust.File {
	if s.projectFile.Path == "" {
		return nil
	}
	return []trust.File{s.projectFile}
}

// Ignored has a line for each setting of the project's that does not count.
func (s *Settings) Ignored() []string {
	var lines []string
	for _, held := range s.untrusted {
		if held.name == "harness" {
			lines = append(lines, held.source.Where+": harness is ignored until you run `shepherd trust`")
		} else {
			lines = append(lines, held.source.Where+": "+held.name+" needs `shepherd trust`; until then, what would run it is refused")
		}
	}
	for _, held := range s.personal {
		lines = append(lines, held.source.Where+": "+held.name+" is ignored, as a project cannot set it; move it to your own config.toml")
	}
	return lines
}

// Entries lists every setting with its value and source.
func (s *Settings) Entries() []Entry {
	entries := make([]Entry, len(fields))
	for i, field := range fields {
		entries[i] = Entry{field.name, field.value(s).String(), s.sources[i]}
	}
	return entries
}

// Source returns where the named setting was made; it is the default layer for
// a name that is no setting.
func (s *Settings) Source(name string) Source {
	i, err := fieldIndex(name)
	if err != nil {
		return Source{}
	}
	return s.sources[i]
}

// apply makes an assignment, unless a greater layer has made its own.
func (s *Settings) apply(a assignment) error {
	i, err := fieldIndex(a.name)
	if err != nil {
		return fmt.Errorf("%s: %w", a.source.Where, err)
	}
	if a.source.Layer < s.sources[i].Layer {
		return nil
	}
	if err := fields[i].value(s).Set(strings.TrimSpace(a.text)); err != nil {
		return fmt.Errorf("%s: %s: %w", a.source.Where, a.name, err)
	}
	s.sources[i] = a.source
	return nil
}
