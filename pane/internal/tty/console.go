package tty

import (
	"bytes"
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// Console is the person's terminal, in raw mode while a view has it.
type Console struct {
	in, out int
	before  *term.State
	stop    *os.File // closing it stops the reader
	stopped chan struct{}
}

// TakeConsole puts a terminal in raw mode, and from another goroutine hands what is
// typed to typed, and an empty slice if the terminal goes away. Once typed
// returns false nothing more is read.
func TakeConsole(in, out *os.File, typed func([]byte) bool) (*Console, error) {
	return takeConsole(in, out, typed, term.MakeRaw)
}

// TakeQuietConsole is TakeConsole for a moment in an ordinary command. It fails if keys
// are waiting to be read, and leaves the terminal its handling of output.
func TakeQuietConsole(in, out *os.File, typed func([]byte) bool) (*Console, error) {
	return takeConsole(in, out, typed, func(fd int) (*term.State, error) {
		before, err := term.GetState(fd)
		if err != nil {
			return nil, err
		}
		settings, err := unix.IoctlGetTermios(fd, getTermios)
		if err != nil {
			return nil, err
		}
		// Whole lines are looked for first: Linux would join them as it leaves canonical mode.
		if isReadable(fd) {
			return nil, errTypedAhead
		}
		settings.Lflag &^= unix.ICANON | unix.ECHO | unix.ISIG
		settings.Cc[unix.VMIN], settings.Cc[unix.VTIME] = 1, 0
		if err = unix.IoctlSetTermios(fd, setTermios, settings); err == nil && isReadable(fd) {
			err = errors.Join(errTypedAhead, term.Restore(fd, before))
		}
		return before, err
	})
}

var errTypedAhead = errors.New("keys are waiting")

func isReadable(fd int) bool {
	var ready unix.FdSet
	ready.Set(fd)
	n, err := unix.Select(fd+1, &ready, nil, nil, &unix.Timeval{})
	return n > 0 || err != nil
}

// InForeground reports whether this process has its terminal, and may change it without being stopped.
func InForeground(terminal *os.File) bool {
	group, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && int32(group) == int32(unix.Getpgrp())
}

func takeConsole(in, out *os.File, typed func([]byte) bool, prepare func(fd int) (*term.State, error)) (*Console, error) {
	c := &Console{in: int(in.Fd()), out: int(out.Fd()), stopped: make(chan struct{})}
	if !term.IsTerminal(c.in) || !term.IsTerminal(c.out) {
		return nil, errors.New("a view needs a terminal as its input and output; use shepherd read or shepherd logs in a script")
	}
	stopping, stop, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	if c.before, err = prepare(c.in); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot put the terminal in raw mode: %w", err), stopping.Close(), stop.Close())
	}
	c.stop = stop
	go func() {
		defer close(c.stopped)
		defer stopping.Close()
		c.read(int(stopping.Fd()), typed)
	}()
	return c, nil
}

// read uses select, since a read cannot be called off and macOS cannot poll a terminal.
func (c *Console) read(stopping int, typed func([]byte) bool) {
	buffer := make([]byte, 4096)
	for {
		var ready unix.FdSet
		ready.Set(c.in)
		ready.Set(stopping)
		n := 0
		_, err := unix.Select(max(c.in, stopping)+1, &ready, nil, nil, nil)
		if err == nil && ready.IsSet(stopping) {
			return
		} else if err == nil {
			n, err = unix.Read(c.in, buffer)
		}
		if errors.Is(err, unix.EINTR) || errors.Is(err, unix.EAGAIN) {
			continue
		}
		if !typed(buffer[:max(n, 0)]) || n <= 0 {
			return
		}
	}
}

// Size returns the terminal's size, or 80x24 if it has none.
func (c *Console) Size() (cols, rows int) {
	if cols, rows, err := term.GetSize(c.out); err == nil && cols > 0 && rows > 0 {
		return cols, rows
	}
	return 80, 24
}

// Release stops reading and restores the terminal's settings. It waits for typed to return.
func (c *Console) Release() { c.ReleaseWith(new([]byte)) }

// ReleaseWith is Release, and acts on keys that were read and meant for the terminal's next reader.
// One that stands for a signal sends it. Text is put back, where the system allows that.
func (c *Console) ReleaseWith(keys *[]byte) {
	_ = c.stop.Close()
	<-c.stopped
	signal := bytes.IndexAny(*keys, "\x03\x1a\x1c")
	if signal < 0 && !bytes.ContainsRune(*keys, '\x1b') && len(*keys) > 0 {
		c.putBack(*keys)
	}
	_ = term.Restore(c.in, c.before)
	if signal >= 0 {
		_ = unix.Kill(0, map[byte]unix.Signal{0x03: unix.SIGINT, 0x1a: unix.SIGTSTP, 0x1c: unix.SIGQUIT}[(*keys)[signal]])
	}
}

// putBack puts keys ahead of those that have come since.
func (c *Console) putBack(keys []byte) {
	push := func(keys []byte) (err error) {
		for _, key := range keys {
			err = unix.IoctlSetPointerInt(c.in, unix.TIOCSTI, int(key))
		}
		return err
	}
	later, _ := unix.IoctlGetInt(c.in, countUnread)
	if push(keys) == nil && later > 0 {
		moved := make([]byte, int32(later))
		n, _ := unix.Read(c.in, moved)
		_ = push(moved[:max(n, 0)])
	}
}
