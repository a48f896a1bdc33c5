package proc

import (
	"encoding/binary"
	"strings"

	"golang.org/x/sys/unix"
)

// AdoptOrphans does nothing: macOS gives every orphan to launchd.
func AdoptOrphans() error { return nil }

// SignalRemovals does nothing: macOS has no such signal.
func SignalRemovals(string) error { return nil }

// BlockedReading reports false: macOS does not tell.
func BlockedReading(string) bool { return false }

// Polling reports false: macOS does not tell.
func Polling([]int, string) bool { return false }

func inspect(pid int) (process, error) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return process{}, err
	}
	const noTerminal = -1 // a tmux client has one
	return process{
		parent: int(info.Eproc.Ppid),
		args:   arguments(pid),
		tmux:   unix.ByteSliceToString(info.Proc.P_comm[:]) == "tmux" && info.Eproc.Tdev == noTerminal,
	}, nil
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
