package tasks

import (
	"fmt"
	"math"
	"slices"
	"time"

	"shepherd/mailbox"
)

// Sweep is a set of records to forget, by id.
type Sweep struct{ Tasks, Children []string }

// Clearable chooses what to forget: the named tasks, or with all every settled
// one, or else the caller's collected ones; and the ended children that would
// have no task left. What an open task depends on stays.
func (r *Registry) Clearable(caller Caller, refs []string, all bool) (Sweep, error) {
	if len(refs) == 0 {
		sweep, _ := r.clearableAfter(caller, all, 0, math.MaxInt)
		return sweep, nil
	}
	var chosen []*Task
	var taskless []*Child
	for _, ref := range refs {
		c := r.LookUpChild(caller.Herd, ref)
		switch {
		case c != nil && c.LatestTask == "" && !c.Ended():
			return Sweep{}, fmt.Errorf("%s is still running; end it with: shepherd close %s", c.Name, c.Name)
		case c != nil && c.LatestTask == "":
			if err := r.permit(caller, clearing, target{child: c}); err != nil {
				return Sweep{}, err
			}
			taskless = append(taskless, c)
		case c != nil && c.Ended() && c.Worktree != nil:
			// Its worktree goes only with its last task.
			chosen = append(chosen, r.allTasks(tasksOf(c.ID))...)
		default:
			t, err := r.FindTask(caller.Herd, ref)
			if err != nil {
				return Sweep{}, err
			}
			chosen = append(chosen, t)
		}
	}
	for _, t := range chosen {
		if err := r.checkClear(caller, t); err != nil {
			return Sweep{}, err
		}
	}
	return r.sweepOf(chosen, taskless), nil
}

// ClearableAfter is a page of what Clearable chooses when nothing is named. The
// first follows 0, and each gives the serial that the next follows, or 0 if it
// is the last. A page must be forgotten before the next is chosen.
func (r *Registry) ClearableAfter(caller Caller, all bool, serial uint64) (sweep Sweep, next uint64) {
	return r.clearableAfter(caller, all, serial, PageSize)
}

func (r *Registry) clearableAfter(caller Caller, all bool, serial uint64, limit int) (_ Sweep, next uint64) {
	list := ownedBy(caller, true)
	if all {
		list = tasksIn(caller.Herd)
	}
	chosen := recordsOf(r.ascending(list, serial), r.Task, limit)
	taskless := recordsOf(r.ascending(tasklessIn(caller.Herd), serial), r.Child, limit)
	end := uint64(math.MaxUint64)
	if len(chosen) == limit {
		end = chosen[limit-1].Serial
	}
	if len(taskless) == limit {
		end = min(end, taskless[limit-1].Serial)
	}
	clearable := func(t *Task) bool {
		return (all || t.Collected && t.Parent == caller.Party) && r.checkClear(caller, t) == nil
	}
	chosen = filter(chosen, func(t *Task) bool { return t.Serial <= end && clearable(t) })
	// A worktree that must stay keeps all its child's tasks, so they share a page.
	seen := map[*Child]bool{}
	for _, t := range chosen {
		if c := t.child; c.Ended() && c.Worktree != nil && !seen[c] {
			seen[c], chosen = true, append(chosen, filter(r.allTasks(tasksOf(c.ID)), clearable)...)
		}
	}
	taskless = filter(taskless, func(c *Child) bool {
		// A lost child is kept for a resume, and a service that is down for a restart.
		return c.Serial <= end && (all && r.may(caller, clearing, target{child: c}) ||
			r.heir(c.Parent) == caller.Party && !c.Down() && (c.State == Exited || c.Successor != ""))
	})
	if end != math.MaxUint64 {
		next = end
	}
	return r.sweepOf(chosen, taskless), next
}

func (r *Registry) checkClear(caller Caller, t *Task) error {
	if !t.State.Settled() {
		return fmt.Errorf("%s's task is still %s; end it with: shepherd cancel %s", t.child.Name, t.State, t.ID)
	}
	if by := r.neededBy(t); by != nil {
		return fmt.Errorf("%s's task is needed by %s, which has not settled", t.child.Name, by.child.Name)
	}
	return r.permit(caller, clearing, target{task: t})
}

// neededBy returns an open task that depends on t, or nil. Open tasks are all in memory.
func (r *Registry) neededBy(t *Task) *Task {
	// A landing takes its commit's message from the tasks before it.
	if at := slices.IndexFunc(t.child.open, func(open *Task) bool { return open.Land != nil }); at >= 0 {
		return t.child.open[at]
	}
	r.relist()
	for _, entry := range r.lists[referrersOf(t.ID)] {
		if other := r.tasks[entry.ID]; !other.State.Settled() {
			return other
		}
	}
	return nil
}

// sweepOf adds the ended children that would have no task left.
func (r *Registry) sweepOf(chosen []*Task, taskless []*Child) (sweep Sweep) {
	going := map[string]bool{}
	for _, c := range taskless {
		if !going[c.ID] {
			going[c.ID], sweep.Children = true, append(sweep.Children, c.ID)
		}
	}
	for _, t := range chosen {
		if !going[t.ID] {
			going[t.ID], sweep.Tasks = true, append(sweep.Tasks, t.ID)
		}
	}
	for _, t := range chosen {
		if c := t.child; c.Ended() && !going[c.ID] && c.LatestTask == t.ID && r.allGo(c, going) {
			going[c.ID], sweep.Children = true, append(sweep.Children, c.ID)
		}
	}
	for _, id := range sweep.Children {
		for _, earlier := range r.EarlierRuns(r.Child(id)) {
			if !going[earlier] {
				going[earlier], sweep.Children = true, append(sweep.Children, earlier)
			}
		}
	}
	return sweep
}

func (r *Registry) allGo(c *Child, going map[string]bool) bool {
	for entry := range r.descending(tasksOf(c.ID)) {
		if !going[entry.ID] {
			return false
		}
	}
	return true
}

// Forget drops those of the records that can still go, and returns them.
func (r *Registry) Forget(now time.Time, sweep Sweep) (gone Sweep) {
	defer r.step(now)()
	for _, id := range sweep.Tasks {
		if t := r.Task(id); t != nil && t.State.Settled() && r.neededBy(t) == nil {
			r.forgetTask(t)
			gone.Tasks = append(gone.Tasks, id)
		}
	}
	for _, id := range sweep.Children {
		if c := r.Child(id); c != nil && c.Ended() && c.LatestTask == "" {
			r.forgetChild(c)
			gone.Children = append(gone.Children, id)
		}
	}
	return gone
}

// forgetTask keeps what the remaining tasks knew through this one: which task
// is whose retry, and that a dependency did not complete.
func (r *Registry) forgetTask(t *Task) {
	r.collect(t)
	if c := r.latest(t.child); c.Worktree != nil && !t.workIsDone() && r.lastWork(c) == t {
		c.ClearedFailure = t.verdict()
		r.touch(c.ID)
	}
	delete(r.tasks, t.ID)
	r.forget(t.ID)
	r.taskEvent("task.cleared", t)
	if c := t.child; c.LatestTask == t.ID {
		c.LatestTask = ""
		if earlier := first(r.descending(tasksOf(c.ID)), r.Task); earlier != nil {
			c.LatestTask = earlier.ID
		}
		r.touch(c.ID)
	}
	if t.State == Completed && t.Successor == "" {
		return
	}
	for _, other := range r.allTasks(referrersOf(t.ID)) {
		if other.Successor == t.ID {
			other.Successor = t.Successor
		}
		if at := slices.Index(other.After, t.ID); at >= 0 && t.Successor != "" {
			other.After[at] = t.Successor
		} else if at >= 0 {
			other.Lacks = t.child.Name
		}
		r.touch(other.ID)
	}
}

func (r *Registry) forgetChild(c *Child) {
	r.setConflicts(c, nil)
	for _, m := range slices.Clone(r.Unread(c.address())) {
		r.dispose(m, mailbox.Withdrawn, "")
	}
	// The line of successors says whose a shared worktree is.
	if earlier := first(r.ascending(referrersOf(c.ID), 0), r.Child); earlier != nil {
		if earlier.SuccessorCleared = !c.Replaced(); c.Successor != "" {
			earlier.Successor = c.Successor
		}
		r.touch(earlier.ID)
	}
	if next := r.Child(c.Successor); next != nil && next.Replaces == c.ID {
		next.Replaces = c.Replaces
		r.touch(next.ID)
	}
	delete(r.children, c.ID)
	delete(r.wholeInboxes, c.address())
	r.forget(c.ID)
	r.childEvent("child.cleared", c)
}
