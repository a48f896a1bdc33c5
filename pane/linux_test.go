//go:build linux

package pane

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func commandLine(pid int) string {
	line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	return string(line)
}

func TestEndReachesOrphansButSparesServers(t *testing.T) {
	t.Parallel()
	server := newTmux(t)
	spec := shell(`
		(setsid sh -c 'trap "" HUP TERM; echo orphan $$; exec sleep 60' &)
		setsid "$0" _daemon & echo daemon $!
		tmux -S "$SOCKET" -f /dev/null new -d -P -F 'pane #{pane_pid}' sleep 60
		read never`)
	spec.Env, spec.CloseGrace = []string{"SOCKET=" + server.socket}, 200*time.Millisecond
	c := start(t, spec)
	orphan, daemon, pane := c.awaitPID("orphan"), c.awaitPID("daemon"), c.awaitPID("pane")
	defer func() { _ = syscall.Kill(daemon, syscall.SIGKILL) }()
	eventually(t, "the daemon runs", func() bool { return strings.Contains(commandLine(daemon), "\x00_daemon\x00") })

	for pid, want := range map[int]string{orphan: c.dir, daemon: "", pane: ""} {
		dir, _ := HolderOf(pid)
		equal(t, "the holder of "+commandLine(pid), dir, want)
	}
	c.check(End(c.dir))
	c.awaitExit()
	equal(t, "the orphan lives", commandLine(orphan) != "", false)
	equal(t, "the daemon lives", commandLine(daemon) != "", true)
	equal(t, "tmux's pane lives", commandLine(pane) != "", true)
}

func TestDeletedFolderEndsChildAndHolder(t *testing.T) {
	t.Parallel()
	c := start(t, shell(`echo holder $PPID; exec sleep 60`))
	holder := c.awaitPID("holder")
	link := must(Supervise(c.dir))
	defer link.Close()
	pid := must(link.Next()).PID
	c.check(os.RemoveAll(c.dir))
	eventually(t, "both are gone", func() bool { return !alive(pid) && !alive(holder) })
	_, err := os.Stat(c.dir)
	failsAs(t, err, os.ErrNotExist)
}

func TestNothingLeaksFromTheStarter(t *testing.T) {
	t.Parallel()
	c := prepare(t, shell(`echo holder $PPID; grep SigIgn /proc/self/status; ls -m /proc/$$/fd; read never`))
	c.check(exec.Command("sh", "-c", `trap '' HUP INT TSTP; exec 7</dev/zero; SHEPHERD_CHILD=x exec "$0" start "$1"`, self(), c.dir).Run())
	equal(t, "the child's descriptors", c.await("^0, "), "0, 1, 2")
	c.await(`^SigIgn:\s+0+$`)
	holder := fmt.Sprintf("/proc/%d/", c.awaitPID("holder"))
	equal(t, "the holder's folder", must(os.Readlink(holder+"cwd")), "/")
	equal(t, "the holder has an identity", strings.Contains(string(must(os.ReadFile(holder+"environ"))), "SHEPHERD"), false)
	for _, fd := range must(filepath.Glob(holder + "fd/*")) {
		if target, _ := os.Readlink(fd); target == "/dev/zero" {
			t.Errorf("the holder kept %s", fd)
		}
	}
}

func TestPromptsAreDetected(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ script, text string }{
		"read":        {`printf 'Go on? [y/N] '; read a`, "Go on? [y/N]"},
		"no prompt":   {`read a`, ""},
		"late":        {`printf 'Name: '; sleep 0.3; read a`, "Name:"},
		"password":    {`stty -echo; printf Password:; sh -c 'head -n1 </dev/tty' </dev/null | cat`, "Password:"},
		"line editor": {`bash -c 'read -e -p "Edit: " a'`, "Edit:"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			spec := shell(test.script + `; echo; echo thanks; exec sleep 60`)
			spec.DetectPrompts = true
			c := start(t, spec)
			report := c.awaitState(NeedsInput)
			equal(t, "source", report.Source, FromPrompt)
			equal(t, "text", report.Text, test.text)
			c.check(Press(c.dir, Keys{Names: []string{"y", "Enter"}, Dialog: report.Seq}))
			equal(t, "state once answered", c.status().Report.State, "")
			c.await("thanks")
		})
	}
}

func TestSilenceIsNotAPrompt(t *testing.T) {
	t.Parallel()
	spec := shell(`printf 'Building... '; sleep 0.5 | cat`)
	spec.DetectPrompts = true
	status := start(t, spec).awaitStatus(func(s Status) bool { return s.Exit != nil })
	equal(t, "report", status.Report, Report{})
}

func TestPromptThatTimesOutIsDismissed(t *testing.T) {
	t.Parallel()
	spec := shell(`bash -c 'read -t 1 -p "Quick: " a'; exec sleep 60`)
	spec.DetectPrompts = true
	c := start(t, spec)
	c.awaitState(NeedsInput)
	c.awaitState("")
}
