package proc

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"shepherd/internal/sys/system"
)

// AdoptOrphans makes this process the parent of every descendant that loses its own.
func AdoptOrphans() error {
	if system.LikeMacOS {
		return nil
	}
	return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
}

func hasChildren() bool {
	return !errors.Is(unix.Waitid(unix.P_ALL, 0, new(unix.Siginfo), unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil), unix.ECHILD)
}

// HangUpWithParent has a new process sent SIGHUP if this one dies.
func HangUpWithParent(attr *syscall.SysProcAttr) {
	if !system.LikeMacOS {
		attr.Pdeathsig = syscall.SIGHUP
	}
}

// SignalRemovals has this process sent SIGIO whenever a name is removed from dir.
// Unlike inotify instances, these watches have no limit for each user.
func SignalRemovals(dir string) error {
	if system.LikeMacOS {
		return nil
	}
	const dnDelete, dnMultishot = 0x8, 0x80000000
	fd, err := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	if _, _, errno := unix.Syscall(unix.SYS_FCNTL, uintptr(fd), unix.F_NOTIFY, dnDelete|dnMultishot); errno != 0 {
		return errno
	}
	return nil
}

func procDir(pid int) string { return "/proc/" + strconv.Itoa(pid) }

// readSmall is os.ReadFile in three system calls and not ten, as every request
// has each of its caller's ancestors read. These files come whole if there is room.
func readSmall(path string) ([]byte, error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return os.ReadFile(path)
	}
	defer unix.Close(fd)
	data := make([]byte, 1536)
	if n, err := unix.Read(fd, data); err == nil && n < len(data) {
		return data[:n], nil
	}
	return os.ReadFile(path)
}

func statusOf(pid int) (status, error) { return readStatus(procDir(pid)) }

// readStatus reads the folder of a process or of a thread.
func readStatus(dir string) (status, error) {
	stat, err := readSmall(dir + "/stat")
	if err != nil {
		return status{}, err
	}
	// "PID (NAME) STATE PARENT ...", where the name may hold anything.
	const startField = 19
	start, end := bytes.IndexByte(stat, '('), bytes.LastIndexByte(stat, ')')
	fields := bytes.Fields(stat[end+1:])
	if start < 0 || end < start || len(fields) <= startField {
		return status{}, fmt.Errorf("%s: unreadable stat", dir)
	}
	state := fields[0][0]
	s := status{asleep: state == 'S', stopped: state == 'T' || state == 't', zombie: state == 'Z' || state == 'X', tmux: string(stat[start+1:end]) == "tmux: server"}
	s.started, _ = strconv.ParseInt(string(fields[startField]), 10, 64)
	s.parent, err = strconv.Atoi(string(fields[1]))
	return s, err
}

var bootID = sync.OnceValue(func() string {
	id, _ := readSmall("/proc/sys/kernel/random/boot_id")
	return string(bytes.TrimSpace(id))
})

func (s status) start() string { return bootID() + "/" + strconv.FormatInt(s.started, 10) }

// sessionMark uses the scheduler's group, which has a new number for every session of a boot.
func sessionMark(pid int) string {
	if system.LikeMacOS {
		return markOf(pid)
	}
	line, _ := readSmall(procDir(pid) + "/autogroup")
	if group, _, ok := bytes.Cut(line, []byte(" ")); ok {
		return bootID() + string(group)
	}
	return ""
}

func arguments(pid int) []string {
	line, _ := readSmall(procDir(pid) + "/cmdline")
	return strings.Split(strings.TrimSuffix(string(line), "\x00"), "\x00")
}

func peer(socket int) int {
	if cred, err := unix.GetsockoptUcred(socket, unix.SOL_SOCKET, unix.SO_PEERCRED); err == nil {
		return int(cred.Pid)
	}
	return 0
}

func all() (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

func threadDirs(pid int) []string {
	entries, _ := os.ReadDir(procDir(pid) + "/task")
	dirs := make([]string, len(entries))
	for i, entry := range entries {
		dirs[i] = procDir(pid) + "/task/" + entry.Name()
	}
	return dirs
}

// AwaitSignalHandlers returns once this process has handled the signals that it has
// taken from the kernel. A thread that was seen asleep is not amid a handler.
func AwaitSignalHandlers() {
	deadline := time.Now().Add(time.Second)
	for _, thread := range threadDirs(os.Getpid()) {
		for filepath.Base(thread) != strconv.Itoa(unix.Gettid()) && time.Now().Before(deadline) {
			if s, err := readStatus(thread); err != nil || s.asleep {
				break
			}
			_ = unix.Nanosleep(&unix.Timespec{Nsec: 20_000}, nil) // time.Sleep would take a millisecond
		}
	}
}

func children(pid int) []int {
	var pids []int
	for _, thread := range threadDirs(pid) {
		list, _ := os.ReadFile(thread + "/children")
		for field := range strings.FieldsSeq(string(list)) {
			if child, err := strconv.Atoi(field); err == nil {
				pids = append(pids, child)
			}
		}
	}
	return pids
}

// placement is this process's limits, control group, processors and standing with the out-of-memory killer.
func placement() string {
	var processors unix.CPUSet
	_ = unix.SchedGetaffinity(unix.Getpid(), &processors)
	text := fmt.Sprint(processors)
	for _, name := range []string{"limits", "cgroup", "oom_score_adj"} {
		content, _ := readSmall("/proc/self/" + name)
		text += string(content)
	}
	return text
}
