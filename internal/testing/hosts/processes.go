//go:build hosts

package hosts

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"

	"shepherd/internal/testing/rig"
)

// Process is one on a host. Its PID is the test's number for it, not the host's.
type Process struct {
	PID     int
	Command string
}

// Processes lists those on the host whose command line, joined by spaces, matches pattern.
func (h *Host) Processes(pattern string) (found []Process) {
	if h.init == nil {
		return nil
	}
	wanted := regexp.MustCompile(pattern)
	own, _ := os.Readlink("/proc/" + h.pid() + "/ns/pid")
	dirs, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range dirs {
		pid, _ := strconv.Atoi(filepath.Base(dir))
		if namespace, _ := os.Readlink(dir + "/ns/pid"); namespace != own || pid == h.init.Process.Pid {
			continue
		}
		words, _ := os.ReadFile(dir + "/cmdline")
		if command := strings.TrimSpace(strings.ReplaceAll(string(words), "\x00", " ")); command != "" && wanted.MatchString(command) {
			found = append(found, Process{pid, command})
		}
	}
	return found
}

// Await waits until a process on the host matches pattern, or until none does.
func (h *Host) Await(pattern string, present bool) {
	if !poll(rig.Patience, func() bool { return len(h.Processes(pattern)) > 0 == present }) {
		h.site.t.Fatal(fmt.Sprintf("a match for %q should be %t among the processes of %s: %v", pattern, present, h.Name, h.Processes("")))
	}
}

// Signal sends a signal to the host's processes that match pattern, and returns how many there were.
func (h *Host) Signal(pattern string, signal syscall.Signal) int {
	found := h.Processes(pattern)
	for _, p := range found {
		_ = syscall.Kill(p.PID, signal)
	}
	return len(found)
}
