package tasks

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// maxPriority leaves room above every task for those that the person puts first.
const maxPriority = 1_000_000_000

// Limit is how many run tasks may be at work in the herd, or 0 for any number.
func (h Herd) Limit() int {
	if h.HasOwnLimit {
		return h.OwnLimit
	}
	return h.MaxRunning
}

// Steering is a change to a herd's queue. Its zero value changes nothing.
type Steering struct {
	Paused *bool `json:"paused,omitempty"`
	// Limit beats MaxRunning, until DefaultLimit takes it away.
	Limit        *int `json:"limit,omitempty"`
	DefaultLimit bool `json:"defaultLimit,omitempty"`
	// First names the tasks that go ahead of all others, in this order.
	First []string `json:"first,omitempty"`
}

// Steer changes the queue of the caller's herd.
func (r *Registry) Steer(now time.Time, caller Caller, change Steering) error {
	defer r.step(now)()
	if err := r.permit(caller, steering, target{}); err != nil {
		return err
	}
	if change.Limit != nil && *change.Limit < 0 {
		return misuse("a limit cannot be negative")
	}
	if err := r.putFirst(caller.Herd, change.First); err != nil {
		return err
	}
	herd := r.Herd(caller.Herd)
	if change.Limit != nil {
		herd.OwnLimit, herd.HasOwnLimit = *change.Limit, true
	} else if change.DefaultLimit {
		herd.OwnLimit, herd.HasOwnLimit = 0, false
	}
	r.changeHerd(herd, "queue.limit")
	if change.Paused != nil {
		herd.Paused = *change.Paused
		r.changeHerd(herd, map[bool]string{true: "queue.paused", false: "queue.continued"}[herd.Paused])
	}
	return nil
}

func (r *Registry) changeHerd(herd Herd, event string) {
	if herd != r.Herd(herd.Name) {
		r.setHerd(herd)
		r.journal.events = append(r.journal.events, Event{At: r.now, Type: event, Herd: herd.Name})
	}
}

// putFirst also raises the queued tasks that these run after, or the order would not change.
// It passes over one that has just started, unless no other was named.
func (r *Registry) putFirst(herd string, refs []string) error {
	named, err := r.FindTasks(herd, refs)
	if err != nil || len(named) == 0 {
		return err
	}
	queued := filter(named, func(t *Task) bool { return t.State == Queued })
	if len(queued) == 0 {
		return fmt.Errorf("%s's task is %s, not queued; see what waits with: shepherd queue", named[0].child.Name, words(named[0].State))
	}
	highest := 0
	for _, t := range r.open {
		if t.Herd == herd {
			highest = max(highest, t.Priority)
		}
	}
	for i, t := range queued {
		priority := highest + len(queued) - i
		for todo := []*Task{t}; len(todo) > 0; todo = todo[1:] {
			if t := todo[0]; t != nil && t.State == Queued && t.Priority < priority {
				t.Priority = priority
				r.touch(t.ID)
				for _, id := range t.After {
					todo = append(todo, r.tasks[id])
				}
			}
		}
	}
	return nil
}

func byPriority(a, b *Task) int { return cmp.Compare(b.Priority, a.Priority) }

// Queue returns a herd's queued tasks, in the order in which they get a free place.
func (r *Registry) Queue(herd string) []*Task {
	queued := filter(r.open, func(t *Task) bool { return t.State == Queued && t.Herd == herd })
	slices.SortStableFunc(queued, byPriority)
	return queued
}

// orderLine sorts a lasting child's tasks: the one in hand, then by priority. Only a task that
// waits for nothing else moves up, as it could otherwise get ahead of one that it needs.
func (r *Registry) orderLine(c *Child) {
	for i, t := range c.open {
		for ; i > 0 && r.overtakes(t, c.open[i-1]); i-- {
			if c.open[i], c.open[i-1] = c.open[i-1], t; !t.Overtook {
				t.Overtook = true
				r.touch(t.ID)
			}
		}
	}
}

func (r *Registry) overtakes(t, ahead *Task) bool {
	switch {
	case ahead.State != Queued:
		return false
	case t.State != Queued:
		return true // as it did before the registry was loaded again
	case t.Priority <= ahead.Priority, !t.child.Admitted, t.onlyLands(), ahead.onlyLands():
		return false
	}
	_, unsettled := r.dependencies(t)
	return unsettled == nil && !r.mustWait(t)
}

// paused reports whether a pause keeps a task from starting. A landing is the end of earlier work, and goes on.
func (r *Registry) paused(t *Task) bool {
	return t.State == Queued && !t.Urgent && !t.onlyLands() && r.Herd(t.Herd).Paused
}

// HeldByPause reports whether one of a herd's tasks, or one that they wait for, cannot start until its queue continues.
func (r *Registry) HeldByPause(herd string, ids []string) bool {
	if !r.Herd(herd).Paused {
		return false
	}
	seen := map[*Task]bool{}
	for todo := slices.Clone(ids); len(todo) > 0; todo = todo[1:] {
		t := r.tasks[todo[0]]
		if t == nil || seen[t] || t.State.Settled() {
			continue
		}
		if seen[t] = true; r.paused(t) {
			return true
		}
		todo = append(todo, t.After...)
		for subtask := range r.ascending(subtasksOf(t.Child), 0) {
			todo = append(todo, subtask.ID)
		}
		for _, w := range r.waits[t.Child] {
			todo = append(todo, w.Tasks...)
		}
	}
	return false
}
