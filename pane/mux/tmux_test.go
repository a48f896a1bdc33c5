package mux

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

const awkwardConf = `
set -g base-index 1
set -g pane-base-index 1
set -g remain-on-exit on
set -g allow-rename on
set -g renumber-windows on
`

func insideTmux(t *testing.T) (testServer, []string) {
	m := newMachine(t, "tmux")
	m.write(".tmux.conf", awkwardConf)
	s := m.serverAt("a, socket")
	return s, s.start()
}

func (s testServer) show(pane Pane, format string) string {
	return s.tmux("display-message", "-p", "-t", pane.ID, format)
}

func (s testServer) panes() string {
	return "[" + strings.ReplaceAll(s.tmux("list-panes", "-a", "-F", "#{pane_id}"), "\n", " ") + "]"
}

func (s testServer) settings() string {
	return s.tmux("show", "-g", ";", "show", "-gw", ";", "show", "-s", ";", "show", "-t", "work", ";", "show", "-w", "-t", "%0", ";", "list-keys")
}

func TestParsePlace(t *testing.T) {
	for text, want := range map[string]string{"": "pty<nil>", "tmux-down": "tmux-down<nil>", "tmxu": `did you mean "tmux"?`, "screen": "pty, tmux, "} {
		place, err := ParsePlace(text)
		if got := fmt.Sprintf("%s%v", place, err); !strings.Contains(got, want) {
			t.Errorf("ParsePlace(%q) = %s, want %s", text, got, want)
		}
	}
}

func TestCaptureNamesAMissingProgram(t *testing.T) {
	for _, place := range []Place{inTmux, inZellij} {
		if _, err := Capture(place, []string{"PATH=" + t.TempDir()}); err == nil || !strings.Contains(err.Error(), string(place)+" is not on PATH") {
			t.Errorf("%s: %v", place, err)
		}
	}
}

func TestTmuxPlacementsLeaveTheUserAlone(t *testing.T) {
	s, env := insideTmux(t)
	s.tmux("new-session", "-d", "-s", "newer", "cat", ";", "copy-mode", "-t", "%0")
	before := s.settings()
	window, right, down := s.open(s.capture(inTmux, env...), "scout"), s.open(s.capture(inTmuxRight, env...), "r"), s.open(s.capture(inTmuxDown, env...), "d")
	s.equal(s.show(window, "#S #I #W #{window_active}"), "work 2 scout 0")
	s.equal(s.show(right, "#I #T #{pane_at_left}#{pane_at_top} #{pane_active}"), "1 r 01 0")
	s.equal(s.show(down, "#I #T #{pane_at_left}#{pane_at_top} #{pane_active}"), "1 d 10 0")
	s.equal(s.tmux("display", "-p", "-t", "work:", "#{pane_id} #{pane_in_mode}"), "%0 1")
	for _, pane := range []Pane{window, down} {
		s.must(Focus(pane))
		s.equal(s.tmux("display", "-p", "-t", "work:", "#{pane_id}"), pane.ID)
	}
	s.tmux("copy-mode", "-t", down.ID)
	for _, pane := range []Pane{window, right, down, down} {
		s.must(Close(pane))
	}
	s.equal(s.panes(), "[%1 %0]")
	s.equal(s.settings(), before)
	if err := Focus(down); !errors.Is(err, ErrGone) {
		t.Errorf("Focus of a closed pane: %v", err)
	}
}

func TestTmuxInterpretsNothing(t *testing.T) {
	s, env := insideTmux(t)
	s.checkArgv(s.capture(inTmux, env...))
	s.checkArgv(s.capture(inTmuxRight, env...))
	s.open(s.capture(inTmuxRight, env...), "brief", "true")
	s.eventually("[%0]", s.panes) // despite remain-on-exit
	for _, title := range []string{"#{pid} #(exit) #S;", "-d", "größe %H"} {
		s.equal(s.show(s.open(s.capture(inTmux, env...), title), "#W|#T"), title+"|"+title)
	}
}

func TestTmuxFocusBringsTheClientAlong(t *testing.T) {
	s, env := insideTmux(t)
	s.tmux("new-session", "-d", "-s", "other", "cat")
	s.terminal("terminal", "tmux", "-S", s.socket, "attach", "-t", "other")
	clients := func() string { return s.tmux("list-clients", "-F", "#S:#W") }
	s.eventually("other:", clients)
	_, err := Open(s.capture(inTmux, env...), "scout", []string{"cat"}, true)
	s.must(err)
	s.equal(clients(), "work:scout")
}

func TestTmuxSplitKeepsAZoom(t *testing.T) {
	s, env := insideTmux(t)
	s.tmux("split-window", "-d", "cat", ";", "resize-pane", "-Z", "-t", "%0")
	s.open(s.capture(inTmuxRight, env...), "scout")
	s.equal(s.tmux("display", "-p", "-t", "work:", "#{pane_id} #{window_zoomed_flag} #{window_panes}"), "%0 1 3")
}

func TestTmuxOpensAsNearAsItCan(t *testing.T) {
	s, env := insideTmux(t)
	target := s.capture(inTmuxDown, env...)
	s.tmux("new-session", "-d", "-s", "shepherdess", "cat", ";", "resize-window", "-t", "%0", "-y", "2")
	s.equal(s.show(s.open(target, "cramped"), "#S #W"), "work cramped")
	s.tmux("kill-pane", "-t", "%0")
	s.equal(s.show(s.open(target, "late"), "#S #W"), "work late")
	s.tmux("kill-session", "-t", "work")
	s.equal(s.show(s.open(target, "later"), "#S #W"), "shepherd later")
}

func TestTmuxRestartedServerIsAStranger(t *testing.T) {
	s, env := insideTmux(t)
	target := s.capture(inTmuxRight, env...)
	pane := s.open(target, "scout")
	check := func() {
		_, openErr := Open(target, "scout", []string{"cat"}, false)
		for i, err := range []error{openErr, Focus(pane), target.Server.Flash("x"), target.Server.SetOptions(map[string]string{"@x": "x"})} {
			if !errors.Is(err, ErrGone) {
				t.Errorf("call %d: %v", i, err)
			}
		}
		s.must(Close(pane))
	}
	s.kill()
	check()
	s.must(os.Remove(s.socket))
	check()
	s.start()
	s.equal(s.tmux("new-window", "-dPF", "#{pane_id}", "cat"), pane.ID)
	check()
	s.equal(s.panes(), "[%0 %1]")
	s.equal(s.show(pane, "#{window_active}#{@x}"), "0")
}

func TestOutsideTmuxManyShareOneDetachedSession(t *testing.T) {
	m := newMachine(t, "tmux")
	m.write(".tmux.conf", awkwardConf+"set -g destroy-unattached on\n")
	s := m.serverAt(fmt.Sprintf("tmux-%d/default", os.Getuid()))
	target := m.capture(inTmuxRight, "SHEPHERD_CHILD=c", "SHEPHERD_OUTBOX=/o", "SHEPHERD_HERD=h", "SOME_API_KEY=k")
	m.equal(target.Hint(), "tmux attach -t shepherd")
	var opening sync.WaitGroup
	for range 8 {
		opening.Go(func() {
			if _, err := Open(target, "worker", []string{"sleep", "600"}, false); err != nil {
				t.Error(err)
			}
		})
	}
	opening.Wait()
	m.equal(s.tmux("list-sessions", "-F", "#S #{session_windows} #{session_attached}"), "shepherd 8 0")
	if env := s.tmux("show-environment", "-g"); strings.Contains(env, "SHEPHERD_") || strings.Contains(env, "API_KEY") {
		t.Errorf("the server has the caller's variables:\n%s", env)
	}
	pane := m.open(target, "last")
	m.must(Focus(pane))
	m.equal(s.show(pane, "#{window_active} #{pane_width}"), "1 120")
	m.must(Close(pane))
	m.equal(s.tmux("list-sessions", "-F", "#{session_windows}"), "8")
}

func TestStoppedServerIsNotWaitedForNorGone(t *testing.T) {
	s, env := insideTmux(t)
	target := s.capture(inTmux, env...)
	pid, err := strconv.Atoi(s.tmux("display", "-p", "#{pid}"))
	s.must(err)
	s.must(syscall.Kill(pid, syscall.SIGSTOP))
	defer func(limit time.Duration) {
		callLimit = limit
		s.must(syscall.Kill(pid, syscall.SIGCONT))
	}(callLimit)
	callLimit = 200 * time.Millisecond
	if err := target.Server.Flash("x"); err == nil || errors.Is(err, ErrGone) || !strings.Contains(err.Error(), "did not answer") {
		t.Errorf("got %v", err)
	}
}
