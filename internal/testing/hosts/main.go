//go:build hosts

// Package hosts gives a test other machines: real sshd and real Slurm, on hosts that each
// have their own network, processes and files. It needs Linux and root, and the build tag
// hosts; scripts/test-hosts runs its tests.
//
// The host lap is the person's. It alone has shepherd, in /usr/local/bin, and the ssh key, and
// all that the test's rig.Rig runs as "shepherd" runs there. Every host has the accounts user
// (bash), zsh, fish and tcsh, whose profiles add ~/.local/bin to PATH. Hosts share the
// machine's /usr, read-only, and no other files but a cluster's home folders.
//
// Scripts describes the commands of test scripts, and New is the same for a test in Go.
package hosts

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"shepherd/internal/testing/rig"
)

const isolatedVar = "HOSTS_ISOLATED"

// isolate is process 1 of the tests. The temporary folder is in memory, and goes with it.
const isolate = `mount -t tmpfs -o mode=755 none /run && mkdir -m 1777 /run/tmp && ip link set lo up && TMPDIR=/run/tmp "$@"; exit`

// Main is a package's TestMain. It runs the tests in namespaces of their own, which reach no
// other network, and which the kernel takes down with all that is in them however the tests end.
func Main(m *testing.M) {
	switch name := filepath.Base(os.Args[0]); {
	case name == "on":
		os.Exit(enter(os.Args[1:]))
	case name == "shepherd":
		os.Exit(enter(append([]string{Lap, name}, os.Args[1:]...)))
	case os.Getenv(isolatedVar) != "":
		rig.Main(m)
	case os.Getuid() != 0:
		fmt.Fprintln(os.Stderr, "the tests of other machines need root, to make namespaces and accounts")
		os.Exit(1)
	}
	// The signal comes when the thread that started the process ends.
	runtime.LockOSThread()
	cmd := exec.Command("unshare", append([]string{"--net", "--mount", "--pid", "--mount-proc", "--kill-child", "sh", "-c", isolate, "sh"}, os.Args...)...)
	cmd.Env = append(os.Environ(), isolatedVar+"=1", "PATH="+os.Getenv("PATH")+":/usr/sbin")
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = os.Stdout, os.Stderr, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := cmd.Run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
