// Package daemon owns a home's registry, store and timers. It answers the
// operations of package wire, and keeps the world in step with the registry:
// it starts and ends holders, hands over mail and publishes the counts. It
// holds no pty, so it can die at any moment and take up where it left off.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"

	"shepherd/internal/home"
	"shepherd/internal/launch"
	"shepherd/internal/store"
	"shepherd/internal/sys/disk"
	"shepherd/internal/sys/socket"
	"shepherd/internal/wire"
	"shepherd/mailbox"
	"shepherd/tasks"
)

const (
	// idleLimit is how long a daemon with no live child and no caller stays.
	idleLimit = 30 * time.Second
	// handOverLimit is how long a new daemon waits for the old one to leave, and for holders to answer.
	handOverLimit = 5 * time.Second
)

type daemon struct {
	home     home.Home
	store    *store.Store
	outboxes *mailbox.Watcher
	// jobs are the effects that should be over before the daemon leaves.
	jobs                   sync.WaitGroup
	worktrees              sync.Map // path → *sync.Mutex
	flashes, notifications alertQueue
	left                   chan struct{}

	// mu guards the rest.
	mu       sync.Mutex
	registry *tasks.Registry
	// plans are the launches that the change in progress has written.
	plans       map[string]launch.Plan
	version     uint64
	listeners   map[topic]map[chan struct{}]bool
	supervisors map[string]*supervisor
	bars        map[string]*bar
	// claims keep messages, and the answers to questions, from other readers.
	claims map[string]int
	// graces release the claims that wait for an asker to connect.
	graces map[string]*time.Timer
	// pulling counts the calls of recv that each party is blocked in.
	pulling map[string]int
	// overrides are the values of --env, which a retry needs and the disk must not keep.
	overrides map[string]launch.Words
	callers   int
	clock     time.Time
	// alarm and idle are nil until the daemon has caught up with its holders.
	alarm, idle *time.Timer
	closing     bool
	leaving     bool
}

func newDaemon(h home.Home, records tasks.Records) *daemon {
	return &daemon{
		home: h, registry: tasks.New(records), version: uint64(time.Now().UnixMicro()), clock: time.Now(),
		flashes: make(alertQueue, maxAlerts), notifications: make(alertQueue, maxAlerts), left: make(chan struct{}),
		plans: map[string]launch.Plan{}, listeners: map[topic]map[chan struct{}]bool{},
		supervisors: map[string]*supervisor{}, bars: map[string]*bar{}, claims: map[string]int{},
		graces: map[string]*time.Timer{}, pulling: map[string]int{}, overrides: map[string]launch.Words{},
	}
}

// Serve runs the daemon of a home until it is stopped or has nothing to do.
// It calls ready once it takes connections. The process must exit when it returns.
func Serve(h home.Home, ready func()) error {
	if err := os.Chmod(string(h), 0o700); err != nil {
		return err
	}
	lock, err := takeOver(h)
	if err != nil {
		return err
	}
	defer lock.Close()
	d, err := open(h)
	if err != nil {
		return err
	}
	defer d.store.Close()
	if err := d.recover(); err != nil {
		return err
	}
	listener, err := socket.Listen(h.Socket())
	if err != nil {
		return err
	}
	defer listener.Close()
	_ = os.Remove(h.StopMark())
	uprooted, err := watchRemoval(h.DaemonLock(), h.Socket())
	if err != nil {
		return err
	}
	signals, stopSignals := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	defer stopSignals()
	go d.accept(listener)
	go d.raiseAlerts()
	ready()
	select {
	case <-d.left:
	case <-uprooted:
	case <-signals.Done():
	}
	// Never unlocked: nothing may change from here on.
	d.mu.Lock()
	return nil
}

func takeOver(h home.Home) (*os.File, error) {
	giveUp := time.Now().Add(handOverLimit)
	for {
		lock, err := disk.TryLock(h.DaemonLock())
		if !errors.Is(err, disk.ErrLocked) {
			return lock, err
		}
		if time.Now().After(giveUp) {
			return nil, fmt.Errorf("another daemon holds %s but does not listen", h.DaemonLock())
		}
		time.Sleep(2 * time.Millisecond)
	}
}

func open(h home.Home) (*daemon, error) {
	s, err := store.Open(h.Store())
	if err != nil {
		return nil, err
	}
	records, err := s.Records()
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	d := newDaemon(h, records)
	d.store = s
	if d.outboxes, err = mailbox.NewWatcher(wire.MaxRequest, d.serveOutbox); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot watch outboxes: %w", err), s.Close())
	}
	return d, nil
}

// recover takes up the work of the last daemon. It learns what happened to the
// children before it lets any deadline pass, so that an exit in time counts.
func (d *daemon) recover() error {
	bars, err := d.store.Bars()
	if err != nil {
		return err
	}
	d.mu.Lock()
	d.removeUnborn()
	for _, q := range d.registry.Awaited() {
		d.claimBriefly(q.ID)
	}
	var running []*supervisor
	for _, herd := range d.registry.Herds() {
		for _, c := range d.registry.Children(herd) {
			if d.attend(c); c.PID != 0 && !c.Ended() {
				running = append(running, d.supervisors[c.ID])
			}
		}
	}
	d.mu.Unlock()

	ctx, cancel := context.WithTimeout(context.Background(), handOverLimit)
	defer cancel()
	for _, s := range running {
		select {
		case <-s.linked:
		case <-ctx.Done():
		}
	}

	d.mu.Lock()
	defer d.mu.Unlock()
	for _, registered := range bars {
		d.addBar(registered)
	}
	d.alarm, d.idle = time.AfterFunc(0, d.tick), time.AfterFunc(idleLimit, d.leaveIfIdle)
	return nil
}

// removeUnborn removes the folders, and so the environments, of launches that
// a crash kept from being committed or started.
func (d *daemon) removeUnborn() {
	entries, _ := os.ReadDir(d.home.Children())
	for _, entry := range entries {
		c := d.registry.Child(entry.Name())
		if c != nil && !c.Ended() {
			continue
		}
		if _, reserved, _ := launch.Reserved(d.home, entry.Name()); reserved && c == nil {
			_ = os.RemoveAll(d.home.Child(entry.Name()))
		} else if reserved {
			launch.Release(d.home, c.ID)
		}
	}
}

// watchRemoval signals when one of the files is deleted or replaced, as when the home is.
func watchRemoval(paths ...string) (<-chan struct{}, error) {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, fmt.Errorf("cannot watch the home: %w", err)
	}
	originals := map[string]os.FileInfo{}
	for _, path := range paths {
		if originals[path], err = os.Stat(path); err != nil {
			return nil, errors.Join(err, watcher.Close())
		}
		// macOS cannot watch a socket; the lock is enough to notice a deleted home.
		_ = watcher.Add(path)
	}
	removed := make(chan struct{})
	go func() {
		defer close(removed)
		for {
			for path, original := range originals {
				if now, err := os.Stat(path); err != nil || !os.SameFile(original, now) {
					return
				}
			}
			select {
			case <-watcher.Events:
			case <-watcher.Errors:
			}
		}
	}()
	return removed, nil
}

func (d *daemon) unused() bool { return d.callers == 0 && len(d.registry.Live()) == 0 }

func (d *daemon) leaveIfIdle() {
	d.jobs.Wait()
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

func (d *daemon) describe() wire.Daemon {
	return wire.Daemon{PID: os.Getpid(), Home: string(d.home), Protocol: wire.Version, Children: len(d.registry.Live())}
}

func (d *daemon) ping(*call, wire.None) (wire.Daemon, error) {
	return look(d, func() (wire.Daemon, error) { return d.describe(), nil })
}

func (d *daemon) stop(c *call, _ wire.None) (wire.Daemon, error) {
	if err := os.WriteFile(d.home.StopMark(), nil, 0o600); err != nil {
		log.Print(err)
	}
	c.last = true
	return d.ping(c, wire.None{})
}

// shutdown ends every child, lets blocked callers have their answers, and stops.
func (d *daemon) shutdown(c *call, _ wire.None) (wire.Daemon, error) {
	err := d.apply(func(now time.Time) error {
		d.closing = true
		return d.registry.Close(now, tasks.Caller{Party: tasks.Person}, append([]*tasks.Child(nil), d.registry.Live()...))
	})
	if err != nil {
		d.locked(func() { d.closing = false })
		return wire.Daemon{}, err
	}
	// The caller may be one of the children.
	patient := context.WithoutCancel(c.ctx)
	_ = d.await(patient, anyChange, func() (bool, error) { return len(d.registry.Live()) == 0, nil })
	answer, err := d.stop(c, wire.None{})
	d.locked(d.wakeAll)
	brief, cancel := context.WithTimeout(patient, time.Second)
	defer cancel()
	_ = d.await(brief, callerLeft, func() (bool, error) { return d.callers <= 1, nil })
	d.jobs.Wait()
	d.publishNow()
	return answer, err
}
