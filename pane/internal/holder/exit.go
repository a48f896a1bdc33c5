package holder

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"shepherd/internal/sys/disk"
	"shepherd/pane/internal/folder"
	"shepherd/pane/internal/proc"
	"shepherd/pane/internal/protocol"
)

const (
	// clientGrace is how long clients have to take the last output and the exit.
	clientGrace = 2 * time.Second
	// syncDelay lets a supervisor's commit of the exit, which is what callers wait for, reach the disk first.
	syncDelay = 10 * time.Millisecond
)

// recordExit saves the last screen and the exit, and only then tells clients.
func (h *holder) recordExit(status syscall.WaitStatus, at time.Time, evicted bool) (unsaved error) {
	exit := &protocol.Exit{Code: status.ExitStatus(), Evicted: evicted, At: at}
	if status.Signaled() {
		exit.Code, exit.Signal = 128+int(status.Signal()), unix.SignalName(status.Signal())
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.catchUpScreen()
	shot := h.snapshot()
	exit.Tail, exit.TailCut = h.tail(shot)
	h.exit, exit.InputCut = exit, h.inputCut
	h.settleScreen()
	if !h.deleted() {
		// Nobody reads this before the holder is gone, and a broken one is rebuilt from the log.
		_ = os.WriteFile(h.folder.Path(folder.ScreenFile), shot.Encode(), 0o600)
	}
	unsaved = h.saveExit()
	h.statusWatchers.wake()
	h.screenWatchers.wake()
	for _, v := range h.views {
		v.due.wake()
	}
	return unsaved
}

// recordProcesses saves the processes that may outlive the holder. The child runs even if that fails.
func (h *holder) recordProcesses(pids ...int) {
	if len(pids) == 0 {
		_ = os.Remove(h.folder.Path(folder.ProcessesFile))
	} else if !h.deleted() {
		_ = h.folder.WriteProcesses(proc.NewRecord(pids...))
	}
}

func (h *holder) saveExit() error {
	if h.deleted() {
		return nil
	}
	data, err := json.Marshal(h.status())
	if err == nil {
		err = disk.Replace(h.folder.Path(folder.ExitFile), data)
	}
	if err == nil {
		h.syncExit = sync.OnceFunc(func() { _, _ = disk.Sync(h.folder.Path(folder.ExitFile)), disk.Sync(string(h.folder)) })
		time.AfterFunc(syncDelay, h.syncExit)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// leave sees that the exit reaches a supervisor. While it cannot be saved, as on
// a full disk, the holder is its only record, and stays unless it is told to end.
func (l *lifecycle) leave(unsaved error) {
	for delay := firstRevive; unsaved != nil; delay = min(2*delay, lastRevive) {
		select {
		case <-l.endAsked:
			unsaved = nil
		case <-l.signals:
			unsaved = nil
		case <-l.removals:
			l.locked(func() { unsaved = l.saveExit() })
		case <-time.After(delay):
			l.locked(func() { unsaved = l.saveExit() })
			l.reviveUnlessTaken()
		}
	}
	if l.awaitClients(); l.syncExit != nil {
		l.syncExit()
	}
	l.reviveUnlessTaken()
	l.awaitWaiter()
	_ = os.Remove(l.folder.Path(folder.SocketFile))
}

// awaitClients lets clients finish, and gives a supervisor a moment to come: a
// quick child ends before the one that started it has linked.
func (l *lifecycle) awaitClients() {
	arrival, timeout := time.After(firstRevive), time.After(clientGrace)
	for {
		var done bool
		l.locked(func() { done = l.clients == 0 && (l.exitTaken || arrival == nil) })
		if done {
			return
		}
		select {
		case <-l.clientLeft:
		case <-arrival:
			arrival = nil
		case <-timeout:
			return
		}
	}
}

func (l *lifecycle) reviveUnlessTaken() {
	var taken bool
	l.locked(func() { taken = l.exitTaken })
	if !taken && !l.evicted {
		l.revive()
	}
}
