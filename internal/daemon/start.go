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
	"shepherd/internal/host"
	"shepherd/internal/sys/disk"
	"shepherd/internal/sys/socket"
	"shepherd/internal/sys/watch"
	"shepherd/tasks"
)

// handOverLimit is how long a daemon waits for another to listen or leave.
const handOverLimit = 15 * time.Second

var errServed = errors.New("another daemon serves the home")

// Serve runs the daemon of a home until it is stopped or has nothing to do.
// It calls ready once it takes connections. The process must exit when it returns.
func Serve(h home.Home, on host.Host, draw DrawRows, ready func()) error {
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
	l, err := openLedger(h.Store())
	if err != nil {
		return err
	}
	d := assemble(h, on, l, draw)
	stopAlerts := d.publisher.raiseAlerts()
	defer d.hosts.serve()()
	signals, stopSignals := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	defer stopSignals()
	listener, err := d.start(signals)
	if err != nil {
		return err
	}
	uprooted, err := watchRemoval(h.DaemonLock(), h.Socket())
	if err != nil {
		return err
	}
	ready()
	select {
	case <-d.lifetime.left:
	case <-uprooted:
		if h.Unused() {
			d.publisher.blankBars()
		}
	case <-signals.Done():
	}
	_ = listener.Close()
	defer stopAlerts()
	return l.close()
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

// start takes up the work of the last daemon, and then listens.
func (d *daemon) start(ctx context.Context) (*socket.Listener, error) {
	l, h := d.ledger, d.server.home
	bars, err := l.store.Bars()
	if err != nil {
		return nil, err
	}
	if err := d.environments.recover(); err != nil {
		return nil, err
	}
	inherited := len(l.registry.Open())+len(l.registry.Pending()) > 0
	d.server.host.ServeOutboxes(d.server.serveOutbox)
	l.withLock(func() {
		for _, q := range l.registry.Awaited() {
			d.courier.claimBriefly(q)
			d.courier.graces[q.ID].Stop()
		}
		d.finisher.react(tasks.Changes{Records: l.inherited})
		d.stepper.react(tasks.Changes{Records: l.inherited})
		d.lookout.react(tasks.Changes{Records: l.inherited})
		l.inherited = tasks.Records{}
	})
	d.supervisor.recover()
	d.jobs.Go(d.clearer.recover)

	_ = os.Remove(h.StopMark())
	listener, err := socket.Listen(h.Socket())
	if err != nil {
		return nil, err
	}
	l.withLock(func() {
		// No asker could connect until now.
		for _, grace := range d.courier.graces {
			grace.Reset(askerGrace)
		}
		for _, registered := range bars {
			d.publisher.addBar(registered)
		}
		d.lifetime.idle = time.AfterFunc(idleLimit, d.lifetime.leaveIfIdle)
	})
	go d.server.accept(listener)
	go d.timekeeper.run(ctx, inherited)
	return listener, nil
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
