package worktree

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ErrOccupied means that a worktree was kept because it is some process's working folder.
var ErrOccupied = errors.New("a process is at work in it")

// Occupants lists, in order, the processes whose working folder is in the worktree.
// It leaves out except, this process, our own git calls and views, and those that it may not look at.
func Occupants(w Worktree, except []int) (pids []int) {
	if w.Path == "" {
		return nil
	}
	for pid, dir := range workingFolders() {
		if !strings.HasPrefix(dir+"/", w.Path+"/") || pid == os.Getpid() || slices.Contains(except, pid) {
			continue
		}
		// One that has just ended has no arguments.
		if args := arguments(pid); len(args) > 0 && !slices.Contains(args, noMonitor) && !isView(args) {
			pids = append(pids, pid)
		}
	}
	slices.Sort(pids)
	return pids
}

// isView knows _view, open and a launch with --open. They only follow their child's folder, for tmux to see.
// If a person's shell started one there, that shell is an occupant itself.
func isView(args []string) bool {
	own, _ := os.Executable()
	program := filepath.Base(args[0])
	return (program == "shepherd" || program == filepath.Base(own)) && slices.ContainsFunc(args[1:], func(arg string) bool {
		word, _, _ := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		return word == "_view" || word == "open"
	})
}
