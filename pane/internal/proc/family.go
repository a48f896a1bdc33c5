package proc

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"shepherd/internal/sys/system"
)

// markVar is inherited by all that a child starts, and names its holder. Only macOS needs it.
// Package home leaves it out of what a child hands to the daemon.
const markVar = "SHEPHERD_HOLDER"

// Family is the processes that this one has started, directly or not.
//
// On Linux they stay its descendants. macOS gives every orphan to launchd, so there one
// is known by its session, by the mark in its environment, or by having been seen before.
type Family struct{ seen []Identity }

// Marked returns the environment for the first of a Family.
func Marked(env []string) []string {
	if !system.LikeMacOS {
		return env
	}
	env = slices.DeleteFunc(env, func(entry string) bool { return strings.HasPrefix(entry, markVar+"=") })
	return append(env, markVar+"="+markOf(os.Getpid()))
}

// Members lists them as Descendants does.
func (f *Family) Members(spared int) []int {
	self := os.Getpid()
	if !system.LikeMacOS {
		if !hasChildren() { // most children leave nothing, and this keeps /proc out of their exit
			return nil
		}
		return Descendants(self, spared)
	}
	roots := slices.Concat(children(self), sessionMembers(self), living(f.seen), markedOrphans())
	f.seen = identifyLiving(withDescendants(roots, spared))
	return living(f.seen)
}

func markedOrphans() []int {
	self, _ := statusOf(os.Getpid())
	mark := markOf(os.Getpid())
	return slices.DeleteFunc(all(), func(pid int) bool {
		s, err := statusOf(pid)
		if err != nil || s.started < self.started || pid == os.Getpid() {
			return true
		}
		// One with a parent is found through that, unless it is a server's. Under likemacos, an older subreaper may play launchd.
		parent, err := statusOf(s.parent)
		adopted := s.parent == 1 || runtime.GOOS == "linux" && err == nil && parent.started < self.started
		return !adopted || markOf(pid) != mark
	})
}

// markedHolder is the living holder that a process's mark names, or 0.
func markedHolder(pid int) int {
	number, start, _ := strings.Cut(markOf(pid), "/")
	if holder, _ := strconv.Atoi(number); holder != pid && (Identity{holder, start}).Alive() {
		return holder
	}
	return 0
}

// markOf is "" for a process with no mark, or whose environment the system hides.
func markOf(pid int) string {
	if pid == os.Getpid() {
		id, _ := Identify(pid)
		return fmt.Sprint(id.PID, "/", id.Start)
	}
	for _, entry := range environment(pid) {
		if mark, ok := strings.CutPrefix(entry, markVar+"="); ok {
			return mark
		}
	}
	return ""
}
