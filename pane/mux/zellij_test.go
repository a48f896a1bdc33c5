package mux

import (
	"errors"
	"os/exec"
	"strings"
	"testing"
)

func newZellijMachine(t *testing.T, session string) *machine {
	m := newMachine(t, "zellij", "tmux")
	m.write(".config/zellij/config.kdl", "show_startup_tips false\nshow_release_notes false\n")
	t.Cleanup(func() { m.killZellij(session) })
	return m
}

func (m *machine) killZellij(session string) {
	exe, _ := exec.LookPath("zellij")
	_, _ = call(exe, m.env, "kill-session", session)
	m.eventually("gone", func() string {
		_, err := zellijTabs(Target{Server: Server{Exe: exe}, Session: session, Env: m.env})
		if errors.Is(err, ErrGone) {
			return "gone"
		}
		return "running"
	})
}

func (m *machine) tabs(target Target) func() string {
	return func() string {
		tabs, _ := zellijTabs(target)
		return "[" + strings.Join(tabs, ",") + "]"
	}
}

func TestZellijTabOpensBehindFocusesAndCloses(t *testing.T) {
	m := newZellijMachine(t, "work")
	terminal := m.terminal("terminal", "zellij", "--session", "work")
	m.eventually("Pane #1", terminal.screen)
	target := m.capture(inZellij, "ZELLIJ_SESSION_NAME=work")
	const title = `-s "#\`
	first := m.open(target, title, "sh", "-c", "echo first view; exec cat")
	second := m.open(target, title, "sh", "-c", "echo second view; exec cat")
	m.eventually("[Tab #1,"+title+","+title+" (2)]", m.tabs(target))
	m.eventually("Pane #1", terminal.screen)

	m.must(Focus(second))
	m.eventually("second view", terminal.screen)
	m.checkArgv(target)
	m.must(Close(first))
	m.eventually("[Tab #1,"+title+" (2)]", m.tabs(target))
	m.eventually("second view", terminal.screen)

	stranger := second
	stranger.Instance = "an earlier process with this pid"
	for _, gone := range []Pane{first, stranger} {
		if err := Focus(gone); !errors.Is(err, ErrGone) {
			t.Errorf("Focus: %v", err)
		}
		m.must(Close(gone))
	}
	m.must(Focus(second))

	_, err := Open(target, "front", []string{"sh", "-c", "echo front view; exec cat"}, true)
	m.must(err)
	m.eventually("[Tab #1,"+title+" (2),front]", m.tabs(target))
	m.eventually("front view", terminal.screen)

	m.killZellij("work")
	if _, err := Open(target, "late", []string{"cat"}, false); !errors.Is(err, ErrGone) {
		t.Errorf("Open in an ended session: %v", err)
	}
}

func TestOutsideZellijASessionStartsInTheBackground(t *testing.T) {
	m := newZellijMachine(t, ownSession)
	target := m.capture(inZellij, "SHEPHERD_CHILD=c")
	m.equal(target.Hint(), "zellij attach shepherd")
	m.open(target, "scout", "sh", "-c", `echo "<$SHEPHERD_CHILD>" >"$HOME/identity"; exec cat`)
	m.eventually("<>", func() string { return m.read("identity") })
	m.must(Close(m.open(target, "planner")))
	m.eventually("[Tab #1,scout]", m.tabs(target))
	m.eventually("scout", m.terminal("terminal", "zellij", "attach", ownSession).screen)
}

func TestZellijSessionOfOurOwnStartsAgain(t *testing.T) {
	m := newZellijMachine(t, ownSession)
	target := m.capture(inZellij)
	old := m.open(target, "scout")
	m.killZellij(ownSession)
	m.open(target, "scout")
	m.must(Close(old))
	m.eventually("[Tab #1,scout]", m.tabs(target))
}
