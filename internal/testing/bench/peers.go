package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// Every terminal has Shepherd's default size.
const cols, rows = 120, 40

// supervisor is a program under test, with its server running.
type supervisor interface {
	spawn(name string, command ...string)
	// own lists the supervisor's processes, without the children's.
	own() []int
	stop()
}

// screens is a supervisor that gives its children terminals.
type screens interface {
	supervisor
	screen(name string) string
}

func sleeper() []string { return []string{"sleep", "3600"} }

func childName(i int) string { return fmt.Sprintf("child-%04d", i) }

func populate(in supervisor, children int, command ...string) {
	for i := range children {
		in.spawn(childName(i), command...)
	}
}

func (s *site) awaitScreen(in screens, name, text string) {
	s.until(fmt.Sprintf("%s shows %q", name, text), func() bool { return strings.Contains(in.screen(name), text) })
}

// lifetime stops a server when asked to, or else with its site.
type lifetime struct{ end func() }

func (s *site) lifetime(stop func()) lifetime {
	l := lifetime{sync.OnceFunc(stop)}
	s.closers = append(s.closers, l.end)
	return l
}

func (l lifetime) stop() { l.end() }

type shepherd struct {
	program
	lifetime
}

func (s *site) shepherd() shepherd { return s.shepherdFrom(s.release).started() }

// shepherdFrom leaves the home unused.
func (s *site) shepherdFrom(exe string) shepherd {
	p := s.program(exe)
	return shepherd{p, s.lifetime(func() { p.run("shutdown") })}
}

func (h shepherd) started() shepherd {
	h.run("run", "--herd", "warm-up", "--wait", "--", "true")
	return h
}

func (h shepherd) spawn(name string, command ...string) {
	h.run(append([]string{"spawn", name, "--"}, command...)...)
}

func (h shepherd) screen(name string) string { return h.run("read", name) }

func (h shepherd) own() []int {
	return slices.DeleteFunc(h.site.processes(), func(pid int) bool {
		command := commandOf(pid)
		return len(command) < 3 || command[0] != h.exe || !strings.HasPrefix(command[2], h.home+"/") ||
			strings.HasSuffix(command[2], "?") // a spare, which is gone by the time that things have settled
	})
}

type tmux struct {
	program
	lifetime
}

// tmux starts a server with no settings but these lines and the size of its panes.
func (s *site) tmux(settings ...string) tmux {
	p := s.program("tmux")
	config := s.file([]byte(strings.Join(append(settings, ""), "\n")))
	t := tmux{p, s.lifetime(func() { p.run("kill-server") })}
	p.run(append([]string{"-f", config, "new-session", "-d", "-x", strconv.Itoa(cols), "-y", strconv.Itoa(rows)}, "cat", "-")...)
	return t
}

func (t tmux) spawn(name string, command ...string) {
	t.run(append([]string{"new-window", "-d", "-n", name}, command...)...)
}

func (t tmux) screen(name string) string { return t.run("capture-pane", "-p", "-t", ":"+name) }

func (t tmux) own() []int {
	return []int{must(strconv.Atoi(strings.TrimSpace(t.run("display-message", "-p", "#{pid}"))))}
}

type pueue struct {
	program
	lifetime
	pid int
}

func (s *site) pueue() pueue {
	p := s.program("pueue")
	server := p
	server.exe = s.program("pueued").exe
	daemon := server.command()
	// An interrupt must leave it alive to end its children.
	daemon.Cancel, daemon.SysProcAttr = nil, &syscall.SysProcAttr{Setsid: true}
	check(daemon.Start())
	q := pueue{p, s.lifetime(func() {
		check(daemon.Process.Signal(syscall.SIGTERM))
		defer time.AfterFunc(10*time.Second, func() { _ = daemon.Process.Kill() }).Stop()
		_ = daemon.Wait()
	}), daemon.Process.Pid}
	s.until("pueued answers", func() bool { return p.command("parallel", "0").Run() == nil })
	return q
}

// spawn does not wait for pueue's next look at its queue.
func (q pueue) spawn(name string, command ...string) {
	q.run(append([]string{"add", "--immediate", "--label", name, "--", "exec"}, command...)...)
}

func (q pueue) own() []int { return []int{q.pid} }
