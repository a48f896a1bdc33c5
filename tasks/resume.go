package tasks

import (
	"fmt"
	"time"
)

// Resume brings back an ended child, with a new task if there is text.
func (r *Registry) Resume(now time.Time, caller Caller, ref string, spec TaskSpec) (Rerun, error) {
	defer r.step(now)()
	old, err := r.FindChild(caller.Herd, ref)
	if err != nil {
		return Rerun{}, err
	}
	if old = r.latest(old); !old.Ended() {
		return Rerun{}, fmt.Errorf("%s has not ended; go to it with: shepherd open %s", old.Name, old.Name)
	}
	if err := r.checkNameFree(old.Herd, old.Name); err != nil {
		return Rerun{}, err
	}
	var rerun Rerun
	if spec.Text == "" && old.OneShot && old.Harness == "" && len(old.tasks) > 0 {
		r.retry(caller, r.withBlocked(old.tasks), &rerun)
		return rerun, nil
	}
	if spec.Text != "" {
		if old.OneShot && !old.isAgent() {
			return Rerun{}, misuse("%s ran a command, which takes no text; start it again with: shepherd resume %s", old.Name, old.Name)
		}
		if err := r.checkTask(caller, &spec); err != nil {
			return Rerun{}, err
		}
	}
	c := r.succeed(caller, old, &rerun)
	if spec.Text == "" {
		c.OneShot, c.Admitted = false, true
		return rerun, nil
	}
	spec.AtLaunch = c.OneShot && c.Harness != ""
	rerun.Tasks = append(rerun.Tasks, r.addTask(caller.Party, c, spec))
	return rerun, nil
}

// ResumeLost brings back those of a herd's lost children that are able, each
// under its old parent if that lives again, and retries the tasks that were lost with them.
func (r *Registry) ResumeLost(now time.Time, caller Caller, able func(*Child) bool) Rerun {
	defer r.step(now)()
	var rerun Rerun
	var lostTasks []*Task
	for _, c := range r.Children(caller.Herd) {
		if c.State != Lost || c.Closing || c.Successor != "" || r.LookUpChild(c.Herd, c.Name) != c || !able(c) {
			continue
		}
		lostTasks = append(lostTasks, filter(c.tasks, func(t *Task) bool { return t.Lost && t.Successor == "" })...)
		if !c.OneShot {
			r.succeed(caller, c, &rerun)
		}
	}
	again := filter(r.withBlocked(lostTasks), func(t *Task) bool { return t.Lost || !t.child.Ended() || able(t.child) })
	r.retry(caller, again, &rerun)
	for _, pair := range rerun.Children {
		if parent := r.livingAs(pair.Old.Maker); parent != nil {
			pair.New.Parent, pair.New.Maker, pair.New.Depth = parent.ID, parent.ID, pair.Old.Depth
		}
	}
	for _, old := range again {
		if t, parent := r.tasks[old.Successor], r.livingAs(old.Maker); t != nil && parent != nil {
			r.reindex(t, func() { t.Parent, t.Maker = parent.ID, parent.ID })
		}
	}
	return rerun
}

// livingAs returns the live child that a party is or has become, or nil.
func (r *Registry) livingAs(party string) *Child {
	if c := r.children[party]; c != nil && !r.latest(c).Ended() {
		return r.latest(c)
	}
	return nil
}
