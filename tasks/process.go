package tasks

import (
	"fmt"
	"slices"
	"time"

	"shepherd/mailbox"
)

// Report is a child's latest word on what its process is doing.
type Report struct {
	// Seq rises with each report, and so names a dialog.
	Seq uint64 `json:"seq"`
	// State is empty until the child has reported.
	State  ProcessState `json:"state,omitempty"`
	Source string       `json:"source,omitempty"`
	Kind   string       `json:"kind,omitempty"`
	Text   string       `json:"text,omitempty"`
	// Turns counts the turns that have ended, and TurnEnd says how the last
	// one did: "done", "error", or anything else for an interrupt.
	Turns   uint64 `json:"turns,omitempty"`
	TurnEnd string `json:"turnEnd,omitempty"`
}

// Exit is how a child's process ended.
type Exit struct {
	Code   int
	Signal string
	// Tail is the end of its output.
	Tail string
}

// Observe records that a child's process runs, and what it last reported.
func (r *Registry) Observe(now time.Time, id string, pid int, report Report) {
	defer r.step(now)()
	c := r.children[id]
	if c == nil || c.Ended() {
		return
	}
	if c.PID != pid {
		c.PID = pid
		r.touch(id)
		if t := c.OpenTask(); t != nil && t.AtLaunch {
			r.start(t)
		}
	}
	if report.Seq > c.Report.Seq {
		if c.Report = report; report.State == NeedsInput && report.Kind == "" {
			c.Report.Kind = "question"
		}
		r.touch(id)
	}
	r.refresh(c)
}

// refresh derives a live child's state, and acts on its being idle.
func (r *Registry) refresh(c *Child) {
	if c.Ended() || c.PID == 0 {
		return
	}
	state := c.Report.State
	if state == "" {
		state = Working
		if len(r.waits[c.ID]) > 0 {
			state = Idle
		}
	}
	if state != c.State {
		c.State, c.Since = state, r.now
		r.childEvent("child.state", c)
	}
	if c.State != Idle && !slices.ContainsFunc(r.waits[c.ID], func(w *Wait) bool { return w.Mail }) {
		return
	}
	if c.Watch.Busy {
		c.Watch.Busy = false
		r.touch(c.ID)
	}
	if c.OneShot && c.isAgent() && len(c.open) == 0 {
		r.close(c)
	}
}

// Exited records the end of a child's process.
func (r *Registry) Exited(now time.Time, id string, exit Exit) {
	defer r.step(now)()
	c := r.children[id]
	if c == nil || c.Ended() {
		return
	}
	c.ExitCode = &exit.Code
	how := fmt.Sprintf("exited with status %d", exit.Code)
	if exit.Signal != "" {
		how = "was killed by " + exit.Signal
	}
	outcome := Outcome{State: Failed, Reason: c.Name + " " + how + " without calling done"}
	if t := c.OpenTask(); t != nil && c.OneShot {
		outcome.Result, outcome.ExitCode = exit.Tail, c.ExitCode
		switch {
		case !t.ByExit:
		case exit.Code == 0:
			outcome.State, outcome.Reason = Completed, ""
		default:
			outcome.Reason = "the command " + how
		}
	}
	if c.Closing {
		how = "was closed"
	}
	r.end(c, Exited, outcome, how)
}

// Vanished records that a child's holder is gone and left no exit status.
func (r *Registry) Vanished(now time.Time, id string) {
	defer r.step(now)()
	if c := r.children[id]; c != nil && !c.Ended() {
		r.end(c, Lost, Outcome{State: Failed, Reason: c.Name + " was lost: its holder vanished", Lost: true}, "was lost")
	}
}

// FailedToStart records why a child's process never ran.
func (r *Registry) FailedToStart(now time.Time, id, cause string) {
	defer r.step(now)()
	if c := r.children[id]; c != nil && !c.Ended() {
		c.Failure = cause
		r.end(c, Exited, Outcome{State: Failed, Reason: "could not start: " + cause}, "could not start")
	}
}

// Close cancels the children's tasks and marks their processes to be ended.
func (r *Registry) Close(now time.Time, caller Caller, children []*Child) error {
	defer r.step(now)()
	for _, c := range children {
		if !r.governs(caller, c.ID) {
			return fmt.Errorf("cannot close %s: a child may close only itself and the children below it", c.Name)
		}
	}
	for _, c := range children {
		r.close(c)
	}
	return nil
}

func (r *Registry) close(c *Child) {
	if c.Ended() || c.Closing {
		return
	}
	c.Closing = true
	r.touch(c.ID)
	cancelled := Outcome{State: Cancelled, Reason: c.Name + " was closed"}
	if !c.Admitted {
		r.end(c, Exited, cancelled, "was closed")
		return
	}
	r.settleAll(c, cancelled)
}

func (r *Registry) settleAll(c *Child, outcome Outcome) {
	for len(c.open) > 0 {
		r.settle(c.open[0], outcome)
	}
}

// end is the one way in which a child stops being live.
func (r *Registry) end(c *Child, state ProcessState, outcome Outcome, how string) {
	c.State, c.Since = state, r.now
	r.live = without(r.live, c)
	r.childEvent("child.exited", c)
	r.settleAll(c, outcome)
	r.retire(Caller{Herd: c.Herd, Party: c.ID}, r.heir(c.ID), how)
	if !c.OneShot && !c.Closing && c.Failure == "" {
		r.notify(mailbox.Message{Herd: c.Herd, Text: c.Name + " " + how}, r.heir(c.ID))
	}
}

// Leave passes what belongs to an outside agent on to the person.
func (r *Registry) Leave(now time.Time, owner Caller) {
	defer r.step(now)()
	if owner.Party != Person && r.children[owner.Party] == nil {
		r.retire(owner, Person, "has left")
		for _, m := range slices.Clone(r.inboxes[owner]) {
			r.redirect(m, Person)
		}
		for _, m := range r.Sent(owner) {
			m.From = Person
			r.touch(m.ID)
		}
	}
}

// retire ends a party's questions and hands its children, tasks and notices to its heir.
func (r *Registry) retire(gone Caller, heir, how string) {
	for _, q := range slices.Clone(r.pending) {
		switch {
		case q.Herd != gone.Herd:
		case q.From == gone.Party:
			r.conclude(q, mailbox.Dropped)
		case q.To == gone.Party:
			r.failQuestion(q, mailbox.Orphaned, q.ToName+" "+how)
		}
	}
	for _, c := range r.live {
		if c.Herd == gone.Herd && c.Parent == gone.Party {
			c.Parent = heir
			r.touch(c.ID)
		}
	}
	for _, t := range append(r.Owned(gone, false), r.Owned(gone, true)...) {
		r.reindex(t, func() { t.Parent = heir })
	}
	for _, m := range slices.Clone(r.inboxes[gone]) {
		switch {
		case m.Delivery == mailbox.Sending:
			r.dispose(m, mailbox.Unconfirmed, m.ToName+" "+how)
		case m.Kind != mailbox.Notice:
		case m.Quiet && !r.hasCopy(m, heir):
			r.redirect(m, heir)
		default:
			r.dispose(m, mailbox.Withdrawn, "")
		}
	}
}
