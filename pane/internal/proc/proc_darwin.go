package proc

import (
	"encoding/binary"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// AdoptOrphans does nothing: macOS gives every orphan to launchd.
func AdoptOrphans() error { return nil }

func hasChildren() bool { return len(children(os.Getpid())) > 0 }

// HangUpWithParent does nothing: macOS has no such signal.
func HangUpWithParent(*syscall.SysProcAttr) {}

// SignalRemovals does nothing: macOS has no such signal.
func SignalRemovals(string) error { return nil }

// BlockedReading reports whether one of the user's processes sits in read(2) on a terminal.
func BlockedReading(t Terminal) bool { return wakesReader(t) }

// Polling reports whether a process seems to wait for keys in some other way.
func Polling(t Terminal) bool { return awaitsKeys(t) }

// AwaitSignalHandlers gives other threads a moment: macOS does not tell what they do.
func AwaitSignalHandlers() { time.Sleep(time.Millisecond) }

func statusOf(pid int) (status, error) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return status{}, err
	}
	const noTerminal = -1 // a tmux client has one
	const stopped, zombie = 4, 5
	return status{
		parent:  int(info.Eproc.Ppid),
		started: info.Proc.P_starttime.Nano(),
		stopped: info.Proc.P_stat == stopped,
		zombie:  info.Proc.P_stat == zombie,
		tmux:    unix.ByteSliceToString(info.Proc.P_comm[:]) == "tmux" && info.Eproc.Tdev == noTerminal,
	}, nil
}

// start needs no boot's id, since it is a time of day.
func (s status) start() string { return strconv.FormatInt(s.started, 10) }

func sessionMark(pid int) string { return markOf(pid) }

func peer(socket int) int {
	pid, _ := unix.GetsockoptInt(socket, unix.SOL_LOCAL, unix.LOCAL_PEERPID)
	return pid
}

func all() []int                   { return list("kern.proc.all") }
func groupMembers(group int) []int { return list("kern.proc.pgrp", group) }

func list(name string, args ...int) (pids []int) {
	processes, _ := unix.SysctlKinfoProcSlice(name, args...)
	for i := range processes {
		pids = append(pids, int(processes[i].Proc.P_pid))
	}
	return pids
}

func arguments(pid int) []string {
	args, _ := launchOf(pid)
	return args
}

// environment is nil for an application that a child had launchd open, which
// gets the child's environment, but is the person's from then on.
func environment(pid int) []string {
	if coalitionOf(pid) != coalitionOf(os.Getpid()) {
		return nil
	}
	_, env := launchOf(pid)
	return env
}

// launchOf reads kern.procargs2: a count, the executable's path, padding, the arguments,
// and then the environment, unless the program is one that the system protects.
func launchOf(pid int) (args, env []string) {
	raw, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil || len(raw) < 4 {
		return nil, nil
	}
	_, rest, _ := strings.Cut(string(raw[4:]), "\x00")
	words := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	count := min(int(binary.NativeEndian.Uint32(raw)), len(words))
	return words[:count], words[count:]
}

func children(pid int) []int {
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	var pids []int
	for i := range all {
		if int(all[i].Eproc.Ppid) == pid {
			pids = append(pids, int(all[i].Proc.P_pid))
		}
	}
	return pids
}

// placement is empty, as no other process can change this one's limits.
func placement() string { return "" }
