package tasks

import (
	"fmt"
	"time"
)

// mustWait reports whether a queued task's time has yet to come, or a service that it needs to be ready.
func (r *Registry) mustWait(t *Task) bool {
	awaited, failure := r.unready(t.Herd, t.AfterReady)
	return !t.NotBefore.IsZero() || r.startIsHeld(t.child) || awaited != nil || failure != ""
}

// startIsHeld reports whether a child waits for more than its task, whose release would start it.
func (r *Registry) startIsHeld(c *Child) bool {
	if c.Service != nil && !c.Admitted {
		if awaited, failure := r.awaitedByService(c.Herd, c.Service); c.Service.Paused || awaited != nil || failure != "" {
			return true
		}
	}
	return r.awaitsEarlierRun(c)
}

func (r *Registry) whyWait(t *Task) (code, reason string) {
	switch awaited, _ := r.unready(t.Herd, t.AfterReady); {
	case !t.NotBefore.IsZero() && t.Failures > 0:
		return codeRetry, fmt.Sprintf("attempt %d of %d follows a pause, as %s", t.Failures+1, t.Retries+1, t.LastFailure)
	case !t.NotBefore.IsZero():
		return codeDelay, fmt.Sprintf("it is delayed by %s", t.Delay.Round(time.Millisecond))
	case awaited != nil:
		return codeAfter, startsOnce(awaited)
	case t.child.Service != nil && r.holderOf(t.child) != nil:
		return codeAfter, startsOnce(r.holderOf(t.child))
	case t.child.Down():
		return codeBusy, t.child.Name + " is restarting"
	default:
		return codeBusy, t.child.Name + "'s last run has not ended"
	}
}

// blockOnServices settles the queued tasks that need a service which will not become ready.
func (r *Registry) blockOnServices() (blocked bool) {
	for _, t := range filter(r.open, func(t *Task) bool { return t.State == Queued && t.AfterReady != nil }) {
		if _, failure := r.unready(t.Herd, t.AfterReady); failure != "" && t.State == Queued {
			r.settle(t, Outcome{State: Blocked, Code: codeDependency, Reason: failure})
			blocked = true
		}
	}
	return blocked
}

// advance lets every task and child go on that now can. What one pass ends may block others.
func (r *Registry) advance() {
	for again := true; again; again = r.admitLasting() || r.blockOnServices() {
		r.advanceQueue()
	}
}
