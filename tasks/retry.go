package tasks

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"shepherd/mailbox"
)

// Rerun is what a retry or a resume made.
type Rerun struct {
	// Children are the new children, each of which is some ended child's Successor.
	Children []Succession
	Tasks    []*Task
}

// Succession pairs an ended child with the one that takes its place.
type Succession struct{ Old, New *Child }

// Retry runs settled tasks again as new tasks, with the dependants that they blocked.
func (r *Registry) Retry(now time.Time, caller Caller, refs []string) (Rerun, error) {
	defer r.step(now)()
	found, err := r.FindTasks(caller.Herd, refs)
	if err != nil {
		return Rerun{}, err
	}
	again := r.withBlocked(found)
	names := map[string]bool{}
	for _, t := range again {
		if err := r.checkRetry(t, again, slices.Contains(found, t)); err != nil {
			return Rerun{}, err
		}
		if t.child.OneShot && names[t.child.Name] {
			return Rerun{}, fmt.Errorf("two of these tasks ran under the name %s; retry them one at a time", t.child.Name)
		}
		names[t.child.Name] = true
	}
	var rerun Rerun
	r.retry(caller, again, &rerun)
	return rerun, nil
}

// withBlocked adds to roots every task that one of them blocked, however indirectly.
func (r *Registry) withBlocked(roots []*Task) []*Task {
	chosen := map[*Task]bool{}
	for todo := slices.Clone(roots); len(todo) > 0; todo = todo[1:] {
		blocker := todo[0]
		if chosen[blocker] {
			continue
		}
		chosen[blocker] = true
		for t := range r.referrers[blocker.ID] {
			if blocker.State != Completed && t.BlockedBy != "" && t.Successor == "" && t.Lacks == "" {
				todo = append(todo, t)
			}
		}
	}
	return slices.SortedFunc(maps.Keys(chosen), taskOrder)
}

func (r *Registry) checkRetry(t *Task, again []*Task, named bool) error {
	c := r.latest(t.child)
	switch {
	case !t.State.Settled():
		return fmt.Errorf("%s's task is still %s; cancel it first", c.Name, t.State)
	case t.Lacks != "":
		return fmt.Errorf("%s was to run after %s, which did not complete and was cleared; start both afresh", c.Name, t.Lacks)
	case !c.OneShot:
		if err := checkReachable(c); err != nil {
			return err
		}
	case !c.Ended():
		return fmt.Errorf("%s is still running; wait for it to end, or run: shepherd close %s", c.Name, c.Name)
	default:
		if err := r.checkNameFree(c.Herd, c.Name); err != nil {
			return err
		}
	}
	for _, dependency := range r.latestDependencies(t) {
		if named && dependency.State.Settled() && dependency.State != Completed && !slices.Contains(again, dependency) {
			return fmt.Errorf("%s would be blocked again, as %s %s; run: shepherd retry %s", c.Name, dependency.child.Name, dependency.verdict(), dependency.ID)
		}
	}
	return nil
}

// retry takes the tasks oldest first, so that each finds the retries of its dependencies.
func (r *Registry) retry(caller Caller, again []*Task, rerun *Rerun) {
	for _, old := range again {
		c := r.latest(old.child)
		if c.OneShot && c.Ended() && r.checkNameFree(c.Herd, c.Name) == nil {
			c = r.succeed(caller, c, rerun)
		} else if c.OneShot || checkReachable(c) != nil {
			continue
		}
		spec := old.TaskSpec
		spec.After, spec.Urgent = nil, false
		for _, dependency := range r.latestDependencies(old) {
			spec.After = append(spec.After, dependency.ID)
		}
		t := r.addTask(caller.Party, c, spec)
		r.reindex(old, func() { old.Successor = t.ID })
		r.collect(old)
		rerun.Tasks = append(rerun.Tasks, t)
	}
}

func (r *Registry) latest(c *Child) *Child {
	for r.children[c.Successor] != nil {
		c = r.children[c.Successor]
	}
	return c
}

func (r *Registry) latestDependencies(t *Task) (latest []*Task) {
	for _, id := range t.After {
		dependency := r.tasks[id]
		for dependency != nil && r.tasks[dependency.Successor] != nil {
			dependency = r.tasks[dependency.Successor]
		}
		if dependency != nil {
			latest = append(latest, dependency)
		}
	}
	return latest
}

// succeed makes a new child in an ended one's place, with its name, worktree and unread mail.
func (r *Registry) succeed(caller Caller, old *Child, rerun *Rerun) *Child {
	c := r.addChild(caller, ChildSpec{Name: old.Name, Profile: old.Profile})
	c.OneShot, c.Admitted, c.Worktree = old.OneShot, !old.OneShot, old.Worktree
	old.Successor = c.ID
	r.touch(old.ID)
	for _, m := range slices.Clone(r.inboxes[Caller{Herd: old.Herd, Party: old.ID}]) {
		if m.Kind != mailbox.Task {
			r.redirect(m, c.ID)
		}
	}
	rerun.Children = append(rerun.Children, Succession{Old: old, New: c})
	return c
}
