package mux

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// awkward holds what shells, tmux and KDL would each interpret.
var awkward = []string{
	"plain", "two words", "ends;", ";", `back\;`, `\`, "#{pid}", "#(exit)", "##", "$HOME", "~", "%H",
	`"'`, "{", "}", "-n", "", "line\nbreak", "tab\t", "größe 漢",
}

// machine is a user's account with no locale, whose multiplexers are private.
type machine struct {
	*testing.T
	dir string
	env []string
}

func newMachine(t *testing.T, programs ...string) *machine {
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") != "" {
			t.Fatalf("%s must be installed under CI", program)
		} else if err != nil {
			t.Skipf("%s is not installed", program)
		}
	}
	dir, err := os.MkdirTemp("/tmp", "mux") //nolint:usetesting // a socket's path must be short
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return &machine{t, dir, []string{
		"HOME=" + dir, "TMUX_TMPDIR=" + dir, "TMPDIR=" + dir, "ZELLIJ_SOCKET_DIR=" + dir + "/z",
		"PATH=" + os.Getenv("PATH"), "SHELL=/bin/sh", "TERM=xterm-256color",
	}}
}

func (m *machine) must(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

func (m *machine) write(name, content string) {
	m.Helper()
	path := filepath.Join(m.dir, name)
	m.must(os.MkdirAll(filepath.Dir(path), 0o700))
	m.must(os.WriteFile(path, []byte(content), 0o700))
}

func (m *machine) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(m.dir, name))
	return string(content)
}

// eventually polls, as a multiplexer offers no event for what it draws.
func (m *machine) eventually(want string, get func() string) {
	m.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		if got := get(); strings.Contains(got, want) {
			return
		} else if time.Now().After(deadline) {
			m.Fatalf("never saw %q in:\n%s", want, got)
		}
	}
}

func (m *machine) equal(got, want string) {
	m.Helper()
	if got != want {
		m.Errorf("got %q, want %q", got, want)
	}
}

func (m *machine) capture(place Place, env ...string) Target {
	m.Helper()
	target, err := Capture(place, slices.Concat(m.env, env))
	m.must(err)
	return stored(m, target)
}

func (m *machine) open(target Target, title string, argv ...string) Pane {
	m.Helper()
	if argv == nil {
		argv = []string{"sleep", "600"}
	}
	pane, err := Open(target, title, argv, false)
	m.must(err)
	return stored(m, pane)
}

// checkArgv opens a program with an awkward path and arguments.
func (m *machine) checkArgv(target Target) {
	const program = "a #{b} $c 'd';"
	// It stays, as zellij may keep the tab of a program that ends before the tab is laid out.
	m.write(program, "#!/bin/sh\nprintf '<%s>' start \"$@\" end >\"$HOME/args\"\nexec cat\n")
	args := func() string { return m.read("args") }
	pane := m.open(target, "args", append([]string{filepath.Join(m.dir, program)}, awkward...)...)
	m.eventually("<start><"+strings.Join(awkward, "><")+"><end>", args)
	m.must(Close(pane))
	pane = m.open(target, "alone", filepath.Join(m.dir, program))
	m.eventually("<start><end>", args)
	m.must(Close(pane))
}

func stored[T any](m *machine, value T) (restored T) {
	data, err := json.Marshal(value)
	m.must(err)
	m.must(json.Unmarshal(data, &restored))
	return restored
}

// testServer is a tmux server that the test drives as its user would.
type testServer struct {
	*machine
	socket string
}

func (m *machine) serverAt(socket string) testServer {
	s := testServer{m, filepath.Join(m.dir, socket)}
	m.Cleanup(s.kill)
	return s
}

func (s testServer) try(args ...string) (string, error) {
	cmd := exec.Command("tmux", append([]string{"-u", "-S", s.socket}, args...)...)
	cmd.Env = s.env
	out, err := cmd.CombinedOutput()
	return strings.TrimSuffix(string(out), "\n"), err
}

func (s testServer) tmux(args ...string) string {
	s.Helper()
	out, err := s.try(args...)
	if err != nil {
		s.Fatalf("tmux %q: %v: %s", args, err, out)
	}
	return out
}

func (s testServer) kill() {
	_, _ = s.try("kill-server")
	s.eventually("gone", func() string {
		if out, _ := s.try("list-sessions"); strings.Contains(out, "no server running") || strings.Contains(out, "No such file") {
			return "gone"
		}
		return "running"
	})
}

// start makes a session and returns the variables that its pane has.
func (s testServer) start() []string {
	return strings.Split(s.tmux("new-session", "-d", "-s", "work", "-x", "100", "-y", "30", "-P", "-F",
		"TMUX="+s.socket+",#{pid},0\nTMUX_PANE=#{pane_id}", "cat"), "\n")
}

// terminal runs a client on a screen that the test can read and type at.
func (m *machine) terminal(name string, argv ...string) testServer {
	s := m.serverAt(name)
	s.tmux(append([]string{"-f", "/dev/null", "new-session", "-d", "-x", "120", "-y", "30", "env", "-u", "TMUX"}, argv...)...)
	return s
}

func (s testServer) screen() string { return s.tmux("capture-pane", "-p") }
