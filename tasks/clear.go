package tasks

import (
	"fmt"
	"maps"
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
	chosen, children, err := r.named(caller, refs)
	if err != nil {
		return Sweep{}, err
	}
	if len(refs) == 0 {
		if chosen = r.Owned(caller, true); all {
			chosen = r.Tasks(caller.Herd, true)
		}
		children = filter(r.Children(caller.Herd), func(c *Child) bool {
			// A lost child is kept for a resume.
			return len(c.tasks) == 0 && (all && r.governs(caller, c.ID) || r.heir(c.Parent) == caller.Party && (c.State == Exited || c.Successor != ""))
		})
	}
	needed := r.needed()
	going := map[*Child]int{}
	var sweep Sweep
	for _, t := range chosen {
		if by := needed[t.ID]; by != nil && len(refs) > 0 {
			return Sweep{}, fmt.Errorf("%s's task is needed by %s, which has not settled", t.child.Name, by.child.Name)
		}
		if t.State.Settled() && needed[t.ID] == nil && r.governs(caller, t.Parent) {
			sweep.Tasks = append(sweep.Tasks, t.ID)
			if going[t.child]++; going[t.child] == len(t.child.tasks) {
				children = append(children, t.child)
			}
		}
	}
	for _, c := range children {
		if c.Ended() {
			sweep.Children = append(sweep.Children, c.ID)
		}
	}
	return sweep, nil
}

// named resolves refs to settled tasks, and to ended children that have none.
func (r *Registry) named(caller Caller, refs []string) (settled []*Task, taskless []*Child, err error) {
	var taskRefs []string
	for _, ref := range refs {
		switch c := r.LookUpChild(caller.Herd, ref); {
		case c == nil || len(c.tasks) > 0:
			taskRefs = append(taskRefs, ref)
		case !c.Ended():
			return nil, nil, fmt.Errorf("%s is still running; end it with: shepherd close %s", c.Name, c.Name)
		case !r.governs(caller, c.ID):
			return nil, nil, fmt.Errorf("cannot clear %s: a child may clear only what is below it", c.Name)
		default:
			taskless = append(taskless, c)
		}
	}
	if settled, err = r.FindTasks(caller.Herd, taskRefs); err != nil {
		return nil, nil, err
	}
	for _, t := range settled {
		if !t.State.Settled() {
			return nil, nil, fmt.Errorf("%s's task is still %s; end it with: shepherd cancel %s", t.child.Name, t.State, t.ID)
		}
		if !r.governs(caller, t.Parent) {
			return nil, nil, fmt.Errorf("cannot clear %s's task: a child may clear only what is below it", t.child.Name)
		}
	}
	return settled, taskless, nil
}

// needed maps each dependency of an open task to that task.
func (r *Registry) needed() map[string]*Task {
	needed := map[string]*Task{}
	for _, t := range r.open {
		for _, id := range t.After {
			needed[id] = t
		}
	}
	return needed
}

// Forget drops those of the records that can still go, and returns them.
func (r *Registry) Forget(now time.Time, sweep Sweep) (gone Sweep) {
	defer r.step(now)()
	needed := r.needed()
	thinned, cleared := map[*Child]bool{}, map[string]*Task{}
	for _, id := range sweep.Tasks {
		if t := r.tasks[id]; t != nil && t.State.Settled() && needed[id] == nil {
			r.collect(t)
			r.tally(t, -1)
			delete(r.tasks, id)
			r.taskEvent("task.cleared", t)
			thinned[t.child], gone.Tasks = true, append(gone.Tasks, id)
			if t.State != Completed || t.Successor != "" {
				cleared[id] = t
			}
		}
	}
	r.bridge(cleared)
	for c := range thinned {
		c.tasks = slices.DeleteFunc(c.tasks, func(t *Task) bool { return r.tasks[t.ID] == nil })
	}
	forgotten, herds := map[*Child]bool{}, map[string]bool{}
	for _, id := range sweep.Children {
		if c := r.children[id]; c != nil && c.Ended() && len(c.tasks) == 0 {
			r.forgetChild(c)
			forgotten[c], herds[c.Herd], gone.Children = true, true, append(gone.Children, id)
		}
	}
	for herd := range herds {
		r.members[herd] = slices.DeleteFunc(r.members[herd], func(c *Child) bool { return forgotten[c] })
	}
	return gone
}

// bridge keeps what the remaining tasks knew through the cleared ones: which
// task is whose retry, and that a dependency did not complete.
func (r *Registry) bridge(cleared map[string]*Task) {
	// onward follows retries to a task that remains, or else to the last that was cleared.
	onward := func(id string) string {
		for cleared[id] != nil && cleared[id].Successor != "" {
			id = cleared[id].Successor
		}
		return id
	}
	affected := map[*Task]bool{}
	for id := range cleared {
		maps.Copy(affected, r.referrers[id])
	}
	for t := range affected {
		r.reindex(t, func() {
			t.Successor = onward(t.Successor)
			for i, id := range t.After {
				t.After[i] = onward(id)
				if last := cleared[t.After[i]]; last != nil {
					t.Lacks = last.child.Name
				}
			}
		})
	}
}

func (r *Registry) forgetChild(c *Child) {
	for _, m := range slices.Clone(r.inboxes[Caller{Herd: c.Herd, Party: c.ID}]) {
		r.dispose(m, mailbox.Withdrawn, "")
	}
	name := herdName{c.Herd, c.Name}
	// The line of successors says whose a shared worktree is.
	for _, earlier := range r.bearers[name] {
		if earlier.Successor == c.ID && c.Successor != "" {
			earlier.Successor = c.Successor
			r.touch(earlier.ID)
		}
	}
	if r.bearers[name] = without(r.bearers[name], c); len(r.bearers[name]) == 0 {
		delete(r.bearers, name)
	}
	delete(r.children, c.ID)
	r.childEvent("child.cleared", c)
}
