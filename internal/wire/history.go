package wire

import (
	"cmp"
	"time"

	"shepherd/internal/launch"
	"shepherd/internal/text/plain"
	"shepherd/tasks"
)

// HistoryRequest asks for the page of the tasks that settled after one at this time.
type HistoryRequest struct {
	Since time.Time `json:"since,omitzero"`
	After string    `json:"after,omitempty"`
}

// TaskOf is a task's record as callers get it.
func TaskOf(registry *tasks.Registry, t *tasks.Task) Task {
	c := registry.Child(t.Child)
	view := Task{
		ID: t.ID, Child: c.Name, ChildID: c.ID, Parent: registry.NameOf(t.Parent), Label: t.Label, State: t.State, Phase: t.Phase(), After: t.After,
		CreatedAt: t.CreatedAt, StartedAt: t.StartedAt, EndedAt: t.EndedAt, RetryAt: t.RetryAt(), NotBefore: t.NotBefore, Retried: t.Failures,
		Result: t.Result, ResultCut: t.ResultCut, ExitCode: t.ExitCode, Collected: t.Collected, Changes: t.Changes,
		Check: CheckOf(t), Landed: t.Landed, RetriedAs: t.Successor, Harness: cmp.Or(c.Alias, c.Harness), Usage: t.Used(), Size: t.Size,
		Priority: t.Priority, Host: launch.Elsewhere(c.Host),
	}
	view.Code, view.Reason = registry.Reason(t)
	if c.Worktree != nil {
		view.Worktree, view.Branch = c.Worktree.Path, c.Worktree.Branch
	}
	return view
}

// CheckOf is nil for a task that has not been checked.
func CheckOf(t *tasks.Task) *Check {
	if t.Check == nil {
		return nil
	}
	return &Check{Passed: t.Check.Passed && !t.Check.Voided, Attempts: t.Check.Attempts, Output: t.Check.Output, Voided: t.Check.Passed && t.Check.Voided}
}

// InBrief is a task as the history keeps it: with a line of each long text, and nothing that only concerns open work.
func (t Task) InBrief() Task {
	const most = 200
	t.Result, t.Collected, t.After = plain.Clip(plain.FirstLine(t.Result), most), false, nil
	if t.Reason = plain.Clip(t.Reason, most); t.Check != nil {
		t.Check = &Check{Passed: t.Check.Passed, Attempts: t.Check.Attempts, Voided: t.Check.Voided, Output: plain.Clip(plain.LastLine(t.Check.Output), most)}
	}
	return t
}
