package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"shepherd/internal/config/home"
	"shepherd/internal/wire"
	"shepherd/tasks"
)

const (
	// idleLimit is how long a daemon with no live child and no caller stays.
	idleLimit = 30 * time.Second
	// jobLimit is how long a daemon that is leaving waits for its jobs.
	jobLimit = time.Minute
)

// lifetime decides when the daemon leaves.
type lifetime struct {
	*ledger
	home       home.Home
	jobs       *jobs
	supervisor *supervisor
	publisher  *publisher
	left       chan struct{}
	leave      func()
	logOut     func()

	callers int
	// shutdowns counts those in progress, during which no work is added.
	shutdowns int
	// idle is nil until the daemon listens.
	idle *time.Timer
}

func newLifetime(l *ledger, h home.Home, j *jobs, v *supervisor, p *publisher) *lifetime {
	left := make(chan struct{})
	return &lifetime{ledger: l, home: h, jobs: j, supervisor: v, publisher: p, left: left, leave: sync.OnceFunc(func() { close(left) })}
}

func (t *lifetime) routes() []route {
	return []route{
		on(wire.Ping, t.ping),
		on(wire.Stop, t.stop),
		on(wire.Shutdown, t.shutdown),
	}
}

func (t *lifetime) unused() bool {
	return t.callers == 0 && len(t.registry.Live())+len(t.registry.Open()) == 0
}

func (t *lifetime) react(tasks.Changes) {
	if t.idle != nil && t.unused() {
		t.idle.Reset(idleLimit)
	} else if t.idle != nil {
		t.idle.Stop()
	}
}

func (t *lifetime) leaveIfIdle() {
	t.jobs.Wait(context.Background(), jobLimit)
	t.withLock(func() {
		if t.unused() {
			t.leave()
		}
	})
}

// countCaller is called under the lock.
func (t *lifetime) countCaller(change int) {
	t.callers += change
	t.wake(callerLeft)
	t.react(tasks.Changes{})
}

func (t *lifetime) ping(*call, wire.None) (wire.Daemon, error) {
	return read(t.ledger, func() (wire.Daemon, error) {
		return wire.Daemon{PID: os.Getpid(), Home: string(t.home), Protocol: wire.Version, Children: len(t.registry.Live())}, nil
	})
}

// stop, from a child, only replaces the daemon: a holder starts the next, so that its siblings' timers go on.
func (t *lifetime) stop(c *call, _ wire.None) (wire.Daemon, error) {
	if c.child {
		c.last = true
		return t.ping(c, wire.None{})
	}
	return t.halt(c, false)
}

func (t *lifetime) halt(c *call, shutDown bool) (wire.Daemon, error) {
	c.last = true
	if err := t.home.MarkStopped(shutDown); err != nil {
		return wire.Daemon{}, fmt.Errorf("the daemon has stopped, but a child's holder may start it again: %w", err)
	}
	return t.ping(c, wire.None{})
}

// shutdown ends every child, lets blocked callers have their answers, and stops. If
// its caller gives up or a child will not end, the children still close, and the daemon serves on.
func (t *lifetime) shutdown(c *call, _ wire.None) (wire.Daemon, error) {
	if _, err := read(t.ledger, func() (wire.None, error) { return wire.None{}, t.registry.Permit(c.caller, tasks.ShutDown, nil) }); err != nil {
		return wire.Daemon{}, err
	}
	if err := t.endEverything(c.ctx); err != nil {
		t.withLock(func() { t.shutdowns-- })
		return wire.Daemon{}, err
	}
	t.logOut()
	answer, err := t.halt(c, true)
	t.withLock(func() {
		t.shutDown = true
		t.wakeAll()
	})
	brief, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = t.await(brief, callerLeft, func() (bool, error) { return t.callers <= 1, nil })
	t.publisher.publishNow()
	return answer, err
}

func (t *lifetime) endEverything(ctx context.Context) error {
	err := t.apply(func(now time.Time) {
		t.shutdowns++
		// An ended child may be a service that is down, or still have a check or a landing.
		children := slices.Concat(t.registry.Live(), t.registry.Services())
		for _, open := range t.registry.Open() {
			children = append(children, t.registry.Child(open.Child))
		}
		_ = t.registry.Close(now, tasks.Caller{Party: tasks.Person}, children)
	})
	if err != nil {
		return err
	}
	t.supervisor.endOrphans(ctx)
	err = t.await(ctx, anyChange, func() (bool, error) {
		var stuck []error
		for _, c := range t.registry.Live() {
			if stuck = append(stuck, t.supervisor.stuck(c.ID)); stuck[len(stuck)-1] == nil {
				return false, nil
			}
		}
		return !slices.ContainsFunc(t.registry.Open(), func(open *tasks.Task) bool { return open.Step != nil }), errors.Join(stuck...)
	})
	if err != nil {
		return err
	}
	t.jobs.Wait(ctx, jobLimit)
	return ctx.Err()
}
