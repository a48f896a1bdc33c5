package tasks

import (
	"time"
)

// Phase is what a running task is busy with, other than its child's own work.
type Phase string

// Finishing lasts from a child's word or exit until the work has been looked at.
const Finishing Phase = "finishing"

// Phase is empty while the task is its child's alone.
func (t *Task) Phase() Phase {
	if t.Claimed != nil {
		return Finishing
	}
	return ""
}

// AwaitInspections makes a task in a worktree finish before it settles. Its
// child's next task and its dependants then wait for Inspected and Finish.
func (r *Registry) AwaitInspections() { r.inspects = true }

// finish is the one path from a child's word or exit to an outcome. With nothing to look at, it
// takes no time. What was lost settles at once too, so that a resume finds it.
func (r *Registry) finish(t *Task, outcome Outcome) {
	switch {
	case t.Claimed != nil:
	case !r.inspects || t.child.Worktree == nil || t.StartedAt.IsZero() || outcome.Lost:
		r.settle(t, outcome)
	default:
		t.Claimed, t.Due = &outcome, time.Time{}
		r.dropMail(t)
		r.taskEvent("task.finishing", t)
	}
}

// Finish settles a task that is finishing, and lets its child's next task start.
func (r *Registry) Finish(now time.Time, id string) {
	defer r.step(now)()
	if t := r.Task(id); t != nil && t.Claimed != nil {
		r.settle(t, *t.Claimed)
	}
}

// Final reports whether the task has settled, and has all that it will: the
// summary of its worktree, and the last output of a command that was cut off.
func (t *Task) Final() bool {
	return t.State.Settled() && !t.Uninspected() && (!t.lacksOutput() || t.child.Ended())
}

func (t *Task) lacksOutput() bool {
	return t.ByExit && t.child.OneShot && t.Result == "" && (t.State == TimedOut || t.State == Cancelled)
}

// SetWorktree records the checkout that a child works in.
func (r *Registry) SetWorktree(id string, worktree Worktree) {
	if c := r.Child(id); c != nil {
		// Those that settled while it was being made must be inspected now.
		its := c.Tasks()
		c.Worktree = &worktree
		r.touch(id)
		for _, t := range its {
			r.touch(t.ID)
		}
	}
}

// Uninspected reports whether a task that is over still lacks the summary of its worktree.
func (t *Task) Uninspected() bool {
	return t.child.Worktree != nil && (t.State.Settled() || t.Claimed != nil) && t.Changes == ""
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
		c.Tidied = true
		r.touch(child)
	}
}
