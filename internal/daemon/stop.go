package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"shepherd/internal/wire"
	"shepherd/pane"
	"shepherd/tasks"
)

const (
	// idleLimit is how long a daemon with no live child and no caller stays.
	idleLimit = 30 * time.Second
	// jobLimit is how long a daemon that is leaving waits for its jobs.
	jobLimit = time.Minute
)

func (d *daemon) unused() bool { return d.callers == 0 && len(d.registry.Live()) == 0 }

func (d *daemon) leaveIfIdle() {
	d.jobs.Wait(jobLimit)
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.unused() {
		d.leave()
	}
}

func (d *daemon) leave() {
	if !d.leaving {
		d.leaving = true
		close(d.left)
	}
}

func (d *daemon) ping(*call, wire.None) (wire.Daemon, error) {
	return look(d, func() (wire.Daemon, error) {
		return wire.Daemon{PID: os.Getpid(), Home: string(d.home), Protocol: wire.Version, Children: len(d.registry.Live())}, nil
	})
}

// stop, from a child, only replaces the daemon: a holder starts the next, so that its siblings' timers go on.
func (d *daemon) stop(c *call, _ wire.None) (wire.Daemon, error) {
	if c.child {
		c.last = true
		return d.ping(c, wire.None{})
	}
	return d.halt(c, false)
}

func (d *daemon) halt(c *call, shutDown bool) (wire.Daemon, error) {
	c.last = true
	if err := d.home.MarkStopped(shutDown); err != nil {
		return wire.Daemon{}, fmt.Errorf("the daemon has stopped, but a child's holder may start it again: %w", err)
	}
	return d.ping(c, wire.None{})
}

// shutdown ends every child, lets blocked callers have their answers, and stops.
func (d *daemon) shutdown(c *call, _ wire.None) (wire.Daemon, error) {
	if c.child {
		return wire.Daemon{}, errors.New("a child cannot shut Shepherd down; it may close itself and those below it")
	}
	var strangers []string
	err := d.apply(func(now time.Time) error {
		d.closing, strangers = true, d.strangers()
		return d.registry.Close(now, tasks.Caller{Party: tasks.Person}, slices.Clone(d.registry.Live()))
	})
	if err != nil {
		d.locked(func() { d.closing = false })
		return wire.Daemon{}, err
	}
	var ending sync.WaitGroup
	for _, dir := range strangers {
		ending.Go(func() { endStranger(dir) })
	}
	ending.Wait()
	// It goes on if the caller gives up.
	patient := context.WithoutCancel(c.ctx)
	_ = d.await(patient, anyChange, func() (bool, error) { return len(d.registry.Live()) == 0, nil })
	answer, err := d.halt(c, true)
	d.locked(d.wakeAll)
	brief, cancel := context.WithTimeout(patient, time.Second)
	defer cancel()
	_ = d.await(brief, callerLeft, func() (bool, error) { return d.callers <= 1, nil })
	d.jobs.Wait(jobLimit)
	d.publishNow()
	return answer, err
}

// endStranger ends a child whose record went with an earlier store.
func endStranger(dir string) {
	link, err := pane.Supervise(dir)
	if err != nil {
		return
	}
	defer link.Close()
	var status pane.Status
	for err = pane.End(dir); err == nil && status.Exit == nil; {
		status, err = link.Next()
	}
}
