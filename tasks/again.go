package tasks

import (
	"cmp"
	"slices"
	"time"

	"shepherd/internal/sys/backoff"
)

const firstRetryPause = time.Second

// MayRunAgain reports whether another child may yet start from this one's launch, with no new environment.
func (c *Child) MayRunAgain() bool {
	return c.standsAsService() || c.OneShot && slices.ContainsFunc(c.open, func(t *Task) bool { return t.Failures < t.Retries })
}

// runAgain puts a new run in a child's place, at nobody's request. It starts once that one has ended.
func (r *Registry) runAgain(old *Child) *Child {
	c := r.succeed(Caller{Herd: old.Herd, Party: old.Parent}, old, nil)
	c.Profile = old.Profile
	r.replace(old, c)
	return c
}

// replace makes a successor the next run of the same child: under the same parent, and with the tasks that are still open.
func (r *Registry) replace(old, c *Child) {
	c.Replaces, c.Parent, c.Maker, c.Depth, c.HasChecks = old.ID, r.heir(old.Parent), old.Maker, old.Depth, old.HasChecks
	if len(old.open) > 0 {
		for _, t := range old.open {
			r.requeue(t)
			t.AtLaunch = t.AtLaunch && c.OneShot && (!c.Described || t.Failures > 0)
		}
		r.handOn(old, c)
	}
	c.Admitted, c.Restarted = false, !c.OneShot
	r.close(old)
}

// requeue takes a task back to where it was before it left the queue.
func (r *Registry) requeue(t *Task) {
	if t.State == Queued {
		return
	}
	r.dropMail(t)
	if t.child.Watch.Metered == t.ID {
		r.stopMeter(t.child)
	}
	t.Outcome, t.StartedAt, t.Due, t.TimeLeft = Outcome{State: Queued}, time.Time{}, time.Time{}, 0
	t.Episode, t.Claimed, t.Step, t.Check, t.Limit, t.Size = nil, nil, nil, nil, nil, nil
	t.Handover, t.Changes, t.Prodding, t.SentBack = "", "", prodding{}, nil
	r.taskEvent("task.queued", t)
}

// maxRetries keeps the count of attempts from overflowing.
const maxRetries = 1_000_000_000

// tryAgain puts a task that has retries left back in the queue, in place of a failure, and reports whether it did.
func (r *Registry) tryAgain(t *Task, outcome Outcome) bool {
	c := t.child
	// What was lost may still run, and what could not start or land would fail in the same way.
	retriable := outcome.State == TimedOut || outcome.State == Failed && !outcome.Lost && outcome.Code != codeStartFailed && outcome.Code != codeJobCancelled
	hasPlace := !c.Closing && !c.Ended() || c.OneShot && c.Ended() && r.liveBearer(c.Herd, c.Name) == nil
	if !retriable || !hasPlace || t.Failures >= t.Retries || t.ReachedLanding || t.onlyLands() {
		return false
	}
	t.Failures++
	t.LastFailure = cmp.Or(outcome.Reason, "it "+outcome.verdict())
	t.NotBefore = r.now.Add(backoff.Pause(firstRetryPause, t.Failures))
	if r.requeue(t); c.OneShot {
		r.runAgain(c)
	}
	return true
}

// awaitsEarlierRun reports whether a child that this one replaces has yet to end.
func (r *Registry) awaitsEarlierRun(c *Child) bool {
	return c.Replaces != "" && slices.ContainsFunc(r.live, func(other *Child) bool {
		return other.Successor != "" && other.Serial < c.Serial && other.Name == c.Name && other.Herd == c.Herd
	})
}

// admitLasting lets the services and the restarted children start that now can, and ends those that never will.
func (r *Registry) admitLasting() (ended bool) {
	for _, c := range filter(r.live, func(c *Child) bool { return !c.Admitted && (c.Service != nil || c.Restarted) }) {
		var awaited *Child
		var failure string
		if c.Service != nil {
			awaited, failure = r.awaitedByService(c.Herd, c.Service)
		}
		switch {
		case failure != "":
			r.end(c, Exited, Outcome{State: Failed, Code: codeStartFailed, Reason: failure}, "did not start, as "+failure)
			ended = true
		case awaited == nil && !r.awaitsEarlierRun(c) && (c.Service == nil || !c.Service.Paused):
			c.Admitted = true
			r.touch(c.ID)
		}
	}
	return ended
}

// UnsweptRuns returns the ids of the earlier runs of a service whose leftovers may remain, as no run has started since.
func (r *Registry) UnsweptRuns(c *Child) (ids []string) {
	for c != nil && c.Service != nil && !c.Started && c.Replaces != "" {
		ids = append(ids, c.Replaces)
		c = r.Child(c.Replaces)
	}
	return ids
}

// EarlierRuns returns the ids of the children that this one has replaced and that are not cleared, newest first.
func (r *Registry) EarlierRuns(c *Child) (ids []string) {
	for c = r.Child(c.Replaces); c != nil; c = r.Child(c.Replaces) {
		ids = append(ids, c.ID)
	}
	return ids
}
