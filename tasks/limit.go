package tasks

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"shepherd/internal/sys/backoff"
	"shepherd/internal/text/apierror"
	"shepherd/mailbox"
)

const (
	// ownRetryMargin lets an agent that will go on by itself do so first.
	ownRetryMargin = 2 * time.Minute
	// trialPauses is for how many first pauses the others wait on one that was woken and shows no progress.
	trialPauses = 4
	// turnLimit is how long an agent that was told to go on may take to begin.
	turnLimit = time.Minute
)

// limit is a stretch of passing errors, with no progress between them.
type limit struct {
	Since    time.Time `json:"since"`
	Failures int       `json:"failures"`
	// Turn is the child's count of ended turns at the last failure, and Progress its count of responses.
	Turn     uint64 `json:"turn"`
	Progress int    `json:"progress,omitempty"`
	// RetryAt is when the agent is to go on. It is zero once it has, or the patience is Spent.
	RetryAt time.Time `json:"retryAt,omitzero"`
	Spent   bool      `json:"spent,omitempty"`
	// Mail tells it to go on, and WokeAt is when that was sent.
	Mail   string    `json:"mail,omitempty"`
	WokeAt time.Time `json:"wokeAt,omitzero"`
	// Unheeded means that the parent was told of such mail that did not go in.
	Unheeded bool `json:"unheeded,omitempty"`
	// OnTrial means that the others on its account wait to see how it fares.
	OnTrial bool `json:"onTrial,omitempty"`
}

// RetryAt is when a task in the phase Limited goes on, and is otherwise zero.
func (t *Task) RetryAt() time.Time {
	if t.Limit == nil || t.State != Running || t.Claimed != nil {
		return time.Time{}
	}
	return t.Limit.RetryAt
}

// failedTurn reports whether a child is where an error left it.
func (c *Child) failedTurn() bool {
	return c.State == Idle && c.Report.TurnEnd == "error" && c.Report.Turns > c.Watch.Prompted
}

// LastError is what a child said of the error that ended its last turn, or is empty.
func (c *Child) LastError() string {
	if c.State != Idle && (!c.Ended() || c.Report.State != Idle) || c.Report.TurnEnd != "error" {
		return ""
	}
	return cmp.Or(c.Watch.Error, c.Activity.Error)
}

// account is the same for the agents that one limit or one bad key would stop.
func (c *Child) account() string {
	if c.Harness == "" {
		return c.Herd + "\x00" + c.Command
	}
	return c.Herd + "\x00" + c.Harness + "\x00" + c.Account
}

// followLimit begins or ends the wait of a child's task, as its state now calls for.
func (r *Registry) followLimit(c *Child) {
	t := r.current(c)
	if t == nil || t.StartedAt.IsZero() || t.Claimed != nil {
		return
	}
	if l := t.Limit; l != nil {
		if c.State == NeedsInput && !l.RetryAt.IsZero() {
			return // a dialog is no sign that the limit is over
		}
		over := c.Activity.turns() > l.Progress || c.Report.Turns > l.Turn && c.Report.TurnEnd != "error"
		if over || c.State != Idle || c.Report.Turns > l.Turn {
			r.endWait(t) // it has gone on without being told, or a person has typed
		}
		if over {
			t.Limit = nil
			r.touch(t.ID)
		}
	}
	if !c.failedTurn() || !c.Typed || t.ErrorPatience == 0 {
		return
	}
	switch l := t.Limit; {
	case l == nil || l.Turn != c.Report.Turns:
		passes, reset := r.readError(c)
		if passes && t.State == Running {
			r.beginWait(t, reset)
		} else if passes && t.State == Waiting && c.Watch.FailedTurn != c.Report.Turns {
			c.Watch.FailedTurn = c.Report.Turns // the reply will wake it
			r.touch(c.ID)
		}
	case l.Mail == "" && !l.RetryAt.IsZero() && c.Activity.ResetsAt.After(r.now):
		// The transcript may state the reset a moment after the report, whose text rounds it down.
		if passes, reset := r.readError(c); passes && reset.After(l.RetryAt) {
			l.RetryAt = reset.UTC()
			r.touch(t.ID)
		}
	}
}

// readError reports whether waiting can mend a child's last error, and until when, if that is known.
func (r *Registry) readError(c *Child) (passes bool, reset time.Time) {
	zone, err := time.LoadLocation(cmp.Or(strings.TrimPrefix(c.Zone, ":"), "Local"))
	if err != nil {
		zone = time.Local
	}
	text := c.Watch.Error + "\n" + c.Activity.Error
	if c.Watch.Error == "" || c.Activity.Error == "" {
		text = c.LastError()
	}
	passes, reset = apierror.Read(text, r.now.In(zone))
	if c.Activity.ResetsAt.After(r.now) {
		reset = c.Activity.ResetsAt
	}
	if apierror.AgentRetries(text) {
		reset = cmp.Or(reset, r.now).Add(ownRetryMargin)
	}
	return passes, reset
}

// beginWait counts a failure. With no reset, the pause grows.
func (r *Registry) beginWait(t *Task, reset time.Time) {
	c, l := t.child, cmp.Or(t.Limit, &limit{Since: r.now})
	// A provider that keeps naming a moment just ahead is not taken at its word for ever.
	pause := r.now.Add(backoff.Pause(max(t.ErrorBackoff, lull), l.Failures+1))
	if reset.IsZero() || l.Failures > 1 && reset.Before(pause) {
		reset = pause
	}
	t.Limit = &limit{Since: l.Since, Failures: l.Failures + 1, Turn: c.Report.Turns, Progress: c.Activity.turns(), RetryAt: reset.UTC(), Unheeded: l.Unheeded}
	if !r.now.Before(t.patienceEnds()) {
		r.giveUp(t)
		return
	}
	c.Watch.FailedTurn = c.Report.Turns
	r.touch(c.ID)
	r.taskEvent("task.limited", t)
	if l.Failures == 0 && reset.After(t.patienceEnds()) {
		text := fmt.Sprintf("%s is limited for %s, which is longer than error_patience: %s", c.Name, span(reset.Sub(r.now)), excerpt(c.LastError(), maxLabel))
		r.notify(mailbox.Message{Herd: c.Herd, Text: text, Task: t.ID, HarnessOnly: true}, t.Parent)
	}
}

func (t *Task) patienceEnds() time.Time { return t.Limit.Since.Add(t.ErrorPatience) }

func (r *Registry) endWait(t *Task) {
	l := t.Limit
	if m := r.Message(l.Mail); m != nil && m.Delivery == mailbox.Queued {
		r.dispose(m, mailbox.Withdrawn, "")
	}
	if !l.RetryAt.IsZero() {
		l.RetryAt = time.Time{}
		r.taskEvent("task.continued", t)
	}
}

// giveUp leaves the error to a person.
func (r *Registry) giveUp(t *Task) {
	t.Limit.RetryAt, t.Limit.Spent = time.Time{}, true
	r.endWait(t)
	r.touch(t.ID)
	t.child.Watch.Prompted = min(t.child.Watch.Prompted, t.child.Report.Turns-1)
	r.announceError(t.child)
}

// trialEnds is when the others on its account stop waiting to see how a woken task fares.
func (t *Task) trialEnds() time.Time {
	if l := t.Limit; l != nil && !l.Spent && l.OnTrial && t.Claimed == nil && t.child.Report.Turns == l.Turn {
		return l.WokeAt.Add(trialPauses * max(t.ErrorBackoff, lull))
	}
	return time.Time{}
}

// limitAlarm is when a limited task next needs something done, or is zero.
func (r *Registry) limitAlarm(t *Task) time.Time {
	at := t.RetryAt()
	if at.IsZero() {
		return at
	}
	if t.Limit.Mail != "" {
		at = t.Limit.WokeAt.Add(turnLimit)
		if m := r.Message(t.Limit.Mail); m != nil && m.Unread() && t.Limit.Unheeded && at.Before(t.patienceEnds()) {
			at = t.patienceEnds()
		}
		return at
	}
	if at.After(t.patienceEnds()) {
		return t.patienceEnds()
	}
	for _, other := range r.open {
		if other.trialEnds().After(at) && other.child.account() == t.child.account() {
			at = other.trialEnds()
		}
	}
	return at
}

func (r *Registry) ringLimit(t *Task) {
	switch l := t.Limit; {
	case l.RetryAt.After(t.patienceEnds()), l.Mail != "" && !r.now.Before(t.patienceEnds()):
		r.giveUp(t)
	case l.Mail != "":
		r.followUnheeded(t)
	default:
		l.OnTrial, l.WokeAt, l.Mail = true, r.now, r.post(mailbox.Message{
			Kind: mailbox.Notice, Herd: t.Herd, From: Person, To: t.Child, Task: t.ID,
			Text: fmt.Sprintf("Your last turn stopped on an API error, which should have passed by now. Go on with task %s from where you stopped.", t.ID),
		}).ID
		r.touch(t.ID)
	}
}

// followUnheeded deals with an agent that was told to go on, and has not begun.
func (r *Registry) followUnheeded(t *Task) {
	m, c := r.Message(t.Limit.Mail), t.child
	if m != nil && m.Delivery != mailbox.Delivered && !t.Limit.Unheeded {
		t.Limit.Unheeded = true
		r.touch(t.ID)
		text := fmt.Sprintf("%s has not taken the word to go on after its error: %s; look with: shepherd open %s", c.Name, r.HeldFor(m), c.Name)
		r.notify(mailbox.Message{Herd: c.Herd, Text: text, Task: t.ID, HarnessOnly: true}, t.Parent)
	}
	if m == nil || !m.Unread() {
		r.beginWait(t, time.Time{})
	}
}

// stoppedAccounts gives, by account, an agent whose trouble any new one would share.
func (r *Registry) stoppedAccounts() map[string]*Child {
	stopped := map[string]*Child{}
	for _, c := range r.live {
		if !c.isAgent() || c.Closing {
			continue
		}
		t := c.OpenTask()
		startUp := !c.Watch.Worked && c.Activity.turns()+count(c.Activity.ToolUses) == 0
		if c.State == NeedsInput && (startUp || c.Report.Kind == "auth") || r.stoppedOnError(c) {
			stopped[c.account()] = c
		} else if t != nil && stopped[c.account()] == nil && (t.Phase() == Limited || !t.trialEnds().IsZero()) {
			stopped[c.account()] = c
		}
	}
	return stopped
}

// mayWaitForAccount reports whether it is the queue that would start an agent for this task.
func (t *Task) mayWaitForAccount() bool {
	c := t.child
	return c.isAgent() && !c.Admitted && !t.Urgent && !t.onlyLands() && (c.OneShot || len(t.After) > 0)
}

// accountHolder is the agent on whose account a queued task is held, or nil.
func (r *Registry) accountHolder(t *Task) *Child {
	if !t.mayWaitForAccount() {
		return nil
	}
	return r.stoppedAccounts()[t.child.account()]
}
