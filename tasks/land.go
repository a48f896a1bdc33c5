package tasks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"shepherd/mailbox"
)

// LandSpec says how a task's work is put on its target branch.
type LandSpec struct {
	// Repository and Into name the target, on which one landing runs at a time.
	Repository string `json:"repository"`
	Into       string `json:"into"`
	// Check must pass on the rebased work.
	Check      string `json:"check,omitempty"`
	Message    string `json:"message,omitempty"`
	Squash     bool   `json:"squash,omitempty"`
	Keep       bool   `json:"keep,omitempty"`
	RebaseOnly bool   `json:"rebaseOnly,omitempty"`
	// Only marks a task that is nothing but the landing of earlier work.
	Only bool `json:"only,omitempty"`
}

// LandOrder asks for a child's work to be landed. Its Land.Check is the
// project's check as that now stands, and its CheckCommand the caller's own.
type LandOrder struct {
	Child string   `json:"child"`
	Task  TaskSpec `json:"task"`
}

func (spec *TaskSpec) onlyLands() bool { return spec.Land != nil && spec.Land.Only }

// awaitsLanding reports whether a task needs nothing of its child, and so outlasts it.
func (t *Task) awaitsLanding() bool { return t.onlyLands() && t.State == Queued }

// Land gives each child a task that is the landing of its work, behind any
// that it has. It checks every order before it changes anything.
func (r *Registry) Land(now time.Time, caller Caller, orders []LandOrder) ([]*Task, error) {
	defer r.step(now)()
	if err := r.CheckLandings(caller, orders); err != nil {
		return nil, err
	}
	var landings []*Task
	for _, order := range orders {
		c := r.latest(r.LookUpChild(caller.Herd, order.Child))
		t := r.Task(c.LatestTask)
		if !t.answers(*order.Task.Land) {
			c.Tidied = false
			t = r.addTask(caller.Party, c, r.landingSpec(caller, c, order.Task))
			r.enqueue(t)
		}
		if !slices.Contains(landings, t) {
			landings = append(landings, t)
		}
	}
	return landings, nil
}

// CheckLandings says why Land would refuse.
func (r *Registry) CheckLandings(caller Caller, orders []LandOrder) error {
	for _, order := range orders {
		c := r.LookUpChild(caller.Herd, order.Child)
		if c == nil {
			return r.unknown("child", caller.Herd, order.Child)
		}
		if err := r.checkLanding(caller, r.latest(c), order.Task); err != nil {
			return err
		}
	}
	return nil
}

// answers reports whether a child's latest task is the landing that is asked for again.
func (t *Task) answers(land LandSpec) bool {
	if t == nil || t.Land == nil || t.Land.Into != land.Into || t.Land.RebaseOnly != land.RebaseOnly {
		return false
	}
	return !t.State.Settled() || t.Landed != "" && (t.child.Retiring || t.child.Worktree.Removed)
}

func (r *Registry) checkLanding(caller Caller, c *Child, spec TaskSpec) error {
	if err := firstError(r.permit(caller, landing, target{child: c}), r.permitNoCheck(caller, spec.NoCheck)); err != nil {
		return err
	}
	switch {
	case spec.Land == nil || spec.Land.Into == "":
		return misuse("%s has no target branch; name one with --into", c.Name)
	case len(c.open) > 0 && r.changesTerms(caller, r.Task(c.LatestTask), spec):
		return fmt.Errorf("%s is to land already, on other terms; wait for that with: shepherd land %s, or end it with: shepherd cancel %s", c.Name, c.Name, c.LatestTask)
	case len(c.open) > 0 || spec.Land.RebaseOnly:
		return checkSize("message", spec.Land.Message)
	default:
		return firstError(r.checkWorkIsDone(c), checkSize("message", spec.Land.Message))
	}
}

// changesTerms reports whether an order asks for something that the landing which answers it will not do.
func (r *Registry) changesTerms(caller Caller, t *Task, asked TaskSpec) bool {
	if !t.answers(*asked.Land) || t.State.Settled() {
		return false
	}
	wanted, has := r.landingSpec(caller, t.child, asked).Land, t.Land
	return wanted.Squash && !has.Squash || wanted.Keep && !has.Keep || wanted.Message != "" && wanted.Message != has.Message ||
		(asked.NoCheck || asked.CheckCommand != "") && wanted.Check != has.Check
}

func (r *Registry) checkWorkIsDone(c *Child) error {
	verdict, way := c.ClearedFailure, "resume "+c.Name
	if last := r.lastWork(c); verdict == "" && (last == nil || last.workIsDone()) {
		return nil
	} else if verdict == "" {
		verdict, way = last.verdict(), "retry "+last.ID
	}
	if c.isAgent() && c.Ended() && c.Started {
		way = "resume " + c.Name + " TEXT"
	} else if !c.Ended() && !c.OneShot {
		way = "delegate " + c.Name + " TEXT"
	}
	return fmt.Errorf("cannot land %s: its last task %s; have the work finished with: shepherd %s", c.Name, verdict, way)
}

// workIsDone reports whether the task completed, or failed in nothing but its landing.
func (t *Task) workIsDone() bool { return t.State == Completed || t.ReachedLanding }

// lastWork is the latest task of the child, or of those that it took the place of, that is more than a landing.
func (r *Registry) lastWork(c *Child) *Task {
	return r.latestWork(c, func(*Task) bool { return true })
}

func (r *Registry) latestWork(c *Child, wanted func(*Task) bool) *Task {
	for ; c != nil; c = first(r.ascending(referrersOf(c.ID), 0), r.Child) {
		for entry := range r.descending(tasksOf(c.ID)) {
			if t := r.Task(entry.ID); t != nil && !t.onlyLands() && wanted(t) {
				return t
			}
		}
	}
	return nil
}

func (r *Registry) landingSpec(caller Caller, c *Child, asked TaskSpec) TaskSpec {
	land := *asked.Land
	land.Only = true
	own := c.RoleCheck
	// A follow-up task that names no check does not lift that of the work which it adds to.
	if last := r.latestWork(c, func(t *Task) bool { return t.Landed != "" || t.CheckCommand != "" && t.CheckCommand != c.RoleCheck }); last != nil && last.Landed == "" {
		own = last.CheckCommand
	}
	switch {
	case asked.NoCheck || land.RebaseOnly:
		land.Check = ""
	case asked.CheckCommand != "" && caller.Party == Person:
		land.Check = asked.CheckCommand
	default:
		land.Check = both(both(c.projectCheck(caller, land.Check), own), asked.CheckCommand)
	}
	text := "land on " + land.Into
	if land.RebaseOnly {
		text = "rebase on " + land.Into
	}
	return TaskSpec{
		Text: text, Land: &land, CheckAttempts: asked.CheckAttempts, MaxChecks: asked.MaxChecks,
		StaleAfter: asked.StaleAfter, StaleRank: asked.StaleRank, ErrorBackoff: asked.ErrorBackoff, ErrorPatience: asked.ErrorPatience,
	}
}

// beginLanding takes a task that only lands out of the queue.
func (r *Registry) beginLanding(t *Task) {
	c, outcome := t.child, Outcome{State: Completed}
	if last := r.latestWork(c, func(other *Task) bool { return other.Serial < t.Serial }); last != nil {
		if outcome.Result = last.Result; !last.workIsDone() && !t.Land.RebaseOnly {
			r.settle(t, Outcome{State: Failed, Code: codeUnfinished, Reason: "nothing was landed, as its last task " + last.verdict()})
			return
		}
	}
	t.State = Created
	r.taskEvent("task.created", t)
	r.start(t)
	if c.Worktree == nil || c.Worktree.Removed {
		t.Changes = "no changes"
		r.settle(t, outcome)
		return
	}
	r.claim(t, outcome)
	r.complete(t)
}

// atRest reports whether a child has stopped work on its files, as far as anything tells.
func (r *Registry) atRest(c *Child) bool {
	tellsNothing := c.Started && c.Harness == "" && c.Report.State == "" && (!c.OneShot || c.isAgent())
	return c.Ended() || !c.Closing && (c.State == Idle || r.awaitsMail(c) || tellsNothing)
}

// Mendable reports whether a conflict or a red check in this landing would go to the child.
func (t *Task) Mendable() bool { return t.child.isAgent() && t.Mendings < t.attempts() }

// CommitMessage is for the work that a landing finds uncommitted: the texts of the tasks that it lands.
func (r *Registry) CommitMessage(t *Task) string {
	if t.Land != nil && t.Land.Message != "" {
		return t.Land.Message
	}
	var oldest *Task
	var rest []string
	r.latestWork(t.child, func(work *Task) bool {
		fruitless := work.State.Settled() && work.State != Completed && work.Size != nil && work.Size.Files == 0
		if !fruitless && work.Landed == "" && work.Serial <= t.Serial && !work.StartedAt.IsZero() && work.Successor == "" {
			if oldest != nil {
				rest = append(rest, "- "+excerpt(oldest.Text, maxLabel))
			}
			oldest = work
		}
		return work.Landed != "" || len(rest) == maxNamed
	})
	if oldest == nil {
		return "Work of " + t.child.Name
	}
	const maxSubject, maxBody = 72, 4000
	message := excerpt(oldest.Label, maxSubject)
	if oldest.Label == excerpt(oldest.Text, defaultLabel) {
		message = excerpt(firstLine(oldest.Text), maxSubject)
	}
	if whole := excerpt(oldest.Text, maxBody); whole != message {
		message += "\n\n" + whole
	}
	slices.Reverse(rest)
	return strings.TrimSpace(message + "\n\n" + strings.Join(rest, "\n"))
}

func (r *Registry) landed(t *Task, v Verdict) {
	c := t.child
	if v.Checked {
		t.recordCheck(true, v)
	}
	if t.Changes = v.Summary; !t.Land.RebaseOnly {
		t.Landed = v.Commit
		r.editWorktree(c, func(w *Worktree) { w.Landed = v.Commit })
		r.latestWork(c, func(work *Task) bool {
			earlier := work != t && work.Landed != ""
			if !earlier {
				r.baseLanded(work, t.Land.Into)
			}
			if work.State == Completed && !earlier {
				work.Landed = v.Commit
				if r.touch(work.ID); work.Parent == t.Parent {
					r.collect(work)
				}
			}
			return earlier
		})
		r.taskEvent("task.landed", t)
	}
	retires := t.Landed != "" && !t.Land.Keep && len(c.open) == 1
	if cause := r.keptBy(c, v); retires && cause != "" {
		retires, t.Changes = false, t.Changes+"; the worktree stays, as "+cause
	}
	r.settle(t, *t.Claimed)
	if retires {
		c.Retiring = true
		r.touch(c.ID)
		r.close(c)
	}
}

// baseLanded tells the worktrees that started from a task's work that a branch has that now, in whatever form.
func (r *Registry) baseLanded(work *Task, into string) {
	for _, other := range r.Siblings(work.child) {
		if other.From == work.ID {
			r.editWorktree(other, func(w *Worktree) { w.BaseLandedOn = into })
		}
	}
}

// landingOfBase is the open task that will land the work which a landing's own started from, if that need not wait for it.
func (r *Registry) landingOfBase(t *Task) *Task {
	from := r.Task(t.child.From)
	if from == nil || from.Landed != "" || t.Step.Phase != Landing || t.Step.Interruptions > 0 {
		return nil
	}
	for _, other := range r.latest(from.child).open {
		if other.State == Queued && len(other.After) > 0 {
			break
		} else if other.Land != nil && other.Land.Into == t.Land.Into && !other.Land.RebaseOnly {
			return other
		}
	}
	return nil
}

// farOwnerOfTarget is the child on another host than a landing's own whose branch that would move, if any.
func (r *Registry) farOwnerOfTarget(t *Task) *Child {
	for _, other := range r.Siblings(t.child) {
		if other.Host != "" && other.Host != t.child.Host && other.Worktree.Branch == t.Land.Into && !other.Worktree.Removed && !t.Land.RebaseOnly {
			return other
		}
	}
	return nil
}

// keptBy says who still needs a child whose work has landed, if anyone does.
func (r *Registry) keptBy(c *Child, v Verdict) string {
	for _, other := range r.Siblings(c) {
		if other.Worktree.Target == c.Worktree.Branch && !other.Retiring && (!other.Ended() || !other.Worktree.Empty) {
			return other.Name + " is to land on its branch"
		}
	}
	return v.Visitor
}

func (r *Registry) landingFailed(t *Task, v Verdict) {
	if v.Code == codeCheckFailed {
		t.recordCheck(false, v)
	} else if v.Code != codeRefused { // where a hook may have said why
		v.Output = ""
	}
	if t.Mendable() && (v.Code == codeConflict || v.Code == codeCheckFailed) {
		t.Step.Mend, t.Step.Interruptions = &v, 0
	} else {
		r.failStep(t, v)
	}
}

func (r *Registry) askToMend(t *Task) {
	v := t.Step.Mend
	text := fmt.Sprintf("Your work was rebased on %s, and cannot land yet: %s\n\n", t.Land.Into, v.Reason)
	if v.Code == codeConflict {
		text += "The files are in your worktree."
	} else {
		text += "$ " + t.Step.Command + "\n" + v.Output + "\n\nMend the cause in your worktree."
	}
	t.SentBack = &sentBack{*t.Step, *t.Claimed}
	t.Mendings++
	t.Mending, _, _ = strings.Cut(v.Reason, ";")
	t.Backup = cmp.Or(t.Backup, v.Backup)
	r.sendBack(t, text+" Run no git command that changes anything: Shepherd commits, and the landing goes on when you call done.")
}

// sentBack is a landing at the moment that its agent was asked to mend it.
type sentBack struct {
	Step    Step    `json:"step"`
	Claimed Outcome `json:"claimed"`
}

// awaitSuccessor keeps a landing whose agent was already leaving when it was sent back, so that the agent is resumed for it.
func (r *Registry) awaitSuccessor(t *Task) {
	if was, asking := t.SentBack, r.Message(t.Handover); was != nil && asking != nil && asking.Delivery == mailbox.Queued && t.Mendable() {
		r.claim(t, was.Claimed)
		t.Step = &was.Step
		r.touch(t.ID)
	}
}

// explainLanding adds to the outcome of a landing that did not complete what its rounds with the agent have left behind.
func (t *Task) explainLanding() {
	if t.Backup != "" {
		t.Reason = strings.TrimPrefix(t.Reason+"; its worktree was rebased and may hold conflict markers, and "+t.Backup+" has the work as it was", "; ")
	}
}

// AwaitsResume reports whether a landing needs its ended agent back, by a Rerun that names it as Mend.
func (t *Task) AwaitsResume() bool { return t.Step != nil && t.Step.Mend != nil && t.child.Ended() }

// CannotMend fails a landing whose agent cannot be brought back.
func (r *Registry) CannotMend(now time.Time, id, cause string) {
	defer r.step(now)()
	if t := r.Task(id); t != nil && t.AwaitsResume() {
		v := *t.Step.Mend
		v.Reason += "; " + t.child.Name + " could not be brought back to mend that: " + cause
		r.failStep(t, v)
	}
}

// handOn moves an ended child's open tasks to the one that takes its place.
func (r *Registry) handOn(old, c *Child) {
	c.open, old.open, c.LatestTask = old.open, nil, old.LatestTask
	for _, t := range c.open {
		t.Child, t.child = c.ID, c
		r.touch(t.ID)
	}
	old.LatestTask = ""
	if earlier := first(r.descending(tasksOf(old.ID)), r.Task); earlier != nil {
		old.LatestTask = earlier.ID
	}
	r.touch(old.ID)
	r.touch(c.ID)
}
