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

// Own lists this process's Descendants, and the orphans in the session that it leads.
func Own(spared int) []int {
	return withDescendants(append(children(os.Getpid()), sessionMembers(os.Getpid())...), spared)
}

// HangUpWithParent does nothing: macOS has no such signal.
func HangUpWithParent(*syscall.SysProcAttr) {}

// AnyDraining reports false: macOS does not tell.
func AnyDraining([]int) bool { return false }

// SignalRemovals does nothing: macOS has no such signal.
func SignalRemovals(string) error { return nil }

// BlockedReading reports false: macOS does not tell.
func BlockedReading(string) bool { return false }

// Polling reports false: macOS does not tell.
func Polling([]int, string) bool { return false }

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

func sessionMark(int) string { return "" }

func peer(socket int) int {
	pid, _ := unix.GetsockoptInt(socket, unix.SOL_LOCAL, unix.LOCAL_PEERPID)
	return pid
}

func all() (pids []int) {
	processes, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	for i := range processes {
		pids = append(pids, int(processes[i].Proc.P_pid))
	}
	return pids
}

// arguments reads kern.procargs2: a count, the executable's path, padding, then the arguments.
func arguments(pid int) []string {
	raw, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil || len(raw) < 4 {
		return nil
	}
	_, rest, _ := strings.Cut(string(raw[4:]), "\x00")
	args := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	return args[:min(int(binary.NativeEndian.Uint32(raw)), len(args))]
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
