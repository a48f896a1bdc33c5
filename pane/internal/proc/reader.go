package proc

import (
	"maps"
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
	// Canonical and Echoes both hold as a shell leaves it for a command.
	Canonical() bool
	Echoes() bool
}

// activity is what a process has done so far. It is zero for another user's.
type activity struct {
	switches, calls int64
	running         bool
}

func wakesReader(t Terminal) bool {
	// A timer may fire in the microseconds of one try, but not of two.
	woken := wake(t, groupMembers(t.Foreground()))
	// On a busy machine one may still be waiting for a processor, and cannot be tried again.
	return anyRunning(woken) || len(wake(t, woken)) > 0
}

// wake returns those of the processes that were asleep, woke with the readers, and made no system call.
func wake(t Terminal, pids []int) (woken []int) {
	const patience = 20 * time.Millisecond
	asleep := map[int]activity{}
	for _, pid := range pids {
		if a := activityOf(pid); !a.running {
			asleep[pid] = a
		}
	}
	if len(asleep) == 0 {
		return nil
	}
	t.WakeReaders()
	// All are looked at before any is waited for, to leave a timer no time.
	maps.DeleteFunc(asleep, func(pid int, before activity) bool { return activityOf(pid) == before })
	began := time.Now()
	for pid, before := range asleep {
		now := activityOf(pid)
		for ; now.running && now.calls == before.calls && time.Since(began) < patience; now = activityOf(pid) {
			time.Sleep(patience / 100)
		}
		if now.calls == before.calls {
			woken = append(woken, pid)
		}
	}
	return woken
}

func anyRunning(pids []int) bool {
	return slices.ContainsFunc(pids, func(pid int) bool { return activityOf(pid).running })
}

// awaitsKeys finds those that wakesReader cannot: a line editor, which waits in select or
// kevent, and sudo, whose counts are hidden. Both have changed the terminal's mode.
func awaitsKeys(t Terminal) bool {
	members := groupMembers(t.Foreground())
	hidden := func(pid int) bool { return activityOf(pid) == activity{} }
	return (!t.Canonical() || !t.Echoes() && slices.ContainsFunc(members, hidden)) && !anyRunning(members)
}
