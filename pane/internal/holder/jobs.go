package holder

import (
	"os"
	"syscall"
	"time"

	"shepherd/pane/internal/proc"
)

// The holder leads the terminal's session and runs the child as its foreground
// job, as a shell would. Were the child the leader, its exit would hang up the
// filters that still have its last output. So a shell's duties fall to the holder.

const (
	// backgroundGrace is how long an exit waits for whatever the child left running.
	backgroundGrace = 200 * time.Millisecond
	// A filter gets longer: until it has been silent for filterSilence, and filterLimit in all.
	filterSilence, filterLimit = 2 * time.Second, 10 * time.Second
	// hangUpGrace is how long processes have to die of SIGHUP before they count as left over.
	hangUpGrace = 50 * time.Millisecond
)

// awaitFilters gives the processes that the child left time to pass on its output.
func (l *lifecycle) awaitFilters() {
	began := time.Now()
	lastOutput, outputs := began, uint64(0)
	for left := l.processes(); len(left) > 0 && l.ending == 0; left = l.processes() {
		l.locked(func() {
			if l.outputs != outputs {
				lastOutput, outputs = time.Now(), l.outputs
			}
		})
		if l.waiter.behind() && proc.AnyDraining(left) { // it has no limit while it is held back
			began, lastOutput = time.Now(), time.Now()
		}
		waited := time.Since(began)
		if waited >= backgroundGrace && (waited > filterLimit || time.Since(lastOutput) > filterSilence || !proc.AnyDraining(left)) {
			return
		}
		select {
		case <-l.childSignals:
			l.collect()
		case <-time.After(backgroundGrace / 4):
		case <-l.endAsked:
			l.end()
		case <-l.signals:
			l.evicted = true
			l.end()
		}
	}
	l.awaitEnd()
}

// hangUpRest does what the exit of a session's leader would, and returns the processes that survive it.
// It spares them if a filter is among them, which may still have a file to write.
func (l *lifecycle) hangUpRest() []int {
	left := l.processes()
	if len(left) > 0 && l.ending == 0 && proc.AnyDraining(left) && l.pty.SetForeground(syscall.Getpgrp()) == nil {
		return left
	} else if len(left) > 0 {
		l.pty.SignalForeground(syscall.SIGHUP)
		l.pty.SignalForeground(syscall.SIGCONT)
	}
	for timeout := time.After(hangUpGrace); len(left) > 0; left = l.processes() {
		select {
		case <-l.childSignals:
			l.collect()
		case <-timeout:
			return l.processes()
		}
	}
	return nil
}

// resume undoes a stop of the child by its terminal, since nobody is there to type fg. SIGSTOP stands.
func (l *lifecycle) resume(stop syscall.Signal) {
	group, err := syscall.Getpgid(l.pid)
	wantsTerminal := stop == syscall.SIGTTIN || stop == syscall.SIGTTOU
	if err == nil && (stop == syscall.SIGTSTP || wantsTerminal && l.pty.SetForeground(group) == nil) {
		_ = syscall.Kill(-group, syscall.SIGCONT)
	}
}

// Ctrl-Z may stop a process below the child and not the child, and nothing tells the holder.
const firstStopCheck, lastStopCheck = 50 * time.Millisecond, 10 * time.Second

func (h *holder) watchForStop() {
	h.stops.delay = firstStopCheck
	h.stops.timer.Reset(firstStopCheck)
}

func (h *holder) checkForStop() {
	for _, pid := range proc.Descendants(os.Getpid(), 0) {
		// The jobs of a shell have other groups, and are that shell's to continue.
		if group, _ := syscall.Getpgid(pid); group == h.pid && proc.Stopped(pid) {
			_ = syscall.Kill(-group, syscall.SIGCONT)
		}
	}
	if h.stops.delay *= 2; h.stops.delay < lastStopCheck {
		h.stops.timer.Reset(h.stops.delay)
	}
}
