package tasks

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"shepherd/mailbox"
)

// Completion is a child's word that its task is over.
type Completion struct {
	// Task may be empty for the one that is running or waiting.
	Task   string `json:"task,omitempty"`
	State  State  `json:"state"`
	Result string `json:"result,omitempty"`
	// Force completes the task although a question is pending.
	Force bool `json:"force,omitempty"`
	// At is when the child said it. The zero time is in time for any timeout.
	At time.Time `json:"-"`
}

// Done settles the caller's own task. Repeating an outcome changes nothing.
func (r *Registry) Done(now time.Time, caller Caller, done Completion) (*Task, error) {
	defer r.step(now)()
	if done.State != Completed && done.State != Failed && done.State != Blocked {
		return nil, misuse("the status must be completed, failed or blocked, not %q", excerpt(string(done.State), maxName))
	}
	if err := checkSize("result", done.Result); err != nil {
		return nil, err
	}
	t, err := r.taskToSettle(caller, done.Task)
	if err != nil {
		return nil, err
	}
	earlier := *cmp.Or(t.Claimed, &t.Outcome)
	if !earlier.State.Settled() && r.missed(t, done.At) {
		earlier.State = TimedOut
	}
	if earlier.State.Settled() {
		if earlier.State != done.State {
			return nil, fmt.Errorf("task %s already %s; the first outcome stands", t.ID, earlier.verdict())
		}
		if done.Result != "" && done.Result != earlier.Result {
			return nil, fmt.Errorf("task %s already %s with another result; the first outcome stands", t.ID, earlier.verdict())
		}
		return t, nil
	}
	if q := r.PendingFor(t); q != nil && done.State == Completed && !done.Force {
		return nil, fmt.Errorf("cannot complete: the question to %s is still pending; wait for the reply, or pass --force", q.ToName)
	}
	r.takeUp(t)
	r.finish(t, Outcome{State: done.State, Result: done.Result})
	return t, nil
}

func (r *Registry) taskToSettle(caller Caller, ref string) (*Task, error) {
	c := r.Child(caller.Party)
	if c == nil {
		return nil, misuse("done works only inside a child; to end a task from outside, use: shepherd cancel TASK")
	}
	if ref != "" {
		t, err := r.FindTask(c.Herd, ref)
		if err == nil {
			err = r.permit(caller, settling, target{task: t})
		}
		switch {
		case err != nil:
			return nil, err
		case !t.State.Settled() && t != r.current(c):
			return nil, notHandedOver(t)
		}
		return t, nil
	}
	if t := r.current(c); t != nil && (!t.onlyLands() || t.Mendings > 0) {
		return t, nil
	} else if t = c.OpenTask(); t != nil && t.State == Running && t.Claimed == nil {
		return nil, notHandedOver(t)
	}
	for entry := range r.descending(tasksOf(c.ID)) {
		if t := r.Task(entry.ID); t != nil && t.State.Settled() && !t.StartedAt.IsZero() {
			return t, nil
		}
	}
	return nil, fmt.Errorf("%s has no running task; it takes one with: shepherd recv", c.Name)
}

func notHandedOver(t *Task) error {
	if t.State == Running {
		return fmt.Errorf("task %s has come back, as its check or landing failed; end your turn to be told why, or read that with: shepherd recv", t.ID)
	}
	return fmt.Errorf("task %s has not been handed over; take it with: shepherd recv", t.ID)
}

// current is the task that a child has in hand. A quick child may act on one
// before its handover has been confirmed.
func (r *Registry) current(c *Child) *Task {
	t := c.OpenTask()
	if t == nil || t.State == Queued {
		return nil
	}
	if handover := r.Message(t.Handover); handover != nil && handover.Delivery == mailbox.Queued {
		return nil
	}
	return t
}

// takeUp confirms the handover of a task that its child has acted on.
func (r *Registry) takeUp(t *Task) {
	if handover := r.Message(t.Handover); handover != nil {
		r.dispose(handover, mailbox.Delivered, "")
	}
	r.start(t)
}

// Cancel settles the tasks as cancelled, and refuses if one has another outcome.
func (r *Registry) Cancel(now time.Time, caller Caller, refs []string) ([]*Task, error) {
	defer r.step(now)()
	found, err := r.FindTasks(caller.Herd, refs)
	if err != nil {
		return nil, err
	}
	for _, t := range found {
		if err := r.permit(caller, cancelling, target{task: t}); err != nil {
			return nil, err
		}
	}
	open := filter(found, func(t *Task) bool { return !t.State.Settled() })
	if over := filter(found, func(t *Task) bool { return t.State != Cancelled }); len(open) == 0 && len(over) > 0 {
		return nil, fmt.Errorf("%s's task already %s", over[0].child.Name, over[0].verdict())
	}
	for _, t := range open {
		r.abort(t, Outcome{State: Cancelled, Code: codeCancelled, Reason: "cancelled by " + r.NameOf(caller.Party)})
	}
	return found, nil
}

// abort settles a task against its child's will, and stops the work on it.
func (r *Registry) abort(t *Task, outcome Outcome) {
	if t.Step != nil {
		r.stopStep(t, outcome)
	} else {
		r.settleAborted(t, outcome)
	}
}

func (r *Registry) settleAborted(t *Task, outcome Outcome) {
	c, inHand := t.child, r.current(t.child) == t && t.Claimed == nil
	switch {
	case t.onlyLands():
		outcome.Result = ""
	case t.Claimed != nil:
		outcome.Result = t.Claimed.Result
	case c.OneShot && !t.ByExit && !t.StartedAt.IsZero():
		outcome.Result = c.Activity.Response
	}
	r.settle(t, outcome)
	switch {
	case c.OneShot && (inHand || !t.onlyLands()):
		r.close(c)
	case inHand:
		c.Watch.Busy = true
		r.touch(c.ID)
		r.post(mailbox.Message{
			Kind: mailbox.Notice, Herd: c.Herd, From: Person, To: c.ID, Task: t.ID, Steer: c.Harness != "",
			Text: fmt.Sprintf("Task %s %s. Stop working on it, and do not call done for it.", t.ID, outcome.verdict()),
		})
		r.refresh(c)
	}
}

// settle is the one way in which a task gets its outcome.
func (r *Registry) settle(t *Task, outcome Outcome) {
	if t.State.Settled() || r.tryAgain(t, outcome) {
		return
	}
	if t.NotBefore = (time.Time{}); t.Retries > 0 {
		r.touch(t.Child) // which will not run again
	}
	if outcome.State == Completed {
		r.start(t)
	}
	t.Outcome, t.EndedAt, t.Episode, t.Claimed, t.Step, t.Limit = outcome, r.now, nil, nil, nil, nil
	if outcome.State != Completed {
		t.explainLanding()
	} else if t.child.Worktree != nil {
		r.editWorktree(t.child, func(w *Worktree) { w.Accepted, t.Work = w.Tree, w.Work })
	}
	r.open, t.child.open = without(r.open, t), without(t.child.open, t)
	r.unannounced = append(r.unannounced, t)
	r.taskEvent("task.settled", t)
	r.dropMail(t)
	// A service or a restarted child is to start with or without this task.
	startsForIt := !t.child.Admitted && !t.child.Restarted && t.child.Service == nil
	if next := t.child.OpenTask(); startsForIt && !t.onlyLands() && (next == nil || next.Serial > t.Serial) {
		r.close(t.child)
	}
	r.refresh(t.child)
}

// dropMail withdraws the questions of a task that is over, and what was still to be said of it.
func (r *Registry) dropMail(t *Task) {
	for _, q := range filter(r.pending, func(q *mailbox.Message) bool { return q.Task == t.ID }) {
		r.conclude(q, mailbox.Dropped)
	}
	for _, m := range slices.Clone(r.Unread(Caller{Herd: t.Herd, Party: t.Child})) {
		aboutTask := m.Task == t.ID && (m.Kind == mailbox.Task || m.Kind == mailbox.Notice && m.ReplyTo == "" && !m.Quiet)
		if aboutTask && m.Delivery == mailbox.Queued {
			r.dispose(m, mailbox.Withdrawn, "")
		}
	}
}

// verdict completes the sentence "the task ...".
func (o Outcome) verdict() string {
	if o.State == Blocked || o.State == Cancelled {
		return "was " + string(o.State)
	}
	return words(o.State)
}

// Collect marks outcomes as seen, if the caller is their parent or the person.
func (r *Registry) Collect(now time.Time, caller Caller, ids []string) {
	defer r.step(now)()
	for _, id := range ids {
		if t := r.Task(id); t != nil && r.may(caller, collecting, target{task: t}) {
			r.collect(t)
		}
	}
}

func (r *Registry) collect(t *Task) {
	if !t.State.Settled() || t.Collected {
		return
	}
	t.Collected = true
	r.touch(t.ID)
	r.unannounced = without(r.unannounced, t)
	notice := r.Message(t.Notice)
	if notice == nil || notice.Delivery != mailbox.Queued {
		return
	}
	// Outcomes tend to be collected oldest first.
	for _, id := range slices.Backward(notice.Outcomes) {
		if other := r.Task(id); other != nil && !other.Collected {
			return
		}
	}
	r.dispose(notice, mailbox.Withdrawn, "")
}
