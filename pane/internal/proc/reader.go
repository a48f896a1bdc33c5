package proc

import (
	"slices"
	"time"
)

// macOS does not tell what a process waits for. But it wakes those that sit in read(2) on
// a terminal when asked to, and counts each one's context switches and system calls.
// A reader is one that wakes just then, and goes back to sleep within the same call.

// Terminal is the one that the caller's children run in.
type Terminal interface {
	Name() string
	// Foreground is the process group that has it, or 0.
	Foreground() int
	// WakeReaders wakes those that are blocked reading it, and gives them nothing.
	WakeReaders()
	// EchoesLines reports whether it is as a shell leaves it for a command.
	EchoesLines() bool
}

// activity is what a process has done so far. It is zero for another user's.
type activity struct {
	switches, calls int64
	running         bool
}

func wakesReader(t Terminal) bool {
	return slices.ContainsFunc(groupMembers(t.Foreground()), func(pid int) bool {
		// A timer may fire in the microseconds of one try, but not of both.
		for range 2 {
			woke, slept := tryWaking(t, pid)
			if !woke || !slept { // on a busy machine it may still be waiting for a processor
				return woke
			}
		}
		return true
	})
}

func tryWaking(t Terminal, pid int) (woke, slept bool) {
	const patience = 20 * time.Millisecond
	before := activityOf(pid)
	if before.running {
		return false, false
	}
	t.WakeReaders()
	now := activityOf(pid)
	for began := time.Now(); now.running && now.calls == before.calls && time.Since(began) < patience; now = activityOf(pid) {
		time.Sleep(patience / 100)
	}
	return now != before && now.calls == before.calls, !now.running
}

// awaitsKeys finds those that wakesReader cannot: a line editor, which waits in select or
// kevent, and sudo, whose counts are hidden. Both have changed the terminal's mode.
func awaitsKeys(t Terminal) bool {
	if t.EchoesLines() {
		return false
	}
	return !slices.ContainsFunc(groupMembers(t.Foreground()), func(pid int) bool { return activityOf(pid).running })
}
