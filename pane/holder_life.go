package pane

import (
	"encoding/json"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"shepherd/internal/sys/disk"
	"shepherd/pane/internal/proc"
)

const (
	tailLines, tailBytes = 40, 8 << 10
	// killPatience is how long an exit waits for descendants that SIGKILL has not ended.
	killPatience = 2 * time.Second
	// farewell is how long clients have to take the last output and the exit.
	farewell = 2 * time.Second
	// firstRevive is spread by as much again twice over, so that of many holders the
	// first brings the daemon back and the rest need not try.
	firstRevive, lastRevive = 150 * time.Millisecond, 10 * time.Minute
)

// life is the part of a holder that deals with processes. One goroutine has it,
// so a pid is never signalled after it was reaped.
type life struct {
	*holder
	ended *syscall.WaitStatus

	ending   syscall.Signal // the last signal of those that End sends, or 0
	killAt   time.Time
	escalate <-chan time.Time

	reviver     int // the pid of Spec.Revive while it runs
	reviveDelay time.Duration
	reviveDue   <-chan time.Time
}

func (h *holder) run() {
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		h.pty.Pump(h.takeOutput)
	}()
	go h.serve()
	h.locked(h.watchForPrompt)

	l := life{holder: h}
	l.scheduleRevive(time.Second)
	l.awaitEnd()
	h.pty.StopPump()
	<-drained
	l.leave(h.recordExit(*l.ended))
}

func (l *life) awaitEnd() {
	for l.ended == nil || l.ending != 0 && time.Since(l.killAt) < killPatience && len(l.family()) > 0 {
		select {
		case <-l.deaths:
			l.reap()
		case <-l.endAsked:
			l.end()
		case <-l.signals:
			l.end()
		case <-l.escalate:
			l.signalHarder()
		case <-l.removals:
			l.endIfDeleted()
		case <-l.linked:
			l.endIfDeleted()
			l.scheduleRevive(firstRevive)
		case <-l.reviveDue:
			l.endIfDeleted()
			l.revive()
			l.scheduleRevive(min(2*l.reviveDelay, lastRevive))
		}
	}
}

func (l *life) reap() {
	for {
		var status syscall.WaitStatus
		pid, _ := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		switch {
		case pid <= 0:
			return
		case pid == l.reviver:
			l.reviver = 0
		case pid == l.pid && l.ended == nil:
			l.ended = &status
			if l.ending == syscall.SIGHUP { // those that it left have nobody to tidy up for them
				l.signalHarder()
			}
		}
	}
}

// family lists the processes that End ends.
func (l *life) family() []int {
	pids := proc.Descendants(os.Getpid(), l.reviver)
	if l.ended == nil && !slices.Contains(pids, l.pid) {
		pids = append(pids, l.pid)
	}
	return pids
}

func (l *life) end() {
	if l.ending == 0 {
		l.killAt = time.Now().Add(l.spec.CloseGrace)
		l.signalFamily(syscall.SIGHUP, l.spec.CloseGrace/2)
	}
}

func (l *life) signalHarder() {
	if l.ending == syscall.SIGHUP {
		l.signalFamily(syscall.SIGTERM, time.Until(l.killAt))
	} else {
		l.signalFamily(syscall.SIGKILL, 100*time.Millisecond) // again, for any that were being forked
	}
}

func (l *life) signalFamily(signal syscall.Signal, patience time.Duration) {
	for _, pid := range l.family() {
		_ = syscall.Kill(pid, signal)
		_ = syscall.Kill(pid, syscall.SIGCONT)
	}
	l.ending, l.escalate = signal, time.After(patience)
}

// deleted reports whether the child's folder is gone or going.
func (h *holder) deleted() bool {
	var stat syscall.Stat_t
	return syscall.Fstat(int(h.lock.Fd()), &stat) == nil && stat.Nlink == 0
}

func (l *life) endIfDeleted() {
	if l.deleted() {
		l.end()
	}
}

func (l *life) scheduleRevive(delay time.Duration) {
	l.reviveDelay, l.reviveDue = delay, nil
	l.locked(func() {
		if l.supervisors == 0 {
			l.reviveDue = time.After(delay + rand.N(2*delay))
		}
	})
}

func (l *life) revive() {
	if len(l.spec.Revive) == 0 || l.deleted() {
		return
	}
	// The standard descriptors are /dev/null.
	l.reviver, _ = syscall.ForkExec(l.spec.Revive[0], l.spec.Revive, &syscall.ProcAttr{
		Env: []string{"PATH=" + os.Getenv("PATH")}, Files: []uintptr{0, 1, 2}, Sys: &syscall.SysProcAttr{Setsid: true},
	})
}

// recordExit saves the last screen and the exit, and only then tells clients.
func (h *holder) recordExit(status syscall.WaitStatus) (unsaved error) {
	exit := &Exit{Code: status.ExitStatus(), At: time.Now()}
	if status.Signaled() {
		exit.Code, exit.Signal = 128+int(status.Signal()), unix.SignalName(status.Signal())
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	shot := h.snapshot()
	tail, _ := h.folder.lastLines(shot, tailLines, 8*tailLines)
	exit.Tail = lastBytes(strings.Join(tail, "\n"), tailBytes)
	h.exit = exit
	h.settleScreen()
	if !h.deleted() {
		// Nobody reads this before the holder is gone, and a broken one is rebuilt from the log.
		_ = os.WriteFile(h.folder.path(screenFile), shot.encode(), 0o600)
	}
	unsaved = h.saveExit()
	h.statusWatchers.wake()
	h.screenWatchers.wake()
	for _, v := range h.views {
		v.due.wake()
	}
	return unsaved
}

func (h *holder) saveExit() error {
	if h.deleted() {
		return nil
	}
	data, err := json.Marshal(h.status())
	if err == nil {
		err = disk.ReplaceDurably(h.folder.path(exitFile), data)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// leave sees that the exit reaches a supervisor. While it cannot be saved, as on
// a full disk, the holder is its only record, and stays unless it is told to end.
func (l *life) leave(unsaved error) {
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
	l.awaitClients()
	l.reviveUnlessTaken()
	_ = os.Remove(l.folder.path(socketFile))
}

func (l *life) awaitClients() {
	for timeout := time.After(farewell); ; {
		var clients int
		l.locked(func() { clients = l.clients })
		if clients == 0 {
			return
		}
		select {
		case <-l.clientLeft:
		case <-timeout:
			return
		}
	}
}

func (l *life) reviveUnlessTaken() {
	var taken bool
	l.locked(func() { taken = l.exitTaken })
	if !taken {
		l.revive()
	}
}
