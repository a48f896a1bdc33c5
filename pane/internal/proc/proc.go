// Package proc reads the process tree: whose a process is, and what a child has started.
package proc

import (
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"shepherd/internal/sys/system"
)

// The first arguments that mark Shepherd's own long-lived processes.
const (
	HolderVerb = "_holder"
	DaemonVerb = "_daemon"
)

type status struct {
	parent                  int
	started                 int64 // in the system's own unit
	asleep, stopped, zombie bool
	tmux                    bool // it is a tmux server
}

type process struct {
	status
	args []string
}

func inspect(pid int) (process, error) {
	s, err := statusOf(pid)
	if err != nil {
		return process{}, err
	}
	return process{s, arguments(pid)}, nil
}

func (p process) holds() (dir string, ok bool) {
	if len(p.args) == 3 && p.args[1] == HolderVerb {
		return p.args[2], true
	}
	return "", false
}

// independent reports whether a process serves others than whoever happened to
// start it. A holder is one: it is adopted when the daemon above it dies.
func (p process) independent() bool {
	if len(p.args) < 2 {
		return p.tmux
	}
	zellij := filepath.Base(p.args[0]) == "zellij" && slices.Contains(p.args, "--server")
	return p.tmux || zellij || p.args[1] == DaemonVerb || p.args[1] == HolderVerb
}

// HolderOf returns the folder of the nearest holder at or above pid.
func HolderOf(pid int) (dir string, ok bool) {
	for pid > 1 {
		p, err := inspect(pid)
		if err != nil {
			break
		}
		if p.independent() {
			return p.holds()
		}
		if system.LikeMacOS && p.parent == 1 {
			p.parent = markedHolder(pid)
		}
		pid = p.parent
	}
	return "", false
}

// Descendants lists the processes below pid, parents first. It leaves out the
// spared one and independent servers, with all that runs below them.
func Descendants(pid, spared int) []int { return withDescendants(children(pid), spared) }

func withDescendants(queue []int, spared int) (found []int) {
	for seen := map[int]bool{spared: true}; len(queue) > 0; queue = queue[1:] {
		if p, err := inspect(queue[0]); err == nil && !seen[queue[0]] && !p.independent() {
			seen[queue[0]], found = true, append(found, queue[0])
			queue = append(queue, children(queue[0])...)
		}
	}
	return found
}

// sessionMembers lists the processes of a session, but for its leader.
func sessionMembers(session int) []int {
	return slices.DeleteFunc(all(), func(pid int) bool {
		id, err := unix.Getsid(pid)
		return err != nil || id != session || pid == session
	})
}
