package daemon

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"syscall"
	"time"

	"shepherd/internal/config/home"
	"shepherd/internal/daemon/store"
	"shepherd/internal/sys/disk"
	"shepherd/internal/sys/socket"
	"shepherd/internal/sys/watch"
	"shepherd/internal/wire"
	"shepherd/mailbox"
	"shepherd/pane"
)

const (
	// linkLimit is how long a daemon waits for holders to answer.
	linkLimit = 5 * time.Second
	// handOverLimit is how long it waits for another daemon to listen or leave.
	handOverLimit = 3 * linkLimit
)

var errServed = errors.New("another daemon serves the home")

// Serve runs the daemon of a home until it is stopped or has nothing to do.
// It calls ready once it takes connections. The process must exit when it returns.
func Serve(h home.Home, ready func()) error {
	disk.CloseInherited()
	trimLog(h)
	log.SetOutput(boundedLog(h))
	lock, err := takeOver(h)
	if errors.Is(err, errServed) {
		return nil
	} else if err != nil {
		return err
	}
	defer lock.Close()
	d, err := open(h)
	if err != nil {
		return err
	}
	if err := d.recover(); err != nil {
		return err
	}
	_ = os.Remove(h.StopMark())
	listener, err := socket.Listen(h.Socket())
	if err != nil {
		return err
	}
	uprooted, err := watchRemoval(h.DaemonLock(), h.Socket())
	if err != nil {
		return err
	}
	signals, stopSignals := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	defer stopSignals()
	go d.accept(listener)
	stopAlerts := d.raiseAlerts()
	ready()
	select {
	case <-d.left:
	case <-uprooted:
		if h.Unused() {
			d.blankBars()
		}
	case <-signals.Done():
	}
	// Never unlocked: nothing may change from here on.
	d.mu.Lock()
	_ = listener.Close()
	stopAlerts()
	return d.store.Close()
}

// takeOver meets a rival only if that is leaving, or its starter died and let go of the start lock.
func takeOver(h home.Home) (*os.File, error) {
	for giveUp := time.Now().Add(handOverLimit); time.Now().Before(giveUp); time.Sleep(2 * time.Millisecond) {
		if lock, err := disk.TryLock(h.DaemonLock()); !errors.Is(err, disk.ErrLocked) {
			return lock, err
		}
		if conn, err := socket.Dial(h.Socket()); err == nil {
			_ = conn.Close()
			return nil, errServed
		}
	}
	return nil, fmt.Errorf("another daemon holds %s but does not listen; end its process", h.DaemonLock())
}

func open(h home.Home) (*daemon, error) {
	s, err := store.Open(h.Store())
	if err != nil {
		return nil, err
	}
	records, err := s.Records()
	if err != nil {
		_ = s.Close()
		return nil, err
	}
	d := newDaemon(h, records)
	d.store, d.outboxes = s, mailbox.NewWatcher(wire.MaxRequest, d.serveOutbox)
	return d, nil
}

// recover takes up the work of the last daemon. It learns what happened to the
// children before it lets any deadline pass, so that an exit or a done in time counts.
func (d *daemon) recover() error {
	bars, err := d.store.Bars()
	if err != nil {
		return err
	}
	var running []*supervisor
	d.locked(func() {
		d.removeUnborn()
		for _, q := range d.registry.Awaited() {
			d.claimBriefly(q.ID)
		}
		for _, herd := range d.registry.Herds() {
			for _, c := range d.registry.Children(herd) {
				if d.attend(c); !c.Ended() && c.Admitted && pane.Started(d.home.Child(c.ID)) {
					running = append(running, d.supervisors[c.ID])
				}
			}
		}
	})
	awaitLinks(running)

	d.mu.Lock()
	defer d.mu.Unlock()
	// No asker could connect until now.
	for _, grace := range d.graces {
		grace.Reset(askerGrace)
	}
	for _, registered := range bars {
		d.addBar(registered)
	}
	d.alarm, d.idle = time.AfterFunc(0, d.tick), time.AfterFunc(idleLimit, d.leaveIfIdle)
	return nil
}

func awaitLinks(supervisors []*supervisor) {
	ctx, cancel := context.WithTimeout(context.Background(), linkLimit)
	defer cancel()
	for _, s := range supervisors {
		select {
		case <-s.linked:
		case <-ctx.Done():
		}
	}
}

// strangers are the folders of children that the registry does not know.
func (d *daemon) strangers() (dirs []string) {
	entries, _ := os.ReadDir(d.home.Children())
	for _, entry := range entries {
		if d.registry.Child(entry.Name()) == nil {
			dirs = append(dirs, d.home.Child(entry.Name()))
		}
	}
	return dirs
}

// removeUnborn removes the folders, and so the environments, of launches that a
// crash kept from being committed. Those that ran, under a store that is gone, keep their logs.
func (d *daemon) removeUnborn() {
	for _, dir := range slices.DeleteFunc(d.strangers(), pane.Started) {
		_ = os.RemoveAll(dir)
	}
}

// watchRemoval signals when one of the files is deleted or replaced, as when the home is.
func watchRemoval(paths ...string) (<-chan struct{}, error) {
	originals := map[string]os.FileInfo{}
	for _, path := range paths {
		var err error
		if originals[path], err = os.Stat(path); err != nil {
			return nil, err
		}
	}
	gone := func(path string) bool {
		now, err := os.Stat(path)
		return err != nil || !os.SameFile(originals[path], now)
	}
	removed := make(chan struct{})
	go func() {
		defer close(removed)
		_ = watch.Until(context.Background(), func() bool { return slices.ContainsFunc(paths, gone) }, watchable(paths)...)
	}()
	return removed, nil
}

// watchable leaves out the socket on macOS, which cannot watch one; the lock is enough to notice a deleted home.
func watchable(paths []string) []string {
	if runtime.GOOS == "darwin" {
		return paths[:1]
	}
	return paths
}
