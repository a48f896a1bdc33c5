package remote

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"

	"shepherd/internal/host/link"
	"shepherd/internal/launch"
)

// connectPipes gives the host a plan's input, and a stand-in for its waiter.
func (c child) connectPipes(plan launch.Plan, sent *launch.Plan) (err error) {
	if plan.Stdin != "" {
		sent.Stdin = launch.CallersInput
	}
	if plan.Input != "" {
		sent.Input, err = c.id, c.sendInput(plan.Input)
	}
	if plan.Waiter != "" && err == nil {
		sent.Waiter, err = c.lendWaiter(plan.Waiter)
	}
	return err
}

func (c child) sendInput(key string) error {
	input, err := os.Open(filepath.Join(c.fleet.home.Pipes(), key))
	if err != nil {
		return err
	}
	defer input.Close()
	return converse(context.Background(), c, link.KeepInput, link.None{}, func(s *link.Stream) error {
		if lacks, err := link.Receive[bool](s); !lacks {
			return err
		}
		_ = s.SendBytes(func(to io.Writer) error { // the answer says why it failed
			_, err := io.Copy(to, input)
			return err
		})
		_, err := link.Receive[bool](s)
		return err
	})
}

// lendWaiter has the relay hold a lock for as long as the caller here holds its own, and the link is up.
func (c child) lendWaiter(key string) (theirs string, err error) {
	if c.IsJob {
		return "", errors.New("a job's pipes do not reach run --wait; leave that out, and read its output with: shepherd logs")
	}
	lock, gone := os.Open(filepath.Join(c.fleet.home.Pipes(), key))
	if gone != nil {
		return "", nil //nolint:nilerr // it then runs without one, if it can
	}
	s, err := begin(context.Background(), c, link.AddWaiter, link.None{})
	if err != nil {
		return "", errors.Join(err, lock.Close())
	}
	theirs, err = link.Receive[string](s)
	go func() {
		for errors.Is(syscall.Flock(int(lock.Fd()), syscall.LOCK_SH), syscall.EINTR) {
			continue
		}
		_, _ = lock.Close(), s.Close()
	}()
	return theirs, c.explain(err)
}
