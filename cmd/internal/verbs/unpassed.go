package verbs

import (
	"io"
	"io/fs"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"shepherd/internal/host"
	"shepherd/internal/wire"
	"shepherd/pane"
)

// silentStart is how long a command may print nothing before it is taken to wait for input, as not every way of reading shows.
const silentStart = time.Second

// unpassedInput tells a caller, once, that its command seems to want the input that was piped to "run --wait".
// It does not speak sooner, since a loop's input reaches every command in it.
type unpassedInput struct{ said sync.Once }

func (u *unpassedInput) say() {
	u.said.Do(func() { hint("the command does not get your standard input; to pass it, add --stdin -") })
}

// started takes a command that has just started. Call stop once it has ended.
func (u *unpassedInput) started(terminal host.Terminal, noTTY bool) (stop func() bool) {
	// Its standard error is the command's own, unless a person reads it.
	if noTTY && isTerminal(os.Stderr) && inputWaits() {
		u.say()
	}
	return time.AfterFunc(silentStart, func() {
		if noTTY || !inputWaits() {
			return
		}
		if line, err := terminal.LastLine(); err == nil && line == "" {
			u.say()
		}
	}).Stop
}

func (u *unpassedInput) observe(child wire.Child) {
	if child.Dialog != nil && child.Source == string(pane.FromPrompt) && (inputIs(fs.ModeNamedPipe) || inputWaits()) {
		u.say()
	}
}

func inputIs(kind fs.FileMode) bool {
	info, err := os.Stdin.Stat()
	return err == nil && info.Mode().Type() == kind
}

// inputWaits reports whether standard input is a file or a pipe with something to read. It reads nothing.
func inputWaits() bool {
	if info, err := os.Stdin.Stat(); err == nil && info.Mode().IsRegular() {
		at, _ := os.Stdin.Seek(0, io.SeekCurrent)
		return at < info.Size()
	}
	ready := []unix.PollFd{{Fd: 0, Events: unix.POLLIN}}
	_, _ = unix.Poll(ready, 0)
	return inputIs(fs.ModeNamedPipe) && ready[0].Revents&unix.POLLIN != 0
}
