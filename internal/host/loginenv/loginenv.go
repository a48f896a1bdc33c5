// Package loginenv finds the environment that the account's login shell gives. A command
// that comes through ssh or Slurm reads no profile, and so lacks much of PATH.
package loginenv

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"shepherd/internal/config/home"
)

// limit is how long the start-up files may take, in each of the two tries.
var limit = 5 * time.Second

const mostOutput = 8 << 20

// Read returns the environment of $SHELL as a login shell. It asks an interactive one, as many
// installers add to PATH only there. If that one hangs, or turns into another program such as
// tmux, it asks one that is not. With an error, it returns this process's own environment.
func Read(ctx context.Context) ([]string, error) {
	shell := cmp.Or(os.Getenv("SHELL"), "/bin/sh")
	environ, err := ask(ctx, shell, "-i")
	if err != nil {
		environ, err = ask(ctx, shell)
	}
	if err != nil {
		return os.Environ(), fmt.Errorf("cannot read the login environment of %s: %w", shell, err)
	}
	return home.Without(environ, "_", "SHLVL", "PWD", "OLDPWD"), nil
}

func ask(ctx context.Context, shell string, options ...string) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	// Start-up files print too, so the variables come between two marks.
	mark := rand.Text()
	script := fmt.Sprintf(`/usr/bin/printf '\0%%s\0' %s; /usr/bin/env -0; /usr/bin/printf '%%s\0' %[1]s`, mark)
	if strings.HasSuffix(shell, "csh") {
		// These take -l only by itself.
		script = "if (-r /etc/csh.login) source /etc/csh.login\nif (-r ~/.login) source ~/.login\n" + script
	} else {
		options = append(options, "-l")
	}
	out, shellsOut, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer out.Close()
	cmd := exec.Command(shell, append(options, "-c", script)...)
	cmd.Args[0], cmd.Stdout, cmd.SysProcAttr = filepath.Base(shell), shellsOut, &syscall.SysProcAttr{Setsid: true}
	err = cmd.Start()
	if _ = shellsOut.Close(); err != nil {
		return nil, err
	}
	defer func() {
		// This also ends what the files left in the background, unless it made itself a daemon.
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
	}()
	context.AfterFunc(ctx, func() { _ = out.Close() })

	switch environ, whole := between(mark, out); {
	case whole:
		return environ, nil
	case ctx.Err() != nil:
		return nil, fmt.Errorf("its start-up files did not finish in %v", limit)
	default:
		return nil, errors.New("its start-up files exit, run another program or print without end")
	}
}

// between returns the entries between two marks, and false if the output ends before the second.
func between(mark string, out io.Reader) (environ []string, whole bool) {
	for entries, inside := bufio.NewReader(io.LimitReader(out, mostOutput)), false; ; {
		entry, err := entries.ReadString(0)
		switch entry = strings.TrimSuffix(entry, "\x00"); {
		case err != nil:
			return nil, false
		case entry == mark && inside:
			return environ, true
		case entry == mark:
			inside = true
		case inside:
			environ = append(environ, entry)
		}
	}
}
