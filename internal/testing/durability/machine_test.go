//go:build linux

package durability

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"shepherd/internal/config/home"
	"shepherd/internal/sys/disk"
	"shepherd/internal/testing/rig"
	"shepherd/internal/wire"
	"shepherd/pane"
	"shepherd/tasks"
)

// machine is a rig, with the means to do it harm.
type machine struct {
	*rig.Rig
	t *testing.T
}

func newMachine(t *testing.T) machine {
	t.Parallel()
	return machine{rig.New(t), t}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (m machine) check(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}

func equal[T comparable](m machine, what string, got, want T) {
	m.t.Helper()
	if got != want {
		m.t.Fatalf("%s is %v, not %v", what, got, want)
	}
}

func (m machine) match(text, pattern string) {
	m.t.Helper()
	if !regexp.MustCompile("(?m)" + pattern).MatchString(text) {
		m.t.Fatalf("no match for %q in:\n%s", pattern, text)
	}
}

// refused wants one line of complaint, and no result.
func (m machine) refused(result rig.Result, pattern string) {
	m.t.Helper()
	if result.Status <= 0 || result.Out != "" || strings.Count(result.Err, "\n") != 1 {
		m.t.Fatalf("not a refusal: %+v", result)
	}
	m.match(result.Err, pattern)
}

// eventually waits for what gives no event, such as the end of a process that is no child of ours.
func (m machine) eventually(what string, holds func() bool) {
	m.t.Helper()
	for giveUp := time.Now().Add(rig.Patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(giveUp) {
			m.t.Fatalf("never saw that %s; the daemon's log:\n%s", what, contents(m.Home.Log()))
		}
	}
}

func contents(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}

func (m machine) path(name string) string { return filepath.Join(m.Dir, name) }

func (m machine) touch(name string) { m.check(os.WriteFile(m.path(name), nil, 0o600)) }

// written waits for a child to end a line in a file, and asks nothing of the daemon.
func (m machine) written(name string) string {
	m.t.Helper()
	m.eventually(name+" is written", func() bool { return strings.HasSuffix(contents(m.path(name)), "\n") })
	return strings.TrimSpace(contents(m.path(name)))
}

func (m machine) moveHome(dir string) {
	m.Home, m.Env = home.Home(dir), append(m.Env, home.HomeVar+"="+dir)
}

func (m machine) child(name string) wire.Child { return rig.JSON[wire.Child](m.Rig, "status", name) }
func (m machine) task(ref string) wire.Task    { return rig.JSON[wire.Task](m.Rig, "result", ref) }

func (m machine) spawn(name string, command ...string) wire.Child {
	m.Run(append([]string{"spawn", name, "--"}, command...)...)
	return m.child(name)
}

func shell(script string) []string { return []string{"sh", "-c", script} }

// enter lets a child past a "read", and asks nothing of the daemon.
func (m machine) enter(c wire.Child) {
	m.check(pane.Press(m.Home.Child(c.ID), pane.Keys{Names: []string{"Enter"}}))
}

func (m machine) see(name, pattern string) {
	m.Run("wait", name, "--output", pattern, "--timeout", "80s")
}

func (m machine) background(args ...string) <-chan rig.Result {
	result := make(chan rig.Result, 1)
	go func() { result <- m.Try(args...) }()
	return result
}

// start runs a command whose output goes to a file, until the test ends.
func (m machine) start(file string, args ...string) {
	cmd, out := m.Command("shepherd", args...), must(os.Create(m.path(file)))
	cmd.Stdout, cmd.Stderr = out, out
	m.check(cmd.Start())
	m.t.Cleanup(func() { _, _, _ = cmd.Process.Kill(), cmd.Wait(), out.Close() })
}

func (m machine) withInput(input string, args ...string) rig.Result {
	cmd := m.Command("shepherd", args...)
	cmd.Stdin = strings.NewReader(input)
	return rig.Finish(cmd)
}

func (m machine) parseEvents(log string) (events []tasks.Event) {
	for line := range strings.Lines(log) {
		var event tasks.Event
		m.check(json.Unmarshal([]byte(line), &event))
		events = append(events, event)
	}
	return events
}

// playing lists the rig's processes that have this first argument.
func (m machine) playing(verb string) []int {
	return slices.DeleteFunc(m.Processes(), func(pid int) bool {
		args := strings.Split(contents(fmt.Sprintf("/proc/%d/cmdline", pid)), "\x00")
		return len(args) < 3 || args[1] != verb || strings.HasSuffix(args[2], "?") // a spare holds nothing
	})
}

func (m machine) daemon() int { return rig.JSON[wire.Daemon](m.Rig, "daemon", "status").PID }

// revived waits for a daemon without starting one.
func (m machine) revived() {
	m.t.Helper()
	m.eventually("a daemon is back", func() bool { return m.Try("daemon", "status").Status == 0 })
}

// statusField is the first word of a field of /proc/PID/status.
func statusField(pid int, name string) string {
	_, rest, _ := strings.Cut(contents(fmt.Sprintf("/proc/%d/status", pid)), "\n"+name+":")
	return append(strings.Fields(rest), "")[0]
}

func alive(pid int) bool { return !slices.Contains([]string{"", "Z", "X"}, statusField(pid, "State")) }

func holderOf(c wire.Child) int { return must(strconv.Atoi(statusField(c.PID, "PPid"))) }

func (m machine) signal(pid int, signal syscall.Signal) { m.check(syscall.Kill(pid, signal)) }

func (m machine) gone(pids ...int) {
	m.t.Helper()
	m.eventually(fmt.Sprint(pids, " ended"), func() bool { return !slices.ContainsFunc(pids, alive) })
}

func (m machine) kill(pids ...int) {
	for _, pid := range pids {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
	m.gone(pids...)
}

func (m machine) empty() {
	m.t.Helper()
	m.eventually("no process is left", func() bool { return len(m.Processes()) == 0 })
}

// crashFor kills the daemon, and keeps every other from starting while gap runs.
func (m machine) crashFor(gap func()) {
	lock := must(disk.Lock(m.Home.StartLock()))
	defer lock.Close()
	m.kill(m.daemon())
	gap()
}

// filesWith lists the folder of each file in the home that holds text, plainly or in base64.
func (m machine) filesWith(text string) (found []string) {
	forms := [][]byte{[]byte(text)}
	for shift := range 3 {
		forms = append(forms, []byte(base64.StdEncoding.EncodeToString([]byte(text[shift:]))[:len(text)]))
	}
	_ = filepath.WalkDir(string(m.Home), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			data, _ := os.ReadFile(path)
			if slices.ContainsFunc(forms, func(form []byte) bool { return bytes.Contains(data, form) }) {
				found = append(found, filepath.Base(filepath.Dir(path)))
			}
		}
		return nil
	})
	return found
}
