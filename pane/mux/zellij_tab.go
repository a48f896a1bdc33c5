package mux

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// viewTab takes its name, then a pipe for its pid and the command.
const viewTab = `tab name=%[1]s {
    pane size=1 borderless=true { plugin location="tab-bar"; }
    pane name=%[1]s command="/bin/sh" close_on_exit=true {
        args "-c" "echo $$ >\"$0\" && exec \"$@\"" %[2]s
    }
    pane size=1 borderless=true { plugin location="status-bar"; }
}
`

// The first tab of a layout always gets the focus. To open a tab behind, a decoy
// goes first and lasts until its pipe closes. zellij then returns the user to
// where they were, and none of their keys has reached the new pane.
const (
	decoyName = "..."
	decoyTab  = `tab name="` + decoyName + `" {
    pane borderless=true command="cat" close_on_exit=true { args %s; }
}
`
)

// newZellijTab returns the pid of the tab's command. zellij does not say
// whether an action worked, so the pane itself reports through a pipe.
func newZellijTab(target Target, name string, argv []string, focus bool) (int, error) {
	dir, err := os.MkdirTemp("", "shepherd-zellij-")
	if err != nil {
		return 0, err
	}
	report, reportErr := newPipe(filepath.Join(dir, "pid"))
	gate, gateErr := newPipe(filepath.Join(dir, "gate"))
	// The names go first, so that a late pane cannot block on a closed pipe.
	defer func() { _ = errors.Join(os.RemoveAll(dir), report.Close(), gate.Close()) }()
	if err := errors.Join(reportErr, gateErr); err != nil {
		return 0, err
	}

	tabs := fmt.Sprintf(viewTab, kdlStrings(name), kdlStrings(append([]string{report.Name()}, argv...)...))
	if !focus {
		tabs = fmt.Sprintf(decoyTab, kdlStrings(gate.Name())) + tabs
	}
	layout := filepath.Join(dir, "layout.kdl")
	if err := os.WriteFile(layout, []byte("layout {\n"+tabs+"}\n"), 0o600); err != nil {
		return 0, err
	}
	if _, err := zellijAction(target, "new-tab", "--layout", layout); err != nil {
		return 0, err
	}

	// A named pipe takes no read deadline on macOS.
	defer time.AfterFunc(callLimit, func() { _, _ = report.WriteString("\n") }).Stop()
	line, _ := bufio.NewReader(report).ReadString('\n')
	pid, err := strconv.Atoi(strings.TrimSpace(line))
	if err != nil {
		return 0, fmt.Errorf("zellij opened no tab within %s; attach to the session and try again", callLimit)
	}
	return pid, nil
}

func newPipe(path string) (*os.File, error) {
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return nil, &os.PathError{Op: "mkfifo", Path: path, Err: err}
	}
	return os.OpenFile(path, os.O_RDWR, 0)
}

func kdlStrings(texts ...string) string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`)
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = `"` + escape.Replace(text) + `"`
	}
	return strings.Join(quoted, " ")
}
