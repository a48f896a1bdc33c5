// Package home names the files in which one Shepherd keeps its state, and the
// variables that tie a child to it.
package home

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"shepherd/internal/sys/disk"
	"shepherd/pane"
)

// The variables that a child is started with.
const (
	HomeVar   = "SHEPHERD_HOME"
	ChildVar  = "SHEPHERD_CHILD"
	HerdVar   = "SHEPHERD_HERD"
	OutboxVar = "SHEPHERD_OUTBOX"
	// These are set only in a worktree.
	ProjectVar  = "SHEPHERD_PROJECT"
	WorktreeVar = "SHEPHERD_WORKTREE"
	PortVar     = "SHEPHERD_PORT"
)

// Home is the absolute path of the folder.
type Home string

// Find returns the home that the environment names; else that of the holder
// above this process, if a child has stripped its environment; else the user's.
func Find() (Home, error) {
	if dir := os.Getenv(HomeVar); dir != "" {
		dir, err := filepath.Abs(dir)
		return Home(dir), err
	}
	if dir, ok := pane.HolderOf(os.Getpid()); ok {
		return Home(filepath.Dir(filepath.Dir(ChildFolder(dir)))), nil
	}
	if state := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(state) {
		return Home(filepath.Join(state, "shepherd")), nil
	}
	user, err := os.UserHomeDir()
	if err != nil {
		return "", errors.New("there is nowhere to keep state: set HOME or " + HomeVar)
	}
	return Home(filepath.Join(user, ".local", "state", "shepherd")), nil
}

// StepsFolder is where a child keeps the holders of its set-up, checks, landings and tear-down.
const StepsFolder = "steps"

// ChildFolder is the folder of the child that a holder's folder is, or belongs to.
func ChildFolder(holder string) string {
	if above := filepath.Dir(holder); filepath.Base(above) == StepsFolder {
		return filepath.Dir(above)
	}
	return holder
}

func (h Home) file(names ...string) string {
	return filepath.Join(string(h), filepath.Join(names...))
}

// Store is the database.
func (h Home) Store() string { return h.file("state.db") }

// Socket is where the daemon listens.
func (h Home) Socket() string { return h.file("daemon.sock") }

// DaemonLock is held by the daemon while it lives.
func (h Home) DaemonLock() string { return h.file("daemon.lock") }

// StartLock is held by whoever is starting a daemon.
func (h Home) StartLock() string { return h.file("start.lock") }

// Log is the daemon's standard error.
func (h Home) Log() string { return h.file("daemon.log") }

// StopMark exists while the daemon is down on purpose.
func (h Home) StopMark() string { return h.file("stopped") }

// Terminal has the colours and abilities of the terminal that was last seen.
func (h Home) Terminal() string { return h.file("terminal.json") }

// SSHAgents has a link for each ssh agent with which a child was launched.
func (h Home) SSHAgents() string { return h.file("ssh") }

// Children holds a folder for each child.
func (h Home) Children() string { return h.file("children") }

// Child is the folder of the child with this id.
func (h Home) Child(id string) string { return h.file("children", id) }

// Outbox is where that child may leave requests.
func (h Home) Outbox(id string) string { return h.file("children", id, "outbox") }

// Step is a link to the folder of that child's latest step of a kind.
func (h Home) Step(id, kind string) string { return h.file("children", id, StepsFolder, kind) }

// StepRun is such a folder. Each run has its own, as the holder of the one before may not have left.
func (h Home) StepRun(id, kind, run string) string { return h.Step(id, kind) + "-" + run }

// Environments holds those of the launches that have not started.
func (h Home) Environments() string { return h.file("environments") }

// Pipes holds the inputs that are kept for commands, and a locked file for each caller that waits at a command's pipes.
func (h Home) Pipes() string { return h.file("pipes") }

// Cleared names the cleared children whose folders were still being read.
func (h Home) Cleared() string { return h.file("cleared") }

// Worktree is where the checkout with this name goes.
func (h Home) Worktree(name string) string { return h.file("worktrees", name) }

// Ports has a file for each block of ports that a worktree has.
func (h Home) Ports() string { return h.file("ports") }

// Kept has the ignored files of the worktrees that have landed.
func (h Home) Kept() string { return h.file("kept") }

// Claim makes the folder, for the user alone. It refuses one that is another's, or everybody's.
func (h Home) Claim() error {
	if strings.ContainsRune(string(h), os.PathListSeparator) {
		return fmt.Errorf("the home %s has a ':', so it cannot go on a child's PATH; set %s to another folder", h, HomeVar)
	}
	if err := os.MkdirAll(string(h), 0o700); err != nil {
		return err
	}
	info, err := os.Stat(string(h))
	switch {
	case err != nil:
		return err
	case int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid():
		return fmt.Errorf("the home %s belongs to another user; set %s to a folder of your own", h, HomeVar)
	case info.Mode()&fs.ModeSticky != 0:
		return fmt.Errorf("the home %s is a shared folder; set %s to a folder of your own", h, HomeVar)
	case info.Mode().Perm() != 0o700:
		return os.Chmod(string(h), 0o700)
	}
	return nil
}

// OwnChild is the id of the child of this home whose variables this process has, if any.
func (h Home) OwnChild() string {
	outbox := os.Getenv(OutboxVar)
	if id := filepath.Base(filepath.Dir(outbox)); outbox == h.Outbox(id) {
		return id
	}
	return ""
}

// Unused reports whether no daemon has ever run here.
func (h Home) Unused() bool {
	_, err := os.Stat(h.Store())
	return errors.Is(err, fs.ErrNotExist)
}

// Stopped reports whether the daemon was stopped on purpose.
func (h Home) Stopped() bool {
	_, err := os.Stat(h.StopMark())
	return err == nil
}

const shutDownNote = "shut down\n"

// MarkStopped notes that the daemon is down on purpose, and whether it took the children with it.
func (h Home) MarkStopped(shutDown bool) error {
	if shutDown && disk.Replace(h.StopMark(), []byte(shutDownNote)) == nil {
		return nil
	}
	return os.WriteFile(h.StopMark(), nil, 0o600)
}

// ShutDown reports whether the daemon was stopped along with every child.
func (h Home) ShutDown() bool {
	note, _ := os.ReadFile(h.StopMark())
	return string(note) == shutDownNote
}

// Without returns environ without the named variables.
func Without(environ []string, names ...string) []string {
	return slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(names, name)
	})
}

// Anonymous returns environ without a child's identity or a pane's, and
// without what tells a program that its terminal shows images.
func Anonymous(environ []string) []string {
	return Without(environ, "SHEPHERD_HOLDER", ChildVar, HerdVar, OutboxVar, ProjectVar, WorktreeVar, PortVar,
		"TMUX", "TMUX_PANE", "ZELLIJ", "ZELLIJ_PANE_ID", "ZELLIJ_SESSION_NAME", "STY", "WINDOW", "TERM_SESSION_ID", "COLUMNS", "LINES",
		"TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TERM_FEATURES", "LC_TERMINAL", "LC_TERMINAL_VERSION",
		"KITTY_WINDOW_ID", "KITTY_PID", "GHOSTTY_RESOURCES_DIR", "GHOSTTY_BIN_DIR", "WEZTERM_PANE", "WEZTERM_EXECUTABLE",
		"WARP_SESSION_ID", "WARP_TERMINAL_SESSION_UUID", "ITERM_SESSION_ID", "ITERM_PROFILE", "KONSOLE_VERSION", "MLTERM", "TERMINOLOGY")
}
