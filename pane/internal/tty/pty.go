// Package tty works the two terminals around a child: the pty that it runs in, and
// the console of a person who views it.
package tty

import (
	"errors"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"shepherd/pane/internal/direct"
)

// maxQueued bounds the input kept for a child that is not reading it.
const maxQueued = 4 << 20

// errFull means that input was refused because too much is unread.
var errFull = errors.New("the child is not reading its input, and 4 MiB of it is already waiting")

// Pty is a pseudo-terminal whose output can be drained and whose input never blocks.
type Pty struct {
	// Child is the side that the child gets. It stays open here too, so that a child
	// that closes its descriptors keeps its terminal, and its settings can be read.
	Child  *os.File
	master *os.File
	output *direct.Stream
	fd     int

	mu     sync.Mutex
	queued []byte
	// editing is the child's own settings, from when SendLine last changed them.
	editing *unix.Termios
}

// Open makes a terminal.
func Open(cols, rows int) (*Pty, error) {
	master, child, err := pty.Open()
	if err != nil {
		return nil, err
	}
	defer master.Close()
	// The library leaves its file blocking; a copy made non-blocking joins the poller.
	fd, err := unix.FcntlInt(master.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	if err := unix.SetNonblock(fd, true); err != nil {
		return nil, err
	}
	p := &Pty{Child: child, master: os.NewFile(uintptr(fd), master.Name()), fd: fd}
	p.output = direct.NewStream(p.master)
	settings := p.settings()
	settings.Iflag |= unix.IUTF8
	return p, errors.Join(p.set(settings), p.Resize(cols, rows))
}

// Resize sets the size, which sends the child SIGWINCH.
func (p *Pty) Resize(cols, rows int) error {
	return unix.IoctlSetWinsize(p.fd, unix.TIOCSWINSZ, &unix.Winsize{Col: uint16(cols), Row: uint16(rows)})
}

func (p *Pty) settings() unix.Termios {
	if settings, err := unix.IoctlGetTermios(int(p.Child.Fd()), getTermios); err == nil {
		return *settings
	}
	return unix.Termios{}
}

func (p *Pty) set(settings unix.Termios) error {
	return unix.IoctlSetTermios(int(p.Child.Fd()), setTermios, &settings)
}

// Name is the path of the child's side.
func (p *Pty) Name() string { return p.Child.Name() }

// Pump hands the child's output to take until StopPump, and then what is left of it.
func (p *Pty) Pump(take func([]byte)) {
	buffer := make([]byte, 8<<10) // the kernel hands over 4 KiB at a time
	for {
		n, err := p.output.Read(buffer)
		if err != nil {
			break
		}
		take(buffer[:n])
	}
	// More than a pty holds can only come from a process left in the background.
	for left := 256 << 10; left > 0; {
		n, _ := syscall.Read(p.fd, buffer)
		if n <= 0 {
			return
		}
		take(buffer[:n])
		left -= n
	}
}

// StopPump makes Pump finish.
func (p *Pty) StopPump() { _ = p.master.SetReadDeadline(time.Unix(1, 0)) }

// Control makes this the controlling terminal of the session that the caller leads.
func (p *Pty) Control() error { return unix.IoctlSetInt(int(p.Child.Fd()), unix.TIOCSCTTY, 0) }

// SetForeground gives the terminal to a process group. The caller must ignore SIGTTOU.
func (p *Pty) SetForeground(group int) error {
	return unix.IoctlSetPointerInt(int(p.Child.Fd()), unix.TIOCSPGRP, group)
}

// Foreground is the process group that has the terminal, or 0.
func (p *Pty) Foreground() int {
	group, _ := unix.IoctlGetInt(p.fd, unix.TIOCGPGRP)
	return group
}

// SignalForeground signals the process group that has the terminal.
func (p *Pty) SignalForeground(signal syscall.Signal) {
	if group := p.Foreground(); group > 1 && group != unix.Getpgrp() {
		_ = unix.Kill(-group, signal)
	}
}

// HangUp reaches processes of any user: the kernel sends SIGINT to the foreground
// and SIGHUP to the session's leader, and fails all further use of the terminal.
func (p *Pty) HangUp() error {
	_ = unix.IoctlSetInt(p.fd, unix.TIOCSIG, int(unix.SIGINT))
	null, err := os.Open(os.DevNull)
	if err != nil {
		return err
	}
	defer null.Close()
	// Replacing the descriptor closes the terminal, and keeps its number from being reused.
	defer syscall.CloseOnExec(p.fd)
	return unix.Dup2(int(null.Fd()), p.fd)
}

// Send gives the child input, in order, all or none, and without waiting for it to be read.
func (p *Pty) Send(input []byte) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.resumeEditing()
	return p.send(input)
}

func (p *Pty) send(input []byte) error {
	if len(p.queued)+len(input) > maxQueued {
		return errFull
	}
	if len(p.queued) == 0 {
		n, _ := direct.Write(p.fd, input)
		if input = input[n:]; len(input) > 0 {
			go p.flush()
		}
	}
	p.queued = append(p.queued, input...)
	return nil
}

func (p *Pty) flush() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.queued) > 0 {
		piece := p.queued[:min(len(p.queued), 4096)]
		p.mu.Unlock()
		_, _ = p.master.Write(piece) // it fails only when nobody is left to read
		p.mu.Lock()
		p.queued = p.queued[len(piece):]
	}
	p.queued = nil
}

// Queued counts the bytes of input that the kernel has had no room for.
func (p *Pty) Queued() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.queued)
}

// Unread reports whether there is input that the child could read and has not.
func (p *Pty) Unread() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.resumeEditing()
	return p.suspended() || p.unread()
}

func (p *Pty) unread() bool {
	// Unlike asking for a count, this first moves along what was just written. And macOS's poll does not promise to work on a device.
	var ready unix.FdSet
	fd := int(p.Child.Fd())
	ready.Set(fd)
	n, _ := unix.Select(fd+1, &ready, nil, nil, &unix.Timeval{})
	return n > 0 || len(p.queued) > 0
}
