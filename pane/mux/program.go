package mux

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
	"unicode"
)

// callLimit leaves room for a new server to load its user's plugins.
var callLimit = 10 * time.Second

// refusal is what a multiplexer said when it failed.
type refusal struct{ program, said string }

func (r refusal) Error() string { return r.program + ": " + r.said }

// call runs a multiplexer's client and returns what it printed.
func call(exe string, env []string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), callLimit)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, exe, args...)
	cmd.Env, cmd.Dir, cmd.Stdout, cmd.Stderr = env, "/", &stdout, &stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	// A server may hold on to its client's pipes.
	cmd.WaitDelay = callLimit / 20
	err := cmd.Run()
	program := filepath.Base(exe)
	switch said := strings.TrimSpace(stderr.String()); {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return strings.TrimSuffix(stdout.String(), "\n"), nil
	case ctx.Err() != nil:
		return "", fmt.Errorf("%s did not answer within %s; check that its server is not stopped", program, callLimit)
	case said != "":
		return "", refusal{program, oneLine(said)}
	default:
		return "", fmt.Errorf("%s: %w", program, err)
	}
}

// findProgram searches the PATH of environ, which need not be this process's.
func findProgram(name string, environ []string) (string, error) {
	for _, dir := range filepath.SplitList(lookup(environ, "PATH")) {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(path) {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is not on PATH; install it, or do without a pane", name)
}

func lookup(environ []string, name string) string {
	for _, entry := range slices.Backward(environ) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// serverEnv keeps what describes the user's account and desktop. A server hands
// its environment to every later pane, and a Target is stored, so a child's
// identity and the caller's keys must stay out.
func serverEnv(environ []string) []string {
	names := []string{
		"HOME", "USER", "LOGNAME", "SHELL", "PATH", "TMPDIR", "TZ", "LANG", "LANGUAGE", "EDITOR", "VISUAL",
		"TERM", "COLORTERM", "TERMINFO", "TERMINFO_DIRS", "LD_LIBRARY_PATH",
		"DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "SSH_AUTH_SOCK", "DBUS_SESSION_BUS_ADDRESS",
		"TMUX_TMPDIR", "ZELLIJ_SOCKET_DIR", "ZELLIJ_CONFIG_DIR", "ZELLIJ_CONFIG_FILE", "SHEPHERD_HOME",
	}
	return slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !slices.Contains(names, name) && !strings.HasPrefix(name, "LC_") && !strings.HasPrefix(name, "XDG_")
	})
}

// oneLine makes untrusted text printable, and short enough for a command.
func oneLine(text string) string {
	const maxRunes = 500
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) {
			return ' '
		}
		return r
	}, fmt.Sprintf("%.*s", maxRunes, text))
}
