package holder

import (
	"context"
	"math/rand/v2"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"shepherd/internal/sys/system"
	"shepherd/internal/sys/watch"
	"shepherd/pane/internal/proc"
	"shepherd/pane/internal/protocol"
)

const (
	// killPatience is how long an exit waits for descendants that SIGKILL has not ended.
	killPatience = 2 * time.Second
	// firstRevive is spread by as much again twice over, so that of many holders the
	// first brings the daemon back and the rest need not try.
	firstRevive, lastRevive = 150 * time.Millisecond, 10 * time.Minute
)

// lifecycle is the part of a holder that deals with processes. One goroutine has it,
// so a pid is never signalled after it was reaped.
type lifecycle struct {
	*holder
	ended   *syscall.WaitStatus
	endedAt time.Time // zero if it is not known
	evicted bool
	family  proc.Family

	ending      syscall.Signal // the last signal of those that End sends, or 0
	killAt      time.Time
	escalateDue <-chan time.Time

	reviver     int // the pid of Spec.Revive while it runs
	reviveDelay time.Duration
	reviveDue   <-chan time.Time
}

func (h *holder) run() {
	stopPumps := h.startPumps()
	go h.serve()
	if h.waiter != nil {
		go h.watchWaiter()
	}
	h.locked(h.watchForPrompt)

	if system.LikeMacOS {
		go h.watchFolder()
	}

	l := lifecycle{holder: h}
	l.scheduleRevive(time.Second)
	l.awaitEnd()
	h.locked(func() { h.childEnded = true })
	l.awaitFilters()
	l.recordProcesses(l.hangUpRest()...)
	stopPumps()
	_ = h.feed.pipe.Close()
	// A shutdown signals everyone at once, so the child may have gone first.
	l.evicted = l.evicted || len(l.signals) > 0
	l.leave(h.recordExit(*l.ended, l.endedAt, l.evicted))
}

func (l *lifecycle) awaitEnd() {
	for l.ended == nil || l.ending != 0 && time.Since(l.killAt) < killPatience && len(l.processes()) > 0 {
		select {
		case <-l.childSignals:
			l.reap(false)
		case <-l.orphansDue():
		case <-l.continues:
			l.reap(true)
		case <-l.endAsked:
			l.end()
		case <-l.signals:
			l.evicted = true
			l.end()
		case <-l.escalateDue:
			l.escalate()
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

// orphansDue says when to look again for what an ended child has left, where its end sends the holder no signal.
func (l *lifecycle) orphansDue() <-chan time.Time {
	if !system.LikeMacOS || l.ended == nil {
		return nil
	}
	return time.After(hangUpGrace / 2)
}

// reap collects the processes that have ended. If the child is one and the holder
// has just been continued, the child may have ended at any time since the stop.
func (l *lifecycle) reap(continued bool) {
	if running := l.ended == nil; l.collect() && running {
		if now := time.Now(); !continued && !l.takeContinue() {
			l.endedAt = now
		}
	}
}

// takeContinue reports whether a SIGCONT has come, even one that has yet to reach
// its channel: on waking it races with SIGCHLD, on another thread.
func (l *lifecycle) takeContinue() bool {
	proc.AwaitSignalHandlers()
	other := make(chan os.Signal, 1)
	signal.Notify(other, syscall.SIGCONT)
	signal.Stop(other) // this waits for the signals that are on their way to channels
	select {
	case <-l.continues:
		return true
	default:
		return false
	}
}

// collect reports whether the child has ended.
func (l *lifecycle) collect() bool {
	for {
		var status syscall.WaitStatus
		pid, _ := syscall.Wait4(-1, &status, syscall.WNOHANG|syscall.WUNTRACED, nil)
		switch {
		case pid <= 0:
			return l.ended != nil
		case !status.Exited() && !status.Signaled():
			if pid == l.pid && l.ended == nil {
				l.resume(status.StopSignal())
			}
		case pid == l.reviver:
			l.reviver = 0
		case pid == l.pid && l.ended == nil:
			l.ended = &status
			if l.ending == syscall.SIGHUP { // those that it left have nobody to tidy up for them
				l.escalate()
			}
		}
	}
}

// processes lists the processes that End ends.
func (l *lifecycle) processes() []int {
	pids := l.family.Members(l.reviver)
	if l.ended == nil && !slices.Contains(pids, l.pid) {
		pids = append(pids, l.pid)
	}
	return pids
}

func (l *lifecycle) end() {
	if l.ending == 0 {
		l.reap(l.takeContinue()) // so that an earlier SIGCONT cannot hide when this ends the child
		l.killAt = time.Now().Add(l.spec.CloseGrace)
		l.signalAll(syscall.SIGHUP, l.spec.CloseGrace/2)
	}
}

func (l *lifecycle) escalate() {
	switch {
	case l.ending == syscall.SIGHUP:
		l.signalAll(syscall.SIGTERM, time.Until(l.killAt))
	case l.ending == syscall.SIGTERM || time.Since(l.killAt) < killPatience:
		l.signalAll(syscall.SIGKILL, 100*time.Millisecond) // again, for any that were being forked
	default: // what is left may not be signalled by this user, as under sudo
		signal.Ignore(syscall.SIGHUP)
		_ = l.pty.HangUp()
	}
}

func (l *lifecycle) signalAll(signal syscall.Signal, patience time.Duration) {
	for _, pid := range l.processes() {
		_ = syscall.Kill(pid, signal)
		_ = syscall.Kill(pid, syscall.SIGCONT)
	}
	l.ending, l.escalateDue = signal, time.After(patience)
}

// deleted reports whether the child's folder is gone or going.
func (h *holder) deleted() bool {
	var stat syscall.Stat_t
	return syscall.Fstat(int(h.lock.Fd()), &stat) == nil && stat.Nlink == 0
}

// watchFolder takes the place of proc.SignalRemovals.
func (h *holder) watchFolder() {
	_ = watch.Until(context.Background(), h.deleted, string(h.folder))
	h.removals <- syscall.SIGIO
}

func (l *lifecycle) endIfDeleted() {
	if l.deleted() {
		l.end()
	}
}

func (l *lifecycle) scheduleRevive(delay time.Duration) {
	l.reviveDelay, l.reviveDue = delay, nil
	l.locked(func() {
		if l.supervisors == 0 {
			l.reviveDue = time.After(delay + rand.N(2*delay))
		}
	})
}

func (l *lifecycle) revive() {
	if len(l.spec.Revive) == 0 || l.deleted() {
		return
	}
	// The standard descriptors are /dev/null.
	l.reviver, _ = syscall.ForkExec(string(l.spec.Revive[0]), protocol.Convert[string](l.spec.Revive), &syscall.ProcAttr{
		Env: []string{"PATH=" + os.Getenv("PATH")}, Files: []uintptr{0, 1, 2}, Sys: &syscall.SysProcAttr{Setsid: true},
	})
}
