package mux

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// zellij gives each pane a tab. Its command line can close only the pane that
// has the focus, so a pane is known by its process and closed by hanging up on it.
type zellij struct{}

// zellijOpening keeps tab names unique, and other calls away from a session
// that is still starting.
var zellijOpening sync.Mutex

// zellijLayout takes the tab's name and the pane's arguments. The first tab of
// a layout always gets the focus. Here it is a decoy that closes at once, which
// returns the user to where they were and keeps their keys from the new pane.
const zellijLayout = `layout {
    tab name=" " {
        pane borderless=true command="/bin/sh" close_on_exit=true { args "-c" ":"; }
    }
    tab name=%[1]s {
        pane size=1 borderless=true { plugin location="tab-bar"; }
        pane name=%[1]s command="/bin/sh" close_on_exit=true {
            args "-c" "echo $$ >\"$0\" && exec \"$@\"" %[2]s
        }
        pane size=1 borderless=true { plugin location="status-bar"; }
    }
}
`

func (zellij) capture(place Place, environ []string) (Target, error) {
	exe, err := findProgram("zellij", environ)
	if err != nil {
		return Target{}, err
	}
	return Target{Place: place, Server: Server{Exe: exe}, Session: lookup(environ, "ZELLIJ_SESSION_NAME"), Env: serverEnv(environ)}, nil
}

func (zellij) open(target Target, title string, argv []string) (Pane, error) {
	zellijOpening.Lock()
	defer zellijOpening.Unlock()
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
	if pane.PID, err = newZellijTab(target, pane.ID, argv); err != nil {
		return Pane{}, err
	}
	pane.Instance = processStart(pane.PID)
	return pane, nil
}

// newZellijTab returns the pid of the tab's command. zellij does not say
// whether an action worked, so the pane itself reports through a pipe.
func newZellijTab(target Target, name string, argv []string) (int, error) {
	dir, err := os.MkdirTemp("", "shepherd-zellij-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	layoutPath, pipePath := filepath.Join(dir, "tab.kdl"), filepath.Join(dir, "pid")
	layout := fmt.Sprintf(zellijLayout, kdlStrings(name), kdlStrings(append([]string{pipePath}, argv...)...))
	if err := errors.Join(os.WriteFile(layoutPath, []byte(layout), 0o600), syscall.Mkfifo(pipePath, 0o600)); err != nil {
		return 0, err
	}
	pipe, err := os.OpenFile(pipePath, os.O_RDWR, 0)
	if err != nil {
		return 0, err
	}
	defer pipe.Close()
	if _, err := zellijAction(target, "new-tab", "--layout", layoutPath); err != nil {
		return 0, err
	}
	// A named pipe takes no read deadline on macOS.
	defer time.AfterFunc(callLimit, func() { _, _ = pipe.WriteString("\n") }).Stop()
	line, _ := bufio.NewReader(pipe).ReadString('\n')
	pid, err := strconv.Atoi(strings.TrimSpace(line))
	if err != nil {
		return 0, fmt.Errorf("zellij opened no tab within %s; attach to the session and try again", callLimit)
	}
	return pid, nil
}

func (zellij) focus(pane Pane) error {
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
	if err := zellijPaneLives(pane); err != nil {
		return err
	}
	if err := syscall.Kill(pane.PID, syscall.SIGHUP); err != nil && !errors.Is(err, syscall.ESRCH) {
		return fmt.Errorf("cannot close the zellij tab %q: %w", pane.ID, err)
	}
	return nil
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

func zellijAction(target Target, args ...string) (string, error) {
	session := target.Session
	if session == "" {
		session = ownSession
	}
	out, err := call(target.Server.Exe, target.Env, append([]string{"--session=" + session, "action"}, args...)...)
	if refusedWith(err, "not found. The following sessions", "no active session") {
		return "", fmt.Errorf("the zellij session %q is %w", session, ErrGone)
	}
	return out, err
}

func kdlStrings(texts ...string) string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`)
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = `"` + escape.Replace(text) + `"`
	}
	return strings.Join(quoted, " ")
}
