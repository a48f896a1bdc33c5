package tasks

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"shepherd/mailbox"
)

// maxQuoted is how much of a dependency's result a dependant's brief quotes.
const maxQuoted = 32 << 10

const pausedReason = "the queue is paused"

// advanceQueue blocks the queued tasks whose dependency did not complete, and then releases
// those that can go: the highest priority first, and among equals the oldest.
func (r *Registry) advanceQueue() {
	queued := filter(r.open, func(t *Task) bool { return t.State == Queued })
	if len(queued) == 0 {
		return
	}
	// Oldest first, one pass follows a failure down a chain, as a task depends only on older ones.
	for _, t := range queued {
		switch failed, _ := r.dependencies(t); {
		case t.State != Queued:
		case failed != nil:
			reason := fmt.Sprintf("its dependency %s %s", failed.child.Name, failed.verdict())
			r.settle(t, Outcome{State: Blocked, Code: codeDependency, Reason: reason, BlockedBy: failed.ID})
		case t.onlyLands() && r.hasItsTurn(t):
			r.beginLanding(t)
		}
	}
	for _, c := range r.live {
		r.orderLine(c)
	}
	slices.SortStableFunc(queued, byPriority)
	atWork, stopped := r.placesTaken(), r.stoppedAccounts()
	for _, t := range queued {
		switch limit := r.Herd(t.Herd).Limit(); {
		case t.State != Queued, t.onlyLands(), r.paused(t), !r.hasItsTurn(t):
		case t.child.Watch.Busy, t.mayWaitForAccount() && stopped[t.child.account()] != nil:
		case !t.child.OneShot:
			r.release(t)
		case t.Urgent || limit == 0 || atWork[t.Herd] < limit:
			atWork[t.Herd]++
			r.release(t)
		}
	}
}

// hasItsTurn reports whether a queued task waits for no other task, and no time.
func (r *Registry) hasItsTurn(t *Task) bool {
	_, unsettled := r.dependencies(t)
	return unsettled == nil && !r.mustWait(t) && t.child.OpenTask() == t &&
		(!r.inspects || t.child.Worktree == nil || r.length(uninspectedOf(t.Child)) == 0)
}

// placesTaken counts, by herd, the run tasks that are at work. One that waits
// for an answer, other tasks or another child is not, or it could starve them.
// Nor is an agent that waits for a person, or for an error to pass, or a job that waits in Slurm's queue.
func (r *Registry) placesTaken() map[string]int {
	taken := map[string]int{}
	for _, t := range r.open {
		c := t.child
		if !c.OneShot || t.State != Created && t.State != Running || t.Phase() == Landing || t.Phase() == Limited || t.Phase() == Pending ||
			t.Prodding.Lingered && t.Claimed == nil && c.besideBackground() {
			continue
		}
		if r.length(subtasksOf(t.Child)) == 0 && !r.waitsForOthers(c) && (!c.isAgent() || t.Claimed != nil || !r.NeedsPerson(c)) {
			taken[t.Herd]++
		}
	}
	return taken
}

// dependencies returns the first one that did not complete, and the first that
// is still open. It needs no archive: a failure blocks its dependants at once.
func (r *Registry) dependencies(t *Task) (failed, unsettled *Task) {
	for _, id := range t.After {
		switch dependency := r.tasks[id]; {
		case dependency == nil || dependency.State == Completed:
		case dependency.State.Settled():
			return dependency, nil
		case unsettled == nil:
			unsettled = dependency
		}
	}
	return nil, unsettled
}

func (r *Registry) release(t *Task) {
	t.State = Created
	if t.Timeout > 0 {
		t.Due = r.now.Add(t.Timeout)
	}
	r.taskEvent("task.created", t)
	if !t.child.Admitted {
		t.child.Admitted = true
		r.touch(t.Child)
	}
	if !t.AtLaunch {
		t.Handover = r.post(mailbox.Message{
			Kind: mailbox.Task, Herd: t.Herd, From: t.Parent, To: t.Child, Text: r.Brief(t), Task: t.ID,
			HarnessOnly: t.child.isAgent() && len(t.After) > 0,
		}).ID
	}
}

func (r *Registry) start(t *Task) {
	if t.State == Created {
		t.State, t.StartedAt = Running, r.now
		t.Prodding.FirstTurn = t.child.Activity.turns()
		if !t.onlyLands() {
			r.stopMeter(t.child)
			r.startMeter(t)
		}
		r.taskEvent("task.started", t)
		// A new task's dialog is news, whatever it says.
		t.child.Watch.DialogAt = time.Time{}
		r.touch(t.Child)
	}
}

// Brief is a task's text as its child gets it: for an agent, with the results of its dependencies.
func (r *Registry) Brief(t *Task) string {
	if !t.child.isAgent() || t.ByExit {
		return t.Text
	}
	var brief strings.Builder
	brief.WriteString(t.Text)
	for _, id := range t.After {
		dependency := r.Task(id)
		if dependency == nil {
			continue
		}
		fmt.Fprintf(&brief, "\n\nResult of %s (%s)", dependency.child.Name, dependency.Label)
		if w := dependency.child.Worktree; w != nil && id != t.From && dependency.Landed == "" {
			fmt.Fprintf(&brief, ", whose changes, if it made any, are on branch %s in %s", w.Branch, w.Path)
		}
		result := dependency.Result
		if room := max(0, min(maxQuoted, MaxText-brief.Len())); len(result) > room {
			result = strings.ToValidUTF8(result[:room], "") + "\n[cut; all of it: shepherd result " + id + "]"
		}
		brief.WriteString(":\n" + result)
	}
	return brief.String()
}

// Hold says what keeps back a queued task, or its check or landing.
func (r *Registry) Hold(t *Task) string {
	_, reason := r.hold(t)
	return reason
}

// Reason says why a task is held back or did not complete, as a code and in words.
func (r *Registry) Reason(t *Task) (code, reason string) {
	if t.State.Settled() {
		return t.Code, t.Reason
	}
	return r.hold(t)
}

func (r *Registry) hold(t *Task) (code, reason string) {
	_, unsettled := r.dependencies(t)
	switch {
	case t.Step != nil:
		return r.stepHold(t)
	case t.Phase() == Pending:
		return codePending, t.child.PendingReason()
	case t.Phase() == Limited:
		return codeLimited, excerpt(t.child.LastError(), maxError)
	case t.Mending != "" && t.Claimed == nil:
		return codeMending, "mending its landing: " + t.Mending
	case t.State != Queued:
		return "", ""
	case unsettled != nil && t.Urgent && r.HeldByPause(t.Herd, t.After):
		return codeAfter, "it runs after " + unsettled.child.Name + ", and " + pausedReason
	case unsettled != nil:
		return codeAfter, "it runs after " + unsettled.child.Name
	case r.mustWait(t):
		return r.whyWait(t)
	case t.child.OpenTask() != t:
		return codeInLine, fmt.Sprintf("it is number %d in line at %s", slices.Index(t.child.open, t)+1, t.child.Name)
	case r.paused(t):
		return codePaused, pausedReason
	case t.child.Watch.Busy && !t.onlyLands():
		return codeBusy, t.child.Name + " has not been idle since its last task was ended"
	case r.accountHolder(t) != nil:
		return codeAccount, r.doing(r.accountHolder(t)) + ", on the same harness and account"
	case !t.child.OneShot || t.onlyLands():
		return codeInspection, "the work of the task before it is being looked at"
	case r.Herd(t.Herd).HasOwnLimit:
		return codeMaxRunning, fmt.Sprintf("the queue's limit is %d and that many are at work; change it with: shepherd queue limit N", r.Herd(t.Herd).Limit())
	default:
		return codeMaxRunning, fmt.Sprintf("max_running is %d and that many are at work; raise it with --max-running N on a run, or with: shepherd queue limit N", r.Herd(t.Herd).MaxRunning)
	}
}
