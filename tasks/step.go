package tasks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"shepherd/mailbox"
)

// maxInterruptions is how often a step is run again after it was cut off with no verdict.
const maxInterruptions = 3

// Step is a check or a landing: waiting for its turn, or under way.
type Step struct {
	Phase Phase `json:"phase"`
	// Command is the check.
	Command string `json:"command,omitempty"`
	// Place orders those that wait, and Run, unless it is 0, names the run that is under way.
	Place uint64 `json:"place"`
	Run   uint64 `json:"run,omitempty"`
	// Stop is the outcome that the task gets once the run has been ended, unless that had succeeded.
	Stop          *Outcome `json:"stop,omitempty"`
	Interruptions int      `json:"interruptions,omitempty"`
	// Undo marks a run that only clears up after a landing that was cut off.
	Undo bool `json:"undo,omitempty"`
	// Mend is what an agent is to be told of a landing that failed, once it can be.
	Mend *Verdict `json:"mend,omitempty"`
}

// Verdict is how a run of a set-up, check, landing or tear-down ended.
type Verdict struct {
	Passed bool `json:"passed,omitempty"`
	// Code and Reason say why not, and Output is the end of what it printed.
	Code   string `json:"code,omitempty"`
	Reason string `json:"reason,omitempty"`
	Output string `json:"output,omitempty"`
	// Interrupted means that it was cut off before it could say.
	Interrupted bool `json:"interrupted,omitempty"`
	// Work is the worktree afterwards, and Unsteady says that it changed during each run of the check.
	Work     Work `json:"work,omitzero"`
	Unsteady bool `json:"unsteady,omitempty"`
	// Of a landing: the commit that holds the work, whether the check ran, and what it did in a line.
	Commit  string `json:"commit,omitempty"`
	Checked bool   `json:"checked,omitempty"`
	Summary string `json:"summary,omitempty"`
	// Backup is the ref that has the work as it was, and Visitor says who else is at work in the worktree.
	Backup  string `json:"backup,omitempty"`
	Visitor string `json:"visitor,omitempty"`
}

func (r *Registry) lineUp(t *Task, phase Phase, command string) {
	r.serial++
	t.Step, t.Due = &Step{Phase: phase, Command: command, Place: r.serial}, time.Time{}
	r.taskEvent("task."+string(phase), t)
}

// advanceSteps starts those that can, in the order in which they lined up.
func (r *Registry) advanceSteps() {
	steps := filter(r.open, func(t *Task) bool { return t.Step != nil && t.Step.Run == 0 })
	slices.SortFunc(steps, func(a, b *Task) int {
		// One that was cut off may have left the target half moved, so no other must come between.
		return cmp.Or(cmp.Compare(b.Step.Interruptions, a.Step.Interruptions), cmp.Compare(a.Step.Place, b.Step.Place))
	})
	for _, t := range steps {
		if c := t.child; t.Step.Mend != nil {
			if !c.Ended() && !c.Closing {
				r.askToMend(t)
			}
		} else if code, _ := r.stepHold(t); code == "" {
			r.serial++
			if t.Step.Run, t.Step.Undo = r.serial, t.Step.Stop != nil; t.Timeout > 0 && !t.Step.Undo {
				t.Due = r.now.Add(t.Timeout)
			}
			r.touch(t.ID)
		}
	}
}

// stepHold says what keeps a step from starting.
func (r *Registry) stepHold(t *Task) (code, reason string) {
	if t.Step.Run != 0 {
		return "", ""
	}
	if t.Step.Mend != nil {
		return codeBusy, t.child.Name + " is being brought back to mend its work"
	}
	if t.Step.Phase == Landing && t.Step.Interruptions == 0 && !r.atRest(t.child) {
		return codeBusy, t.child.Name + "'s turn has not ended"
	}
	if base := r.landingOfBase(t); base != nil {
		return codeAfter, "it started from " + base.child.Name + "'s work, which lands first"
	}
	checks := 0
	for _, other := range r.open {
		// A cut may last for days, and a landing there starts again if its target has moved meanwhile.
		if other.Step == nil || other.Step.Run == 0 || other.child.Unreachable() && other.child.Host != t.child.Host {
			continue
		}
		if t.Step.Phase == Landing && other.Step.Phase == Landing && other.Land.Repository == t.Land.Repository && other.Land.Into == t.Land.Into {
			return codeTarget, fmt.Sprintf("%s is landing on %s first", other.child.Name, t.Land.Into)
		}
		if other.Step.Command != "" {
			checks++
		}
	}
	if t.Step.Command != "" && t.MaxChecks > 0 && checks >= t.MaxChecks && t.Step.Interruptions == 0 {
		return codeMaxChecks, fmt.Sprintf("max_checks is %d and that many are running", t.MaxChecks)
	}
	return "", ""
}

// stopStep gives a task an outcome once its step has ended. A landing may have moved the target by then.
func (r *Registry) stopStep(t *Task, outcome Outcome) {
	if t.Step.Stop == nil || outcome.State == Cancelled {
		t.Step.Stop, t.Due = &outcome, time.Time{}
		r.touch(t.ID)
	}
	if t.Step.Run == 0 && (t.Step.Phase != Landing || t.Step.Interruptions == 0) {
		r.stepStopped(t)
	}
}

func (r *Registry) stepStopped(t *Task) {
	if outcome := *t.Step.Stop; outcome.State == Completed {
		r.complete(t)
	} else {
		r.settleAborted(t, outcome)
	}
}

// StepEnded takes the verdict of a run of a task's check or landing.
func (r *Registry) StepEnded(now time.Time, id string, run uint64, v Verdict) {
	defer r.step(now)()
	t := r.Task(id)
	if t == nil || t.Step == nil || t.Step.Run != run {
		return
	}
	s := t.Step
	s.Run, t.Due = 0, time.Time{}
	r.touch(id)
	if v.Work.Tree != "" {
		r.setWork(t.child, v.Work)
	}
	switch {
	case v.Interrupted && s.Interruptions <= maxInterruptions && (s.Stop == nil || s.Phase == Landing):
		if s.Interruptions++; s.Interruptions > maxInterruptions {
			r.stopStep(t, Outcome{State: Failed, Code: codeLost, Reason: v.Reason, Result: t.Claimed.Result})
		}
	case v.Passed && s.Phase == Landing:
		r.landed(t, v)
	case s.Stop != nil && (!v.Passed || s.Stop.State == Cancelled):
		r.stepStopped(t)
	case s.Phase == Landing:
		r.landingFailed(t, v)
	default:
		r.checkEnded(t, v)
	}
}

func (r *Registry) failStep(t *Task, v Verdict) {
	outcome := *t.Claimed
	if outcome.State, outcome.Code, outcome.Reason = Failed, v.Code, v.Reason; t.onlyLands() {
		outcome.Result = ""
	}
	if outcome.Result = strings.TrimSpace(outcome.Result + "\n\n" + v.Output); len(outcome.Result) > MaxText {
		outcome.Result = strings.ToValidUTF8(outcome.Result[len(outcome.Result)-MaxText:], "")
	}
	r.settle(t, outcome)
}

// sendBack returns a task to its child, with what is still to do.
func (r *Registry) sendBack(t *Task, text string) {
	t.Claimed, t.Step, t.Changes, t.Prodding = nil, nil, "", prodding{FirstTurn: t.child.Activity.turns()}
	if left := cmp.Or(t.TimeLeft, t.Timeout); left > 0 {
		t.Due = r.now.Add(left)
	}
	if t.child.Watch.Metered != t.ID {
		work := t.Meter.Work
		r.stopMeter(t.child)
		r.startMeter(t)
		t.Meter.Work = work
	}
	t.Handover = r.post(mailbox.Message{Kind: mailbox.Task, Herd: t.Herd, From: Person, To: t.Child, Text: text, Task: t.ID}).ID
	r.taskEvent("task.returned", t)
}

// BeginSetup records that a child's worktree is being set up, before its process starts.
func (r *Registry) BeginSetup(now time.Time, id string) {
	defer r.step(now)()
	if c := r.Child(id); c != nil && !c.Ended() && !c.SettingUp {
		c.SettingUp = true
		r.childEvent("child.setup", c)
		if t := c.OpenTask(); t != nil && t.AtLaunch {
			r.start(t)
		}
	}
}

// FailedSetup ends a child that was never started, and fails its tasks with the output.
func (r *Registry) FailedSetup(now time.Time, id string, v Verdict) {
	defer r.step(now)()
	c := r.Child(id)
	switch {
	case c == nil || c.Ended():
	case v.Interrupted && !c.Closing:
		r.Vanished(now, id)
	default:
		c.SetupFailure = v.Reason
		r.end(c, Exited, Outcome{State: Failed, Code: codeSetupFailed, Reason: v.Reason, Result: v.Output},
			fmt.Sprintf("did not start, as %s; see why with: shepherd logs %s", v.Reason, c.Name))
	}
}
