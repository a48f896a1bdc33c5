// Package launch describes how a child is to be started, and turns that
// description into what its holder runs.
package launch

import (
	"encoding/base64"
	"strings"
	"sync"
	"syscall"
	"time"

	"shepherd/internal/git/worktree"
	"shepherd/internal/launch/agentdef"
	"shepherd/internal/launch/harness"
	"shepherd/pane"
	"shepherd/pane/mux"
)

// Plan is a launch without its environment, which is never stored with it.
type Plan struct {
	// Command is the program and the user's arguments, and Path where the program was found.
	Command Words  `json:"command"`
	Path    string `json:"path"`
	Dir     string `json:"dir"`
	// Exe is the shepherd that the child and its holder use.
	Exe string `json:"exe"`
	// Umask is the caller's.
	Umask *int `json:"umask,omitempty"`
	// Overrides are the names that --env set.
	Overrides []string `json:"overrides,omitempty"`

	Cols       int            `json:"cols"`
	Rows       int            `json:"rows"`
	LogLimit   int64          `json:"logLimit"`
	CloseGrace time.Duration  `json:"closeGrace"`
	Patterns   []pane.Pattern `json:"patterns,omitempty"`
	// Unattended marks the command of a run, which must not sit unseen in a pager or at a prompt.
	Unattended bool `json:"unattended,omitempty"`

	Role *agentdef.Role `json:"role,omitempty"`
	Lead bool           `json:"lead,omitempty"`
	// Conversation is the one to continue.
	Conversation string `json:"conversation,omitempty"`

	Target   mux.Target         `json:"target,omitzero"`
	Worktree *worktree.Worktree `json:"worktree,omitempty"`

	// The rest is learnt at the launch.
	Pane  *mux.Pane      `json:"pane,omitempty"`
	Trail *harness.Trail `json:"trail,omitempty"`
}

// Harness is the agent program that the plan starts, or empty.
func (p Plan) Harness() harness.Name {
	if p.Role == nil {
		return ""
	}
	return harness.Name(p.Role.Harness)
}

// WorkDir is the folder that the child starts in.
func (p Plan) WorkDir() string {
	if p.Worktree != nil && p.Worktree.Path != "" {
		return p.Worktree.Dir()
	}
	return p.Dir
}

// Reading the mask takes a change, which two readers at once could leave in place.
var umaskRead sync.Mutex

// OwnUmask is this process's mask, for a Plan.
func OwnUmask() *int {
	umaskRead.Lock()
	defer umaskRead.Unlock()
	mask := syscall.Umask(0o077)
	syscall.Umask(mask)
	return &mask
}

// Words are arguments or variables. They need not be UTF-8, which JSON would force on them.
type Words []string

func (w Words) bytes() (joined []byte) {
	for _, word := range w {
		joined = append(append(joined, word...), 0)
	}
	return joined
}

func wordsOf(joined []byte) Words {
	words := strings.Split(string(joined), "\x00")
	return words[:len(words)-1]
}

// MarshalText gives the words in base64, each ended by a zero byte.
func (w Words) MarshalText() ([]byte, error) {
	return base64.StdEncoding.AppendEncode(nil, w.bytes()), nil
}

// UnmarshalText undoes MarshalText.
func (w *Words) UnmarshalText(text []byte) error {
	joined, err := base64.StdEncoding.AppendDecode(nil, text)
	*w = wordsOf(joined)
	return err
}

// Lookup returns the last value of a variable.
func (w Words) Lookup(name string) (value string, found bool) {
	for _, entry := range w {
		if v, ok := strings.CutPrefix(entry, name+"="); ok {
			value, found = v, true
		}
	}
	return value, found
}
