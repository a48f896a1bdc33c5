package pane

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"

	"shepherd/pane/internal/folder"
	"shepherd/pane/internal/proc"
)

// Leftovers returns, in order, the pids of the processes that an ended or lost child
// left and that still run, with their descendants. A lost child that survived its
// holder is one. The servers that End spares are not. While the child runs there
// are none, and once there are none it costs one system call.
func Leftovers(dir string) []int {
	var pids []int
	for _, id := range findLeftovers(folder.Dir(dir)).Processes {
		pids = append(pids, id.PID)
	}
	slices.Sort(pids)
	return pids
}

func findLeftovers(f folder.Dir) proc.Record {
	path := f.Path(folder.ProcessesFile)
	// The record is read last, since the holder rewrites it until it has recorded the exit.
	if _, err := os.Stat(path); err != nil || f.Running() {
		return proc.Record{}
	}
	record, err := f.ReadProcesses()
	if err != nil {
		return proc.Record{}
	}
	if record.Processes = record.Living(); len(record.Processes) == 0 {
		_ = os.Remove(path)
	}
	return record
}

// EndLeftovers ends a child's Leftovers, and returns once they are gone. They get
// SIGTERM, SIGHUP after half of grace, and SIGKILL after grace. It fails if some
// outlast that by 2 s, as another user's may.
func EndLeftovers(ctx context.Context, dir string, grace time.Duration) error {
	const killPatience, longestPause = 2 * time.Second, 50 * time.Millisecond
	f := folder.Dir(dir)
	record := findLeftovers(f)
	var saved []proc.Identity
	var sent syscall.Signal
	var refused error
	began, killed := time.Now(), time.Duration(0)
	// They are not this process's children, so nothing announces their end.
	for pause := time.Millisecond; len(record.Processes) > 0; pause = min(2*pause, longestPause) {
		if !slices.Equal(record.Processes, saved) {
			// A descendant whose parent dies could not be found again. Without room, go on all the same.
			_, saved = f.WriteProcesses(record), record.Processes
		}
		due := syscall.SIGTERM
		if waited := time.Since(began); waited >= grace {
			due, killed = syscall.SIGKILL, killed+pause
		} else if waited >= grace/2 {
			due = syscall.SIGHUP
		}
		if killed > killPatience {
			return errors.Join(fmt.Errorf("process %d, which the child left, does not end", saved[0].PID), refused)
		}
		if due != sent || due == syscall.SIGKILL { // again, for any that were being forked
			for _, id := range record.Processes {
				refused = cmp.Or(id.Signal(due), id.Signal(syscall.SIGCONT), refused)
			}
			sent = due
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pause):
		}
		record.Processes = record.Living()
	}
	return nil
}
