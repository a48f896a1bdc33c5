package mux

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"shepherd/pane/internal/proc"
)

// zellij gives each pane a tab. Its command line can close only the pane that
// has the focus, so a pane is known by its process and closed by hanging up on it.
type zellij struct{}

// zellijPause follows each action. A server that gets a new client while it lets go of the last can deadlock.
const zellijPause = 100 * time.Millisecond

// zellijBusy makes changes one at a time: zellij mixes up tabs that open and
// close together.
var zellijBusy sync.Mutex

func (zellij) capture(place Place, environ []string) (Target, error) {
	exe, err := findProgram("zellij", environ)
	if err != nil {
		return Target{}, err
	}
	return Target{Place: place, Server: Server{Exe: exe}, Session: lookup(environ, "ZELLIJ_SESSION_NAME"), Env: serverEnv(environ)}, nil
}

func (zellij) open(target Target, title string, argv []string, focus bool) (Pane, error) {
	zellijBusy.Lock()
	defer zellijBusy.Unlock()
	tabs, err := zellijTabs(target)
	if errors.Is(err, ErrGone) && target.Session == "" {
		if _, err = call(target.Server.Exe, target.Env, "attach", "--create-background", ownSession); err == nil {
			tabs, err = zellijTabs(target)
		}
	}
	if err != nil {
		return Pane{}, err
	}
	pane := Pane{Target: target, ID: title}
	for n := 2; slices.Contains(tabs, pane.ID); n++ {
		pane.ID = fmt.Sprintf("%s (%d)", title, n)
	}
	if pane.PID, err = newZellijTab(target, pane.ID, argv, focus); err != nil {
		return Pane{}, err
	}
	pane.Instance = processStart(pane.PID)
	if !focus {
		awaitTabClosed(target, decoyName)
	}
	return pane, nil
}

func (zellij) focus(pane Pane) error {
	zellijBusy.Lock()
	defer zellijBusy.Unlock()
	if err := zellijPaneLives(pane); err != nil {
		return err
	}
	tabs, err := zellijTabs(pane.Target)
	if err != nil {
		return err
	}
	// A tab that was renamed, or shares its name, is out of reach.
	if i := slices.Index(tabs, pane.ID); i < 0 || slices.Contains(tabs[i+1:], pane.ID) {
		return fmt.Errorf("the zellij tab %q is %w", pane.ID, ErrGone)
	}
	_, err = zellijAction(pane.Target, "go-to-tab-name", "--", pane.ID)
	return err
}

func (zellij) close(pane Pane) error {
	zellijBusy.Lock()
	defer zellijBusy.Unlock()
	if err := zellijPaneLives(pane); err != nil {
		return err
	}
	if err := syscall.Kill(pane.PID, syscall.SIGHUP); err != nil && !errors.Is(err, syscall.ESRCH) {
		return fmt.Errorf("cannot close the zellij tab %q: %w", pane.ID, err)
	}
	awaitTabClosed(pane.Target, pane.ID)
	return nil
}

// awaitTabClosed gives up soon, as the user may have put more panes in the tab.
func awaitTabClosed(target Target, name string) {
	for deadline := time.Now().Add(time.Second); time.Now().Before(deadline); {
		if tabs, _ := zellijTabs(target); !slices.Contains(tabs, name) {
			return
		}
	}
}

func zellijPaneLives(pane Pane) error {
	if pane.Instance == "" || processStart(pane.PID) != pane.Instance {
		return fmt.Errorf("the zellij tab %q is %w", pane.ID, ErrGone)
	}
	return nil
}

func zellijTabs(target Target) ([]string, error) {
	out, err := zellijAction(target, "query-tab-names")
	return strings.Split(out, "\n"), err
}

// zellijAction asks more than once before it believes that a session is gone:
// a busy server can miss the probe that comes before every action.
func zellijAction(target Target, args ...string) (string, error) {
	session := cmp.Or(target.Session, ownSession)
	for range 3 {
		out, err := call(target.Server.Exe, target.Env, append([]string{"--session=" + session, "action"}, args...)...)
		time.Sleep(zellijPause)
		if !refusedWith(err, "not found. The following sessions", "no active session") {
			return out, err
		}
	}
	return "", fmt.Errorf("the zellij session %q is %w", session, ErrGone)
}

// processStart tells a process from any other with its pid. It is "" if there is none.
func processStart(pid int) string {
	if id, ok := proc.Identify(pid); ok {
		return id.Start
	}
	return ""
}
