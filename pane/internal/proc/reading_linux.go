package proc

import (
	"encoding/binary"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"shepherd/internal/sys/system"
)

// BlockedReading reports whether any process, even a setuid one, sits in read(2) on a terminal.
func BlockedReading(t Terminal) bool {
	if system.LikeMacOS {
		return wakesReader(t)
	}
	fd, err := unix.Open(t.Name(), unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)

	// The fork must run none of Go's signal handlers.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var every, before unix.Sigset_t
	for i := range every.Val {
		every.Val[i]--
	}
	if unix.PthreadSigmask(unix.SIG_SETMASK, &every, &before) != nil {
		return false
	}
	pid, errno := forkEmptyRead(uintptr(fd))
	_ = unix.PthreadSigmask(unix.SIG_SETMASK, &before, nil)
	if errno != 0 {
		return false
	}
	var result unix.WaitStatus
	_, err = unix.Wait4(int(pid), &result, unix.WCLONE, nil)
	return err == nil && result.ExitStatus() == int(unix.EAGAIN)
}

// forkEmptyRead starts a process that exits with the error of an empty read. A
// terminal admits one reader at a time, and such a read takes no input and fails
// only if it cannot have its turn. The caller cannot try it, since job control
// refuses any read to a process of the terminal's session that is in the background.
//
// The fork has no runtime, so it may only make system calls. It sends no SIGCHLD,
// which hides it from a wait for any child.
//
//go:nosplit
//go:norace
func forkEmptyRead(fd uintptr) (pid uintptr, errno syscall.Errno) {
	if pid, _, errno = syscall.RawSyscall6(unix.SYS_CLONE, 0, 0, 0, 0, 0, 0); pid == 0 && errno == 0 {
		_, _, _ = syscall.RawSyscall6(unix.SYS_SETSID, 0, 0, 0, 0, 0, 0)
		_, _, errno = syscall.RawSyscall6(unix.SYS_READ, fd, 0, 0, 0, 0, 0)
		_, _, _ = syscall.RawSyscall6(unix.SYS_EXIT_GROUP, uintptr(errno), 0, 0, 0, 0, 0)
	}
	return pid, errno
}

// Polling reports whether a descendant sits in select, poll or epoll,
// waiting for input from a terminal, as line editors do.
func Polling(t Terminal) bool {
	if system.LikeMacOS {
		return awaitsKeys(t)
	}
	for _, pid := range Descendants(os.Getpid(), 0) {
		for _, thread := range threadDirs(pid) {
			if slices.ContainsFunc(awaitedDescriptors(thread), func(fd int) bool {
				target, _ := os.Readlink(thread + "/fd/" + strconv.Itoa(fd))
				return target == t.Name() || target == "/dev/tty"
			}) {
				return true
			}
		}
	}
	return false
}

// maxAwaited bounds the search: a program at a prompt watches few descriptors.
const maxAwaited = 64

func awaitedDescriptors(thread string) []int {
	text, _ := os.ReadFile(thread + "/syscall")
	fields := strings.Fields(string(text))
	if len(fields) < 3 {
		return nil
	}
	call, _ := strconv.Atoi(fields[0])
	first, _ := strconv.ParseUint(fields[1], 0, 64)
	second, _ := strconv.ParseUint(fields[2], 0, 64)
	switch call {
	case unix.SYS_PSELECT6, oldSelect:
		return selected(memory(thread, second, maxAwaited/8), min(first, maxAwaited))
	case unix.SYS_PPOLL, oldPoll:
		return polled(memory(thread, first, min(second, maxAwaited)*pollEntrySize))
	case unix.SYS_EPOLL_PWAIT, unix.SYS_EPOLL_PWAIT2, oldEpollWait:
		return epolled(thread + "/fdinfo/" + strconv.FormatUint(first, 10))
	}
	return nil
}

func memory(thread string, address, size uint64) []byte {
	file, err := os.Open(thread + "/mem")
	if err != nil {
		return nil
	}
	defer file.Close()
	data := make([]byte, size)
	n, _ := file.ReadAt(data, int64(address))
	return data[:n]
}

func selected(set []byte, count uint64) (fds []int) {
	for fd := range min(int(count), len(set)*8) {
		if set[fd/8]>>(fd%8)&1 != 0 {
			fds = append(fds, fd)
		}
	}
	return fds
}

const pollEntrySize = 8

func polled(entries []byte) (fds []int) {
	for ; len(entries) >= pollEntrySize; entries = entries[pollEntrySize:] {
		if binary.NativeEndian.Uint16(entries[4:])&unix.POLLIN != 0 {
			fds = append(fds, int(int32(binary.NativeEndian.Uint32(entries))))
		}
	}
	return fds
}

// epolled reads lines such as "tfd: 17 events: 19 data: ...".
func epolled(info string) (fds []int) {
	text, _ := os.ReadFile(info)
	for line := range strings.Lines(string(text)) {
		if fields := strings.Fields(line); len(fields) >= 4 && fields[0] == "tfd:" && len(fds) < maxAwaited {
			fd, _ := strconv.Atoi(fields[1])
			if events, _ := strconv.ParseUint(fields[3], 16, 32); events&unix.EPOLLIN != 0 {
				fds = append(fds, fd)
			}
		}
	}
	return fds
}
