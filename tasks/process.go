package tasks

import (
	"cmp"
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
	// OwnTurn means that a person typed the prompt of the turn in progress, or else of that one.
	OwnTurn bool `json:"ownTurn,omitempty"`
}

// Exit is how a child's process ended.
type Exit struct {
	Code   int
	Signal string
	// Tail is the end of its output, and TailCut means that there was more.
	Tail    string
	TailCut bool
	// At is when it ended. The zero time is in time for any timeout.
	At time.Time
	// Lost means that its holder is gone and left no status.
	Lost bool
	// InputCut means that it was given only a part of its input.
	InputCut bool
}

// Observe records that a child's process runs, and what it last reported.
func (r *Registry) Observe(now time.Time, id string, pid int, report Report) {
	defer r.step(now)()
	c := r.Child(id)
	if c == nil || c.Ended() {
		return
	}
	if c.awaitsJob() {
		r.jobStarted(c)
	}
	if !c.Started || c.PID != pid {
		c.Started, c.PID, c.SettingUp = true, pid, false
		if r.touch(id); c.Service != nil {
			r.serviceStarted(c)
		}
		if t := c.OpenTask(); t != nil && t.AtLaunch {
			r.start(t)
		}
	}
	if report.Seq > c.Report.Seq {
		r.takeReport(c, report)
	}
	r.refresh(c)
	r.followLimit(c)
}

func (r *Registry) takeReport(c *Child, report Report) {
	earlier := c.Report
	if c.Report = report; report.State == NeedsInput && report.Kind == "" {
		c.Report.Kind = "question"
	}
	if c.Watch.Worked = c.Watch.Worked || report.State == Working; report.Turns > earlier.Turns {
		c.Watch.Error = ""
	}
	if report.State == Idle && report.TurnEnd == "error" {
		c.Watch.Error = cmp.Or(c.Watch.Error, report.Text)
	}
	if t := r.Task(c.Watch.Metered); earlier.State == Idle && report.State == Working && (t == nil || t.State.Settled()) {
		r.stopMeter(c)
	}
	r.followOwnTurn(c, earlier)
	r.touch(c.ID)
}

// refresh derives a live child's state, and acts on its being idle.
func (r *Registry) refresh(c *Child) {
	if c.Ended() || !c.Started {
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
	if c.State != Idle && !r.awaitsMail(c) {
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

func (r *Registry) awaitsMail(c *Child) bool {
	return slices.ContainsFunc(r.waits[c.ID], func(w *Wait) bool { return w.Mail })
}

// Exited records the end of a child's process.
func (r *Registry) Exited(now time.Time, id string, exit Exit) {
	defer r.step(now)()
	c := r.Child(id)
	if c == nil || c.Ended() {
		return
	}
	if t := c.OpenTask(); t != nil && r.missed(t, exit.At) {
		r.timeOut(t)
	}
	if t := r.Task(c.LatestTask); t != nil && t.lacksOutput() && exit.Tail != "" {
		t.Result, t.ResultCut = exit.Tail, exit.TailCut
		r.touch(t.ID)
	}
	outcome := Outcome{State: Failed, Code: codeNoDone}
	if c.OneShot && c.Harness != "" && (exit.Lost || exit.Signal != "") {
		outcome.Result = c.Activity.Response // its screen holds only its frame
	} else if c.OneShot {
		outcome.Result, outcome.ResultCut = exit.Tail, exit.TailCut
	}
	if c.Job.Code != "" {
		r.jobEnded(c, exit, outcome)
		return
	}
	if exit.Lost {
		outcome.Code, outcome.Reason, outcome.Lost = codeLost, c.Name+" was lost: its holder vanished", true
		r.end(c, Lost, outcome, "was lost")
		return
	}
	c.ExitCode = &exit.Code
	how := fmt.Sprintf("exited with status %d", exit.Code)
	if exit.Signal != "" {
		how = "was killed by " + exit.Signal
	}
	outcome.Reason = c.Name + " " + how + " without calling done"
	if t := c.OpenTask(); t != nil && c.OneShot {
		outcome.ExitCode = c.ExitCode
		switch {
		case !t.ByExit:
		case exit.Code == 0 && exit.InputCut:
			outcome.ExitCode, outcome.Code, outcome.Reason = nil, codeInputCut, "its input was cut short, as the run --wait that was sending it has gone"
		case exit.Code == 0:
			outcome.State, outcome.Code, outcome.Reason = Completed, "", ""
		default:
			outcome.Code, outcome.Reason = codeExitStatus, "the command "+how
		}
	}
	if c.Closing {
		how = "was closed"
	} else if t := c.OpenTask(); t != nil {
		r.awaitSuccessor(t)
	}
	r.end(c, Exited, outcome, how)
}

// Vanished records that a child's holder is gone and left no exit status.
func (r *Registry) Vanished(now time.Time, id string) { r.Exited(now, id, Exit{Lost: true}) }

// FailedToStart records why a child's process never ran.
func (r *Registry) FailedToStart(now time.Time, id, cause string) {
	defer r.step(now)()
	if c := r.Child(id); c != nil && !c.Ended() {
		c.Failure = cause
		r.end(c, Exited, Outcome{State: Failed, Code: codeStartFailed, Reason: "could not start: " + cause}, "could not start")
	}
}

// Close cancels the children's tasks and marks their processes to be ended.
func (r *Registry) Close(now time.Time, caller Caller, children []*Child) error {
	defer r.step(now)()
	for _, c := range children {
		if err := r.permit(caller, closing, target{child: c}); err != nil {
			return err
		}
	}
	for _, c := range children {
		// A check, a landing or another attempt may outlast its child.
		for _, t := range filter(c.open, func(t *Task) bool {
			return t.Step != nil || t.awaitsLanding() || t.Claimed != nil && (t.asksForStep() || t.Claimed.State == Failed && t.Failures < t.Retries)
		}) {
			r.abort(t, closed(c))
		}
		r.giveUpService(c)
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
	if !c.Admitted {
		r.end(c, Exited, closed(c), "was closed")
		return
	}
	// One that is finishing has its outcome already.
	for _, t := range filter(c.open, func(t *Task) bool { return t.Claimed == nil && !t.awaitsLanding() }) {
		r.settle(t, closed(c))
	}
}

func closed(c *Child) Outcome {
	return Outcome{State: Cancelled, Code: codeClosed, Reason: c.Name + " was closed"}
}

// end is the one way in which a child stops being live.
func (r *Registry) end(c *Child, state ProcessState, outcome Outcome, how string) {
	c.State, c.Since, c.SettingUp, c.UnreachableSince = state, r.now, false, time.Time{}
	r.live = without(r.live, c)
	r.stopMeter(c)
	r.childEvent("child.exited", c)
	for _, t := range filter(c.open, func(t *Task) bool { return !t.awaitsLanding() }) {
		r.finish(t, outcome)
	}
	r.retire(c.address(), r.heir(c.ID), how)
	if c.standsAsService() {
		r.serviceEnded(c, how)
	} else if !c.OneShot && !c.Closing && c.Failure == "" {
		r.notify(mailbox.Message{Herd: c.Herd, Text: c.Name + " " + how}, r.heir(c.ID))
	}
}

// Leave passes what belongs to an outside agent on to the person.
func (r *Registry) Leave(now time.Time, owner Caller) {
	defer r.step(now)()
	if owner.Party != Person && r.Child(owner.Party) == nil {
		r.retire(owner, Person, "has left")
		for _, m := range slices.Clone(r.Unread(owner)) {
			r.redirect(m, Person)
		}
		for _, m := range r.Sent(owner) {
			m.From = Person
			r.touch(m.ID)
		}
	}
}

// PassOn hands a page of the tasks of a party that is about to end to its heir,
// if it has that many, and reports whether it did. That keeps the end itself short.
func (r *Registry) PassOn(party Caller) bool {
	heir := Person
	if c := r.Child(party.Party); c != nil {
		heir = r.heir(c.Parent)
	}
	for _, collected := range []bool{true, false} {
		page := recordsOf(r.ascending(ownedBy(party, collected), 0), r.Task, PageSize)
		if len(page) == PageSize && heir != party.Party {
			for _, t := range page {
				t.Parent = heir
				r.touch(t.ID)
			}
			return true
		}
	}
	return false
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
		t.Parent = heir
		r.touch(t.ID)
	}
	for _, m := range slices.Clone(r.Unread(gone)) {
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
