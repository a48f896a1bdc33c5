//go:build hosts

package hosts

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"shepherd/internal/config/home"
)

// These tell the program "on" where the hosts are, and which folder is user's home on lap.
const (
	siteVar = "HOSTS_SITE"
	workVar = "HOSTS_WORK"
)

const (
	hostPath = "/usr/local/bin:/usr/bin:/bin:/usr/sbin"
	hostRace = "GORACE=atexit_sleep_ms=0 log_path=/tmp/race"
)

// split takes [USER@]HOST apart.
func split(place string) (user, host string) {
	if user, host, ok := strings.Cut(place, "@"); ok {
		return user, host
	}
	return "user", place
}

// enter is the program "on [USER@]HOST COMMAND...", and returns its exit status.
func enter(args []string) int {
	status, err := runInside(args)
	if err != nil {
		fmt.Fprintln(os.Stderr, "on:", err)
		return 125
	}
	return status
}

func runInside(args []string) (int, error) {
	if len(args) < 2 {
		return 0, errors.New("usage: on [USER@]HOST COMMAND [ARG]")
	}
	user, host := split(args[0])
	who, known := accounts[user]
	pid, down := os.ReadFile(filepath.Join(os.Getenv(siteVar), host+".pid"))
	if !known || down != nil {
		return 0, fmt.Errorf("%s is no account on a host that is up", args[0])
	}
	dir, environ := "/home/"+user, []string{"LANG=C.UTF-8", "TERM=xterm-256color"}
	if host == Lap && user == "user" {
		// The test's cd and env reach the person's own commands.
		environ = home.Without(os.Environ(), siteVar, workVar, home.HomeVar, "TMPDIR", "TMUX_TMPDIR", "ZELLIJ_SOCKET_DIR", "GOCACHE", "PWD", "WORK")
		here, _ := os.Getwd()
		if below, ok := strings.CutPrefix(here, os.Getenv(workVar)); ok {
			dir += below
		}
	}
	id := fmt.Sprint(who.id)
	// nsenter would fork to enter the pid namespace, and then pass on no signal.
	cmd := exec.Command("/usr/bin/nsenter", append([]string{
		"--target", string(pid), "--mount", "--net", "--uts", "--ipc",
		"setpriv", "--reuid", id, "--regid", id, "--clear-groups", "--pdeathsig", "KILL", "env", "--chdir", dir,
	}, args[1:]...)...)
	cmd.Env = slices.Concat(environ, []string{"HOME=/home/" + user, "USER=" + user, "LOGNAME=" + user, "SHELL=" + who.shell, "PATH=" + hostPath, hostRace})
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	atTerminal := term.IsTerminal(unix.Stdin)
	if atTerminal {
		_ = os.Stdin.Chown(who.id, -1)
	}
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP)
	if err := join(string(pid), "pid"); err != nil {
		return 0, err
	}
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	go func() {
		for sig := range signals {
			// A terminal has already sent these two to both of us.
			if !atTerminal || sig != syscall.SIGINT && sig != syscall.SIGQUIT {
				_ = cmd.Process.Signal(sig)
			}
		}
	}()
	_ = cmd.Wait()
	if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal()), nil
	}
	return cmd.ProcessState.ExitCode(), nil
}

// join moves this goroutine, for the rest of its life, into one namespace of a process.
func join(pid, kind string) error {
	namespace, err := os.Open("/proc/" + pid + "/ns/" + kind)
	if err != nil {
		return err
	}
	defer namespace.Close()
	runtime.LockOSThread()
	return unix.Setns(int(namespace.Fd()), 0)
}
