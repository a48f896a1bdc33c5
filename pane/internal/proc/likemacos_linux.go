package proc

import (
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// These give the build tag likemacos what macOS tells of a process.

func environment(pid int) []string {
	entries, _ := readSmall(procDir(pid) + "/environ")
	return strings.Split(string(entries), "\x00")
}

func groupMembers(group int) []int {
	return slices.DeleteFunc(all(), func(pid int) bool {
		id, err := unix.Getpgid(pid)
		return err != nil || id != group || group == 0
	})
}

func activityOf(pid int) (a activity) {
	for _, thread := range threadDirs(pid) {
		s, err := readStatus(thread)
		a.running = a.running || err == nil && !s.asleep && !s.stopped && !s.zombie
		a.switches += count(thread+"/status", "\nvoluntary_ctxt_switches:")
	}
	a.calls = count(procDir(pid)+"/io", "syscr:") + count(procDir(pid)+"/io", "syscw:")
	return a
}

func count(path, label string) int64 {
	text, _ := readSmall(path)
	_, rest, _ := strings.Cut(string(text), label)
	digits, _, _ := strings.Cut(rest, "\n")
	n, _ := strconv.ParseInt(strings.TrimSpace(digits), 10, 64)
	return n
}
