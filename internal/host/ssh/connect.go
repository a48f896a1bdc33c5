package ssh

import (
	"bufio"
	"context"
	"crypto/sha256"
	_ "embed" // for the script
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"time"

	"shepherd/internal/text/plain"
)

// mark starts each line that our scripts say, among whatever start-up files print.
const mark = "shepherd-link:"

// opening is all that the account's own shell reads, and means the same in bash, zsh, fish
// and tcsh. It skips empty lines, and runs the script that the first other line encodes.
const opening = `exec sh -c 'echo; echo ` + mark + `hello; line=; until [ -n "$line" ]; do read -r line || exit; done; eval "$(printf "$line")"'`

//go:embed start.sh
var startScript string

// patience is how long a connection that is being made may get no further.
var patience = time.Minute

const (
	// nudgeInterval is how long a start-up file that reads the input waits for a line.
	nudgeInterval = 500 * time.Millisecond
	mostNoise     = 4 << 20
)

var errNoise = errors.New("too much noise")

// Connect returns the standard input and output of `shepherd _relay ARGS…` there. It logs in
// once, and asks nobody anything. The context bounds only the connecting; Close ends ssh.
func (w Way) Connect(ctx context.Context, relayArgs ...string) (io.ReadWriteCloser, error) {
	// An upgrade may replace the file, so what is hashed and what is sent are one open file.
	exe, err := os.Open(w.Exe)
	if err != nil {
		return nil, err
	}
	defer exe.Close()
	hash := sha256.New()
	size, err := io.Copy(hash, exe)
	if err != nil {
		return nil, err
	}
	options := []string{"-o", "ControlMaster=no", "-o", "ServerAliveInterval=5", "-o", "ServerAliveCountMax=3"}
	if w.loggedIn() {
		options = append(options, sharedLogin...)
	}
	s, err := w.start(opening, options...)
	if err != nil {
		return nil, err
	}

	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	h := handshake{Way: w, stream: s, binary: io.NewSectionReader(exe, 0, size), stalled: time.AfterFunc(patience, func() {
		giveUp(fmt.Errorf("no answer for %v; a start-up file of its shell may be waiting for input", patience))
	})}
	defer h.stalled.Stop()
	spare := context.AfterFunc(ctx, func() { _ = s.Close() })
	err = h.run(script(fmt.Sprintf("%x", hash.Sum(nil)), size, relayArgs))
	if !spare() {
		err = context.Cause(ctx)
	}
	if err != nil {
		_ = s.Close()
		return nil, err
	}
	return s, nil
}

// script is start.sh with its variables and arguments, on one line that printf decodes.
func script(hash string, size int64, relayArgs []string) string {
	text := fmt.Sprintf("mark=%s hash=%s size=%d platform=%s-%s\nset -- %s", mark, hash, size, runtime.GOOS, runtime.GOARCH, RelayVerb)
	for _, arg := range relayArgs {
		text += " '" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
	}
	var line strings.Builder
	for _, b := range []byte(text + "\n" + startScript) {
		if b < ' ' || b > '~' || b == '%' || b == '\\' {
			fmt.Fprintf(&line, `\%03o`, b)
		} else {
			line.WriteByte(b)
		}
	}
	return line.String() + "\n"
}

// handshake is our side of start.sh.
type handshake struct {
	Way
	*stream
	binary  io.Reader
	stalled *time.Timer
}

func (h handshake) run(script string) error {
	if err := h.greet(); err != nil {
		return err
	}
	h.said.reset()
	// A failure to write shows as the end of the output, which comes with a reason.
	_, _ = io.WriteString(h, script)
	word, detail, err := h.next()
	if word == "send" {
		_, _ = io.Copy(h, h.binary)
		word, detail, err = h.next()
	}
	switch {
	case word == "run":
		return nil
	case word == "platform":
		return fmt.Errorf("%w: %s is %s and this build is for %s-%s; unpack shepherd-VERSION-%s.tar.gz, of the version that shepherd --version shows here, "+
			"so that it has ~/.local/bin/shepherd", ErrCannotRun, h.Dest, detail, runtime.GOOS, runtime.GOARCH, detail)
	case word == "cannot":
		return fmt.Errorf("%w: on %s, %s; or install shepherd there, on PATH or in ~/.local/bin", ErrCannotRun, h.Dest, detail)
	case word == "damaged":
		return fmt.Errorf("the copy of shepherd reached %s damaged, and was thrown away; try again", h.Dest)
	case errors.Is(err, io.EOF):
		return fmt.Errorf("the link to %s ended before shepherd started there: %s", h.Dest, h.said.reason(h.wait()))
	default:
		return fmt.Errorf("%s gave an answer that shepherd does not know", h.Dest)
	}
}

// Write counts as progress, so that a slow upload is not given up.
func (h handshake) Write(p []byte) (int, error) {
	h.stalled.Reset(patience)
	return h.stream.Write(p)
}

// greet waits until the start-up files are through. They would swallow the script, so until then only empty lines are sent.
func (h handshake) greet() error {
	greeted, quiet := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(quiet)
		for {
			select {
			case <-greeted:
				return
			case <-time.After(nudgeInterval):
				_, _ = h.in.WriteString("\n")
			}
		}
	}()
	_, _, err := h.next()
	close(greeted)
	<-quiet
	switch {
	case err == nil:
		return nil
	case errors.Is(err, errNoise):
		return fmt.Errorf("%w: the start-up files of the shell on %s printed over %d MiB; have them print only at a terminal", ErrCannotRun, h.Dest, mostNoise>>20)
	default:
		return loginFailure(&h.said, h.wait())
	}
}

// next skips to the next marked line, and returns its first word and the rest, made harmless.
func (h handshake) next() (word, detail string, err error) {
	for skipped := 0; skipped < mostNoise; {
		line, err := h.reader.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return "", "", err
		}
		if said, ours := strings.CutPrefix(string(line), mark); ours {
			h.stalled.Reset(patience)
			word, detail, _ = strings.Cut(plain.Clip(plain.Line(said), longestReason), " ")
			return word, detail, nil
		}
		// An account that may not log in says so on standard output.
		_, _ = h.said.Write(line)
		skipped += len(line)
	}
	return "", "", errNoise
}
