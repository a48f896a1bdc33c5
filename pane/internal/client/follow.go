package client

import (
	"context"
	"errors"
	"time"

	"shepherd/pane/internal/folder"
	"shepherd/pane/internal/protocol"
)

// Changes is pane.Changes. Before it closes the channel for any reason but the child's end, it calls failed.
func Changes(ctx context.Context, f folder.Dir, failed func(error)) (<-chan struct{}, error) {
	changes := make(chan struct{})
	c, err := watch(ctx, f)
	if IsOver(err) {
		close(changes)
		return changes, nil
	} else if err != nil && !errors.Is(err, protocol.ErrUnreachable) {
		return nil, err
	}
	tell := func() {
		select {
		case changes <- struct{}{}:
		case <-ctx.Done():
		}
	}
	go func() {
		defer close(changes)
		err := Outwait(ctx, func() (err error) {
			if c == nil {
				if c, err = watch(ctx, f); err != nil {
					return err
				}
				tell() // of whatever changed during the cut
			}
			defer func() { _, c = c.Close(), nil }()
			for err = c.awaitChange(); err == nil; err = c.awaitChange() {
				tell()
			}
			return err
		})
		if !IsOver(err) {
			failed(err)
		}
	}()
	return changes, nil
}

// watch returns once the holder is sure to tell of any later change.
func watch(ctx context.Context, f folder.Dir) (*Call, error) {
	c, err := Dial(ctx, f, protocol.Request{Op: protocol.OpWatch})
	if err != nil {
		return nil, err
	}
	if _, err := c.Receive(protocol.KindAnswer); err != nil {
		_ = c.Close()
		return nil, err
	}
	c.Limit = WhileRunning
	return c, nil
}

func (c *Call) awaitChange() error {
	c.More()
	_, err := c.Receive(protocol.KindAnswer)
	return err
}

// Follow calls look now, after changes, and a last time when the child is over,
// which gives ErrEnded or ErrLost. It stops sooner if look is done. Looks are at
// least pace apart, so that following a flood does not slow it.
func Follow(ctx context.Context, f folder.Dir, pace time.Duration, look func() (done bool, err error)) error {
	return Outwait(ctx, func() error { return follow(ctx, f, pace, look) })
}

func follow(ctx context.Context, f folder.Dir, pace time.Duration, look func() (done bool, err error)) error {
	// What is on disk does not wait for the holder's answer.
	if done, err := look(); done || err != nil {
		return err
	}
	c, err := watch(ctx, f)
	if err == nil {
		defer c.Close()
	}
	for err == nil || IsOver(err) {
		began := time.Now()
		if done, err := look(); done || err != nil {
			return err
		}
		if err != nil {
			break
		}
		if err = c.awaitChange(); err == nil {
			time.Sleep(pace - time.Since(began))
		}
	}
	return err
}
