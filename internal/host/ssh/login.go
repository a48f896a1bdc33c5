package ssh

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"shepherd/internal/text/plain"
)

// socket, in Dir, leads to the connection that a person logged in on.
const socket = "login"

var sharedLogin = []string{"-o", "ControlPath=" + socket}

func (w Way) loggedIn() bool {
	_, err := os.Lstat(filepath.Join(w.Dir, socket))
	return err == nil
}

// LogIn lets the person at this terminal answer ssh: a passphrase, a password, a second factor
// or a new host key. Connect then shares that connection, which ends after ten minutes
// without use, or a minute without the network.
func (w Way) LogIn(ctx context.Context, out io.Writer) error {
	cmd, err := w.command(ctx, "exit 0", append([]string{
		"-o", "ControlMaster=auto", "-o", "ControlPersist=10m", "-o", "ServerAliveInterval=15", "-o", "ServerAliveCountMax=4",
	}, sharedLogin...)...)
	if err != nil {
		return err
	}
	// ssh asks on the terminal itself. A second factor's instructions come on standard error.
	said := &tail{}
	cmd.Stderr = io.MultiWriter(said, &harmless{out: out, room: tailSize})
	switch err = cmd.Run(); {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	default:
		return fmt.Errorf("cannot log in to %s: %s", w.Dest, said.reason(err))
	}
}

// LogOut ends the connection that LogIn left, if there is one, and any link that shares it.
func (w Way) LogOut(ctx context.Context) {
	if !w.loggedIn() {
		return
	}
	if cmd, err := w.unattended(ctx, "", append([]string{"-O", "exit"}, sharedLogin...)...); err == nil {
		// It fails only if the connection has already ended.
		_ = cmd.Run()
	}
}

// harmless passes on whole lines as plain text, until it is out of room.
type harmless struct {
	out     io.Writer
	room    int
	pending []byte
}

func (h *harmless) Write(p []byte) (int, error) {
	taken := p[:min(len(p), h.room)]
	h.room -= len(taken)
	h.pending = append(h.pending, taken...)
	whole := bytes.LastIndexByte(h.pending, '\n') + 1
	_, err := io.WriteString(h.out, plain.Text(strings.ReplaceAll(string(h.pending[:whole]), "\r", "")))
	h.pending = h.pending[whole:]
	return len(p), err
}
