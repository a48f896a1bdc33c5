package tasks

import (
	"fmt"
	"slices"
	"time"
)

// Phase is what a running task is busy with, other than its child's own work.
type Phase string

// A child's word or exit leads to Finishing, in which its work is looked at, and then to the
// other two if the task asks for them. Setup comes before the child starts.
const (
	Setup     Phase = "setup"
	Finishing Phase = "finishing"
	Checking  Phase = "checking"
	Landing   Phase = "landing"
	// Limited is the wait for an agent's error to pass.
	Limited Phase = "limited"
	// Pending waits for Slurm to start its job.
	Pending Phase = "pending"
)

// Phase is empty while the task is its child's alone.
func (t *Task) Phase() Phase {
	switch {
	case t.Claimed != nil && t.Step != nil:
		return t.Step.Phase
	case t.Claimed != nil:
		return Finishing
	case t.child.pending() && t == t.child.OpenTask() && t.State != Queued:
		return Pending
	case t.child.SettingUp && t == t.child.OpenTask() && t.State != Queued:
		return Setup
	case !t.RetryAt().IsZero():
		return Limited
	default:
		return ""
	}
}

// AwaitInspections makes a task in a worktree finish before it settles. Its
// child's next task and its dependants then wait for Inspected and Finish.
func (r *Registry) AwaitInspections() { r.inspects = true }

// finish is the one path from a child's word or exit to an outcome. With nothing to look at, it
// takes no time. What was lost settles at once too, so that a resume finds it.
func (r *Registry) finish(t *Task, outcome Outcome) {
	switch {
	case t.Claimed != nil:
	case !r.inspects || t.StartedAt.IsZero() || outcome.Lost, t.child.Worktree == nil && (t.CheckCommand == "" || outcome.State != Completed):
		r.settle(t, outcome)
	default:
		r.claim(t, outcome)
		if r.taskEvent("task.finishing", t); !t.Uninspected() {
			r.proceed(t)
		}
	}
}

// claim takes the task out of its child's hands, and stops its timeout.
func (r *Registry) claim(t *Task, outcome Outcome) {
	if !t.Due.IsZero() {
		t.TimeLeft = max(t.Due.Sub(r.now), time.Millisecond)
	}
	t.Claimed, t.Due, t.Limit, t.SentBack = &outcome, time.Time{}, nil, nil
	r.dropMail(t)
}

// Finish lets a task whose work has been looked at go on: to its check, its landing or its outcome.
func (r *Registry) Finish(now time.Time, id string) {
	defer r.step(now)()
	if t := r.Task(id); t != nil && t.Phase() == Finishing {
		r.proceed(t)
	}
}

func (r *Registry) proceed(t *Task) {
	if t.Claimed.State != Completed {
		r.settle(t, *t.Claimed)
	} else if command := t.checkCommand(); command != "" && t.Mendings == 0 {
		r.lineUp(t, Checking, command)
	} else {
		r.complete(t)
	}
}

// complete is for a task that has passed its check, or needs none.
func (r *Registry) complete(t *Task) {
	if t.Land == nil {
		r.settle(t, *t.Claimed)
		return
	}
	t.ReachedLanding = true
	if owner := r.farOwnerOfTarget(t); owner != nil {
		r.failStep(t, Verdict{Code: codeRefused, Reason: fmt.Sprintf("%s only follows the worktree of %s on %s, which work from another machine would not reach; land %s first, and then this with --into",
			t.Land.Into, owner.Name, owner.Host, owner.Name)})
		return
	}
	r.lineUp(t, Landing, t.Land.Check)
}

// Accept is the word of a task's parent or the person in place of its child's
// done. The result is by default the child's last response.
func (r *Registry) Accept(now time.Time, caller Caller, ref, result string, noCheck bool) (*Task, error) {
	defer r.step(now)()
	c, err := r.FindChild(caller.Herd, ref)
	if err != nil {
		return nil, err
	}
	t := c.OpenTask()
	if err := firstError(checkSize("result", result), r.permit(caller, accepting, target{child: c}), r.permitNoCheck(caller, noCheck)); err != nil {
		return nil, err
	}
	switch {
	case t == nil && r.Task(c.LatestTask) != nil:
		return nil, fmt.Errorf("%s's task already %s; the first outcome stands", c.Name, r.Task(c.LatestTask).verdict())
	case t == nil:
		return nil, fmt.Errorf("%s has no task to accept", c.Name)
	case t.StartedAt.IsZero() && r.current(c) == nil, !c.Started && !c.Ended() && t.Claimed == nil:
		return nil, fmt.Errorf("%s has not begun its task; end that with: shepherd cancel %s", c.Name, t.ID)
	}
	if noCheck {
		t.CheckCommand, t.CheckIfEdited = "", ""
		r.touch(t.ID)
	}
	if t.Claimed == nil {
		if t.State == Waiting {
			r.dropMail(t)
		}
		if r.start(t); result == "" {
			result = c.lastResponse()
		}
		r.finish(t, Outcome{State: Completed, Result: result})
	} else if noCheck && t.Phase() == Checking {
		r.stopStep(t, *t.Claimed)
	}
	return t, nil
}

// Final reports whether the task has settled, and has all that it will: the summary of
// its worktree, what became of that after a landing, and the last output of a command that was cut off.
func (t *Task) Final() bool {
	return t.State.Settled() && !t.Uninspected() && (!t.lacksOutput() || t.child.Ended()) && (t.Landed == "" || !t.child.Retiring)
}

func (t *Task) lacksOutput() bool {
	return t.ByExit && t.child.OneShot && t.Result == "" && (t.State == TimedOut || t.State == Cancelled)
}

// Uninspected reports whether a task that is over still lacks the summary of its worktree.
func (t *Task) Uninspected() bool {
	return t.child.Worktree != nil && (t.State.Settled() || t.Claimed != nil) && t.Changes == "" && !t.onlyLands()
}

// Uninspected returns those of a child's tasks that are, oldest first.
func (r *Registry) Uninspected(child string) []*Task {
	return r.allTasks(uninspectedOf(child))
}

// Inspected records what changed in a child's worktree on each of the tasks,
// and whether that was the last look, after the child had ended.
func (r *Registry) Inspected(child string, tasks []string, changes string, last bool) {
	for _, id := range tasks {
		if t := r.Task(id); t != nil {
			t.Changes = changes
			r.touch(id)
		}
	}
	if c := r.Child(child); c != nil && last {
		// A landing that was asked for meanwhile has its own clearing up.
		c.Tidied, c.Retiring = !slices.ContainsFunc(c.open, (*Task).onlyLands), false
		r.touch(child)
	}
}

func (t *Task) asksForStep() bool { return t.Land != nil || t.checkCommand() != "" }
