package worktree

import (
	"errors"
	"os"
	"slices"
	"strings"
)

// ErrOccupied means that a worktree was kept because it is some process's working folder.
var ErrOccupied = errors.New("a process is at work in it")

// Occupants lists, in order, the processes whose working folder is in the worktree.
// It leaves out except, this process, our own git calls, and those that it may not look at.
func Occupants(w Worktree, except []int) (pids []int) {
	if w.Path == "" {
		return nil
	}
	for pid, dir := range workingFolders() {
		if !strings.HasPrefix(dir+"/", w.Path+"/") || pid == os.Getpid() || slices.Contains(except, pid) {
			continue
		}
		// One that has just ended has no arguments.
		if args := arguments(pid); len(args) > 0 && !slices.Contains(args, noMonitor) {
			pids = append(pids, pid)
		}
	}
	slices.Sort(pids)
	return pids
}
