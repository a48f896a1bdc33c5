package tasks

import (
	"fmt"
	"iter"
	"slices"
	"time"

	"shepherd/mailbox"
)

// Tick does all that has fallen due by now, in the order in which it did.
func (r *Registry) Tick(now time.Time) { r.TickUntil(now, now) }

// TickUntil is Tick for a caller that has taken in what happened only up to the horizon.
func (r *Registry) TickUntil(now, horizon time.Time) {
	defer r.step(now)()
	for {
		next, ok := r.nextAlarm()
		if !ok || next.at.After(horizon) {
			return
		}
		next.ring(r)
	}
}

// Overdue reports whether a timeout, deadline or reminder has fallen due, and
// names the children whose word or exit may yet have come in time for it.
func (r *Registry) Overdue(now time.Time) (children []string, due bool) {
	for a := range r.alarms() {
		q := a.expired
		switch {
		case a.at.IsZero() || a.at.After(now):
			continue
		case a.overdue != nil:
			due, children = true, append(children, a.overdue.Child)
		case a.limited != nil:
			due, children = true, append(children, a.limited.Child)
		case a.stale != nil:
			q = r.PendingFor(a.stale)
		}
		if q != nil {
			due, children = true, append(children, q.From, q.To)
		}
	}
	slices.Sort(children)
	return slices.Compact(children), due
}

// missed reports whether a word or an exit, which the caller may learn of late, came after the task's timeout.
func (r *Registry) missed(t *Task, at time.Time) bool {
	return !t.Due.IsZero() && at.After(t.Due) && !t.Due.After(r.now)
}

func (r *Registry) timeOut(t *Task) {
	r.abort(t, Outcome{State: TimedOut, Code: codeTimeout, Reason: fmt.Sprintf("timed out after %s", t.Timeout)})
}

// NextTick is when Tick next has something to do.
func (r *Registry) NextTick() (at time.Time, ok bool) {
	next, ok := r.nextAlarm()
	return next.at, ok
}

// alarm is a moment and the one record that it concerns.
type alarm struct {
	at                         time.Time
	overdue, stale, unreported *Task
	// limited is to be woken or given up, and the trial of woken is over.
	limited, woken   *Task
	delayed          *Task
	expired          *mailbox.Message
	troubled, paused *Child
}

func (a alarm) ring(r *Registry) {
	switch {
	case a.overdue != nil:
		r.timeOut(a.overdue)
	case a.stale != nil:
		r.remindStale(a.stale)
	case a.unreported != nil:
		r.announce(Caller{Herd: a.unreported.Herd, Party: a.unreported.Parent})
	case a.limited != nil:
		r.ringLimit(a.limited)
	case a.woken != nil:
		a.woken.Limit.OnTrial = false
		r.touch(a.woken.ID)
	case a.delayed != nil:
		a.delayed.NotBefore = time.Time{}
		r.touch(a.delayed.ID)
	case a.paused != nil:
		a.paused.Service.Paused = false
		r.touch(a.paused.ID)
	case a.expired != nil:
		r.failQuestion(a.expired, mailbox.Expired, a.expired.ToName+" did not reply before the deadline")
	default:
		r.concern(a.troubled)(r, a.troubled)
	}
}

func (r *Registry) nextAlarm() (next alarm, ok bool) {
	for a := range r.alarms() {
		if !a.at.IsZero() && (!ok || a.at.Before(next.at)) {
			next, ok = a, true
		}
	}
	return next, ok
}

func (r *Registry) alarms() iter.Seq[alarm] {
	return func(yield func(alarm) bool) {
		for _, t := range r.open {
			if t.child.Unreachable() || t.child.awaitsJob() {
				continue // it may have finished in time, or its time has not begun
			}
			if !yield(alarm{at: t.Due, overdue: t}) || t.State == Queued && !yield(alarm{at: t.NotBefore, delayed: t}) {
				return
			}
			if t.Limit != nil && (!yield(alarm{at: t.trialEnds(), woken: t}) || !yield(alarm{at: r.limitAlarm(t), limited: t})) {
				return
			}
			if t.Episode != nil && !t.Episode.Stale && !yield(alarm{at: t.Episode.StaleAt, stale: t}) {
				return
			}
		}
		for _, q := range r.pending {
			if !r.isCutOff(q.From) && !r.isCutOff(q.To) && !yield(alarm{at: q.Inquiry.Deadline, expired: q}) {
				return
			}
		}
		for _, c := range r.live {
			if c.Service != nil && c.Service.Paused && !yield(alarm{at: c.Service.RestartAt, paused: c}) {
				return
			}
			if r.concern(c) == nil || c.Unreachable() {
				continue
			}
			at := r.afterLull(c.Since)
			if c.flaps() {
				at = c.Since.Add(flapLull)
			} else if c.besideBackground() {
				at = c.Since.Add(lingerLimit)
			}
			if !yield(alarm{at: at, troubled: c}) {
				return
			}
		}
		if len(r.unannounced) > 0 {
			yield(alarm{at: r.afterLull(r.unannounced[0].EndedAt), unreported: r.unannounced[0]})
		}
	}
}

// afterLull does not wait for a moment that a step of the clock has put in the future.
func (r *Registry) afterLull(since time.Time) time.Time {
	if !r.now.IsZero() && since.After(r.now.Add(lull)) {
		return r.now
	}
	return since.Add(lull)
}

// Shift moves every timeout, deadline and reminder by the time that the clock
// jumped, as it does in a step or a suspend, so that they count only time in
// which work could be done.
func (r *Registry) Shift(jump time.Duration) {
	move := func(id string, moment *time.Time) {
		if !moment.IsZero() {
			*moment = moment.Add(jump)
			r.touch(id)
		}
	}
	for _, t := range r.open {
		// A delay passes in a suspend too, but a step back must not lengthen it.
		if move(t.ID, &t.Due); jump < 0 {
			move(t.ID, &t.NotBefore)
		}
		if t.Episode != nil {
			move(t.ID, &t.Episode.StaleAt)
		}
		// A provider's limit ends by the wall clock, so RetryAt stays.
		if t.Limit != nil {
			move(t.ID, &t.Limit.Since)
			move(t.ID, &t.Limit.WokeAt)
		}
	}
	for _, c := range filter(r.live, func(c *Child) bool { return c.Service != nil }) {
		move(c.ID, &c.Service.RestartAt)
	}
	for _, q := range r.pending {
		move(q.ID, &q.Inquiry.Deadline)
	}
}
