//go:build linux

// Package durability tests the real binary against crashes, upgrades, floods
// and awkward machines. It holds tests alone.
package durability

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"shepherd/internal/testing/rig"
)

// The first arguments with which the tests run their own binary as a helper.
const sandboxRole, workerRole = "sandbox", "worker"

// runTests is replaced under the build tag hosts.
var runTests = rig.Main

func TestMain(m *testing.M) {
	var err error
	switch {
	case len(os.Args) > 2 && os.Args[1] == sandboxRole:
		err = runWithoutSockets(os.Args[2:])
	case len(os.Args) > 2 && os.Args[1] == workerRole:
		err = work(os.Args[2] == onHost)
	default:
		runTests(m)
	}
	fmt.Fprintln(os.Stderr, err)
	os.Exit(1)
}

// sandboxed is a command whose every connect fails, as in an agent's sandbox.
func sandboxed(command ...string) []string {
	return append([]string{must(os.Executable()), sandboxRole}, command...)
}

func runWithoutSockets(command []string) error {
	path, err := exec.LookPath(command[0])
	if err != nil {
		return err
	}
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS},
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: unix.SYS_CONNECT, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	// Both settings are the thread's, and exec keeps those of the thread that calls it.
	runtime.LockOSThread()
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&program))); errno != 0 {
		return errno
	}
	return syscall.Exec(path, command, os.Environ())
}
