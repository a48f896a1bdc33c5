// Package ssh leads from a destination to a clean byte stream on the standard input and
// output of Shepherd's relay there. It runs the system's ssh, and needs nothing set up on
// the other machine: the first use copies this binary over.
package ssh

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
	"unicode"
	"unicode/utf8"

	"shepherd/internal/sys/disk"
	"shepherd/internal/text/plain"
)

// RelayVerb is the first argument of what Connect runs.
const RelayVerb = "_relay"

var (
	// ErrNeedsPerson is in the error for a failed login, a passphrase, a second factor, or a
	// new or changed host key. Trying again could lock the account; LogIn is the way out.
	ErrNeedsPerson = errors.New("ssh needs a person to log in")
	// ErrCannotRun is in the error when the login worked, but no shepherd can run there.
	// Trying again will not help until someone does what the error says.
	ErrCannotRun = errors.New("shepherd cannot run there")
)

// Way is how one host is reached.
type Way struct {
	// Command is the ssh setting: the program, and any options of its own. Empty means ssh.
	Command []string
	Dest    string
	// Env is what ssh itself needs. Only what SessionEnv keeps of it is used.
	Env []string
	// Exe is the binary that is copied over.
	Exe string
	// Dir is a private local folder for this host, as an absolute path. It is made if it is missing.
	Dir string
}

const longestDest = 255

// CheckDest refuses a destination that ssh could take for an option, or hand to a shell as more than a name.
func CheckDest(dest string) error {
	odd := strings.IndexFunc(dest, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(`._-@:/[]%+=~#\`, r)
	})
	switch {
	case dest == "" || strings.HasSuffix(dest, "@"):
		return errors.New("the host has no name; give one that ssh takes, such as devbox or me@devbox")
	case len(dest) > longestDest:
		return fmt.Errorf("the host's name is longer than %d bytes; give it a short one in ~/.ssh/config", longestDest)
	case dest[0] == '-' || strings.Contains(dest, "@-") || strings.Contains(dest, "//-"):
		return fmt.Errorf("the host %q starts with a hyphen; options for ssh go in ~/.ssh/config or the ssh setting", dest)
	case odd >= 0:
		r, _ := utf8.DecodeRuneInString(dest[odd:])
		return fmt.Errorf("the host %q has %q in its name; options for ssh go in ~/.ssh/config or the ssh setting", dest, r)
	}
	return nil
}

// sessionVars find the user's settings, keys, tickets and helper programs.
var sessionVars = []string{"HOME", "USER", "LOGNAME", "PATH", "TMPDIR", "XDG_RUNTIME_DIR", "SSH_AUTH_SOCK", "SSH_SK_PROVIDER", "KRB5CCNAME", "KRB5_CONFIG"}

// SessionEnv is the part of environ that ssh itself needs. No option undoes a
// SendEnv in the user's settings, so ssh is given nothing else that it could send.
func SessionEnv(environ []string) []string {
	kept := []string{}
	for _, entry := range environ {
		if name, _, _ := strings.Cut(entry, "="); slices.Contains(sessionVars, name) {
			kept = append(kept, entry)
		}
	}
	return kept
}

// plainSession undoes what the user's settings may add to a session.
var plainSession = []string{
	"-T", "-a", "-x", "-o", "RemoteCommand=none", "-o", "ClearAllForwardings=yes", "-o", "PermitLocalCommand=no",
	"-o", "ConnectTimeout=15", "-o", "NumberOfPasswordPrompts=1",
}

// command prepares ssh to run a command there.
func (w Way) command(ctx context.Context, remote string, options ...string) (*exec.Cmd, error) {
	if err := CheckDest(w.Dest); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(w.Dir, 0o700); err != nil {
		return nil, err
	}
	own := w.Command
	if len(own) == 0 {
		own = []string{"ssh"}
	}
	cmd := exec.CommandContext(ctx, own[0], slices.Concat(own[1:], plainSession, options, []string{"--", w.Dest, remote})...)
	if cmd.Err != nil {
		return nil, fmt.Errorf("cannot run %q: install OpenSSH's client, or correct the ssh setting", own[0])
	}
	// In Dir, the shared login's socket has a path that is short enough.
	cmd.Dir, cmd.Env, cmd.WaitDelay = w.Dir, SessionEnv(w.Env), time.Second
	return cmd, nil
}

const askedMark = "ssh asked:"

// askpass stands in for the person, as BatchMode does not reach a jump host's ssh. That takes
// a refusal for an empty password, and would send it, so it is ended instead. A key with a
// passphrase is only passed over, and a notice to touch a security key needs no answer.
const askpass = `#!/bin/sh
[ "$SSH_ASKPASS_PROMPT" = none ] && exit
case $1 in "Enter passphrase for"*) exit 1 ;; esac
printf '` + askedMark + ` %s\n' "$1" >&2
kill "$PPID"
exit 1
`

// unattended prepares an ssh that asks nobody anything, and that ends with its helpers when ctx does.
func (w Way) unattended(ctx context.Context, remote string, options ...string) (*exec.Cmd, error) {
	cmd, err := w.command(ctx, remote, append(options, "-o", "BatchMode=yes", "-o", "LogLevel=ERROR")...)
	if err != nil {
		return nil, err
	}
	path := filepath.Join(w.Dir, "askpass")
	if old, _ := os.ReadFile(path); string(old) != askpass {
		err = disk.Replace(path, []byte(askpass))
	}
	// Before version 8.4, ssh uses the program only if there is a display.
	cmd.Env = append(cmd.Env, "SSH_ASKPASS="+path, "SSH_ASKPASS_REQUIRE=force", "DISPLAY=none")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd, errors.Join(err, os.Chmod(path, 0o700))
}

// refusals are how ssh says that trying again is no use. Its exit status is the same for the network's faults.
var refusals = []string{
	"Permission denied (", "Permission denied, please", "Too many authentication failures", "Host key verification failed",
	"Password change required", askedMark,
}

// loginFailure explains an ssh that ended before anything of ours ran there.
func loginFailure(said *tail, exit error) error {
	text := said.String()
	if !slices.ContainsFunc(refusals, func(refusal string) bool { return strings.Contains(text, refusal) }) {
		return errors.New(said.reason(exit))
	}
	why := said.reason(exit)
	if strings.Contains(text, "IDENTIFICATION HAS CHANGED") {
		why = "its host key has changed"
	} else if _, question, asked := strings.Cut(text, askedMark); asked {
		why = askedMark + " " + plain.Clip(plain.FirstLine(question), longestReason)
	}
	return fmt.Errorf("%w (%s)", ErrNeedsPerson, why)
}
