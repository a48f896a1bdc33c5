package daemon

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log"
	"os"
	"time"

	"shepherd/internal/daemon/store"
	"shepherd/internal/wire"
	"shepherd/tasks"
)

const (
	// clockJump is how far the wall clock may part from elapsed time before that counts as a jump.
	clockJump = 2 * time.Second
	// retryPause is the wait before a change that the disk refused is tried again.
	retryPause = time.Second
)

func (d *daemon) locked(use func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	use()
}

func look[A any](d *daemon, read func() (A, error)) (A, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return read()
}

// now also keeps deadlines true across a suspend or a step of the clock.
func (d *daemon) now() time.Time {
	now := time.Now()
	d.keepTime(now.Round(0).Sub(d.clock.Round(0)), now.Sub(d.clock))
	d.clock = now
	return now.Round(0).UTC()
}

// keepTime takes how far the wall clock has moved, and how much time has passed awake.
func (d *daemon) keepTime(wall, elapsed time.Duration) {
	if jump := wall - elapsed; jump.Abs() > clockJump {
		d.registry.Shift(jump)
	}
}

// commit carries out a request once: its changes and its answer are stored
// together, and a repeat gets the stored answer.
func commit[A any](d *daemon, c *call, change func(now time.Time) (A, error)) (answer A, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.store == nil {
		return change(d.now())
	}
	if stored, err := d.store.Answer(c.id); err != nil {
		return answer, err
	} else if stored != nil {
		return answer, json.Unmarshal(stored, &answer)
	}
	var batch store.Batch
	if answer, err = change(d.now()); err == nil {
		batch.Request = c.id
		batch.Answer, err = json.Marshal(answer)
	}
	if unsaved := d.save(batch); unsaved != nil {
		return *new(A), cmp.Or(err, unsaved)
	}
	return answer, err
}

// apply makes a change that is harmless to repeat.
func (d *daemon) apply(change func(now time.Time) error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return cmp.Or(change(d.now()), d.save(store.Batch{}))
}

// record applies a fact that must not be lost, for as long as the disk refuses it.
func (d *daemon) record(fact func(now time.Time)) {
	for logged := false; ; logged = true {
		err := d.apply(func(now time.Time) error {
			fact(now)
			return nil
		})
		if err == nil {
			return
		}
		if !logged {
			log.Print(err)
		}
		time.Sleep(retryPause)
	}
}

// save stores what the registry has changed, or else takes the change back.
func (d *daemon) save(batch store.Batch) error {
	batch.Changes, batch.Plans = d.registry.Flush(), d.plans
	if batch.Empty() && len(batch.Plans) == 0 || d.store == nil {
		return nil
	}
	if err := d.store.Commit(batch); err != nil {
		if d.revert(); errors.Is(err, store.ErrGone) {
			d.leave()
		}
		return err
	}
	clear(d.plans)
	d.react(batch.Changes)
	return nil
}

// revert takes back all that has not been stored.
func (d *daemon) revert() {
	records, err := d.store.Records()
	if err != nil {
		log.Fatal(err)
	}
	d.registry.Reset(records)
	for id := range d.plans {
		if d.registry.Child(id) == nil {
			_ = os.RemoveAll(d.home.Child(id))
			delete(d.overrides, id)
		}
	}
	clear(d.plans)
	// The id of a question that was taken back will be given out again.
	for question := range d.graces {
		if d.registry.Message(question) == nil {
			d.endGrace(question, tasks.Caller{})
		}
	}
}

// react brings about all that a stored change calls for.
func (d *daemon) react(changes tasks.Changes) {
	d.version++
	d.wake(anyChange)
	for _, c := range changes.Children {
		d.attend(c)
		d.wake(recordTopic(c.ID), herdTopic(c.Herd))
	}
	for _, t := range changes.Tasks {
		if t.Uninspected() {
			d.tidyLater(t.Child)
		}
		d.wake(herdTopic(t.Herd))
	}
	for _, m := range changes.Messages {
		d.offerMail(m.To)
		d.wake(recordTopic(m.ID), inboxTopic(m.Recipient()), herdTopic(m.Herd))
	}
	for _, event := range changes.Events {
		d.wake(herdTopic(event.Herd))
	}
	for _, id := range changes.Forgotten {
		delete(d.overrides, id)
		d.wake(recordTopic(id))
	}
	for _, c := range changes.Interrupts {
		go d.interrupt(c.ID)
	}
	d.queueAlerts(changes.Alerts)
	d.refreshBars()
	d.setTimers()
}

func (d *daemon) setTimers() {
	if d.alarm == nil {
		return
	}
	if at, ok := d.registry.NextTick(); ok {
		d.alarm.Reset(time.Until(at))
	} else {
		d.alarm.Stop()
	}
	d.setIdleTimer()
}

func (d *daemon) setIdleTimer() {
	if d.idle != nil && d.unused() {
		d.idle.Reset(idleLimit)
	} else if d.idle != nil {
		d.idle.Stop()
	}
}

func (d *daemon) tick() {
	d.record(d.registry.Tick)
	d.locked(d.setTimers)
}

// A topic is a kind of change that a blocked call listens for, so that a
// change wakes only those whom it may concern.
type topic struct{ kind, herd, name string }

var anyChange, callerLeft = topic{kind: "any"}, topic{kind: "caller"}

func recordTopic(id string) topic       { return topic{kind: "record", name: id} }
func herdTopic(herd string) topic       { return topic{kind: "herd", herd: herd} }
func inboxTopic(box tasks.Caller) topic { return topic{"inbox", box.Herd, box.Party} }

func (d *daemon) wake(topics ...topic) {
	for _, t := range topics {
		for listener := range d.listeners[t] {
			poke(listener)
		}
	}
}

func (d *daemon) wakeAll() {
	for t := range d.listeners {
		d.wake(t)
	}
}

func poke(signal chan struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

// await calls check under the lock, now and after each change on the topic, until it is done.
func (d *daemon) await(ctx context.Context, on topic, check func() (done bool, err error)) error {
	woken := make(chan struct{}, 1)
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.listeners[on] == nil {
		d.listeners[on] = map[chan struct{}]bool{}
	}
	d.listeners[on][woken] = true
	defer func() {
		if delete(d.listeners[on], woken); len(d.listeners[on]) == 0 {
			delete(d.listeners, on)
		}
	}()
	for {
		if done, err := check(); done || err != nil {
			return err
		}
		switch {
		case d.closing && on != callerLeft && len(d.registry.Live()) == 0 && d.home.Stopped():
			return wire.ErrShutDown
		case errors.Is(ctx.Err(), context.DeadlineExceeded):
			return wire.Fail(wire.StatusTimeout, "timed out")
		case ctx.Err() != nil:
			return ctx.Err()
		}
		d.mu.Unlock()
		select {
		case <-woken:
		case <-ctx.Done():
		}
		d.mu.Lock()
	}
}

// block is await for a caller that the registry should know to be blocked.
// One that need not wait never shows as idle.
func (d *daemon) block(c *call, w *tasks.Wait, on topic, check func() (bool, error)) error {
	_, w.Timed = c.ctx.Deadline()
	blocked := false
	err := d.await(c.ctx, on, func() (bool, error) {
		if done, err := check(); done || err != nil || blocked {
			return done, err
		}
		blocked = true
		if err := cmp.Or(d.registry.Block(d.now(), c.caller, w), d.save(store.Batch{})); err != nil {
			return false, err
		}
		return check()
	})
	if blocked && c.child {
		_ = d.apply(func(now time.Time) error {
			d.registry.Unblock(now, c.caller, w)
			return nil
		})
	}
	return err
}
