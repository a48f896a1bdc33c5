package daemon

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"shepherd/internal/daemon/store"
	"shepherd/internal/wire"
	"shepherd/tasks"
)

// A topic is a kind of change that a blocked call listens for, so that a
// change wakes only those whom it may concern.
type topic struct{ kind, herd, name string }

var anyChange, callerLeft = topic{kind: "any"}, topic{kind: "caller"}

func recordTopic(id string) topic       { return topic{kind: "record", name: id} }
func herdTopic(herd string) topic       { return topic{kind: "herd", herd: herd} }
func inboxTopic(box tasks.Caller) topic { return topic{"inbox", box.Herd, box.Party} }

func addressOf(c *tasks.Child) tasks.Caller { return tasks.Caller{Herd: c.Herd, Party: c.ID} }

func (l *ledger) wakeFor(changes tasks.Changes) {
	l.wake(anyChange)
	for _, c := range changes.Children {
		l.wake(recordTopic(c.ID), herdTopic(c.Herd), inboxTopic(addressOf(c)))
	}
	for _, t := range changes.Tasks {
		l.wake(recordTopic(t.ID), herdTopic(t.Herd))
	}
	for _, m := range changes.Messages {
		l.wake(recordTopic(m.ID), inboxTopic(m.Recipient()), herdTopic(m.Herd))
	}
	for _, event := range changes.Events {
		l.wake(herdTopic(event.Herd))
	}
	for _, id := range changes.Forgotten {
		l.wake(recordTopic(id))
	}
}

func (l *ledger) wake(topics ...topic) {
	for _, t := range topics {
		for listener := range l.listeners[t] {
			poke(listener)
		}
	}
}

func (l *ledger) wakeAll() {
	for t := range l.listeners {
		l.wake(t)
	}
}

// await calls check under the lock, now and after each change on the topic, until it is done.
func (l *ledger) await(ctx context.Context, on topic, check func() (done bool, err error)) error {
	woken := make(chan struct{}, 1)
	l.mu.Lock()
	defer l.unlock()
	if l.listeners[on] == nil {
		l.listeners[on] = map[chan struct{}]bool{}
	}
	l.listeners[on][woken] = true
	defer func() {
		if delete(l.listeners[on], woken); len(l.listeners[on]) == 0 {
			delete(l.listeners, on)
		}
	}()
	for {
		done, err := check()
		switch err = cmp.Or(l.checkArchive(), err); {
		case done || err != nil:
			return err
		case l.shutDown && on != callerLeft:
			return wire.ErrShutDown
		case errors.Is(ctx.Err(), context.DeadlineExceeded):
			return wire.Fail(wire.StatusTimeout, "timed out")
		case ctx.Err() != nil:
			return ctx.Err()
		}
		l.unlock()
		select {
		case <-woken:
		case <-ctx.Done():
		}
		l.mu.Lock()
	}
}

// block is await for a caller that the registry should know to be blocked.
// One that need not wait never shows as idle.
func (l *ledger) block(c *call, w *tasks.Wait, on topic, check func() (bool, error)) error {
	_, w.Timed = c.ctx.Deadline()
	blocked := false
	err := l.await(c.ctx, on, func() (bool, error) {
		if done, err := check(); done || err != nil || blocked || errors.Is(c.ctx.Err(), context.Canceled) {
			return done, err
		}
		blocked = true
		if err := cmp.Or(l.registry.Block(l.now(), c.caller, w), l.save(store.Batch{})); err != nil {
			return false, err
		}
		return check()
	})
	if blocked && c.child {
		_ = l.apply(func(now time.Time) { l.registry.Unblock(now, c.caller, w) })
	}
	return err
}

// readEach looks up any number of records, and lets go of the lock after each page.
func readEach[A any](l *ledger, ids []string, look func(id string) (answer A, found bool, err error)) ([]A, error) {
	answers := []A{}
	for page := range slices.Chunk(ids, tasks.PageSize) {
		_, err := read(l, func() (wire.None, error) {
			for _, id := range page {
				if answer, found, err := look(id); err != nil {
					return wire.None{}, err
				} else if found {
					answers = append(answers, answer)
				}
			}
			return wire.None{}, nil
		})
		if err != nil {
			return nil, err
		}
	}
	return answers, nil
}

// readPages gathers a listing of any length in the same way.
func readPages[A any](l *ledger, c *call, page func(wire.Cursor) wire.Page[A]) ([]A, error) {
	return wire.Gather(func(at wire.Cursor) (wire.Page[A], error) {
		if errors.Is(c.ctx.Err(), context.Canceled) && at != (wire.Cursor{}) {
			return wire.Page[A]{}, c.ctx.Err()
		}
		return read(l, func() (wire.Page[A], error) { return page(at), nil })
	})
}
