package client

import (
	"errors"
	"fmt"
	"os"
	"time"

	"shepherd/pane/internal/proc"
)

// A holder is given up on after silentChecks checks in a row, checkInterval
// apart. With the time for calling, that stays within the 10 s that is promised.
const checkInterval, silentChecks = 3 * time.Second, 3

var errNoAnswer = fmt.Errorf("the child's holder does not answer, and may be stopped: %w", os.ErrDeadlineExceeded)

// Limit says how long a Call waits for its holder.
type Limit int

// The limits.
const (
	Prompt       Limit = iota // the holder must answer in time
	WhileRunning              // it may be silent, but must not stay stopped
	Unlimited
)

// LiftLimit may be called while others read and write.
func (c *Call) LiftLimit() { c.lifted.Store(true) }

// limited is a Call's connection under its Limit.
type limited struct{ *Call }

func (l limited) Read(p []byte) (n int, err error) {
	err = l.withinLimit(l.conn.SetReadDeadline, func() (err error) {
		n, err = l.conn.Read(p)
		return err
	})
	return n, err
}

func (l limited) Write(p []byte) (written int, err error) {
	err = l.withinLimit(l.conn.SetWriteDeadline, func() error {
		n, err := l.conn.Write(p[written:])
		written += n
		return err
	})
	_ = l.conn.SetWriteDeadline(time.Time{})
	return written, err
}

func (c *Call) withinLimit(setDeadline func(time.Time) error, transfer func() error) error {
	if c.Limit == Unlimited {
		return transfer()
	}
	most := silentChecks
	if c.host != "" {
		most *= 2 // so that a cut is noticed first
	}
	for silent := 0; silent < most; {
		deadline := time.Now().Add(checkInterval)
		_ = setDeadline(deadline)
		switch err := transfer(); {
		case !errors.Is(err, os.ErrDeadlineExceeded):
			return err
		case c.lifted.Load():
		case time.Since(deadline) > time.Second:
			silent = 0 // this process was itself stopped, and the answer may be waiting
		case c.Limit == WhileRunning && !proc.Stopped(proc.Peer(c.conn)):
			silent = 0 // asking the kernel costs the holder nothing
		default:
			silent++
		}
	}
	return errNoAnswer
}
