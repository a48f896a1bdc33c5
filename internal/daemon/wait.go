package daemon

import (
	"fmt"
	"slices"
	"time"

	"shepherd/internal/wire"
	"shepherd/tasks"
)

// waitDesk answers the requests that wait for tasks and children.
type waitDesk struct {
	*ledger
	view       views
	supervisor *supervisor
	surveyor   *surveyor
}

func (w waitDesk) routes() []route {
	return []route{
		on(wire.Bind, w.bind),
		on(wire.Wait, w.wait),
		on(wire.Result, w.result),
		on(wire.AwaitState, w.awaitState),
	}
}

func (w waitDesk) bind(c *call, q wire.Refs) (bound wire.Refs, err error) {
	if len(q.Refs) == 0 {
		bound.Refs, err = readPages(w.ledger, c, func(at wire.Cursor) wire.Page[string] {
			return taskPage(w.registry.OwnedAfter(c.caller, at.Serial), func(t *tasks.Task) (string, bool) { return t.ID, true })
		})
		return bound, err
	}
	seen := map[string]bool{}
	bound.Refs, err = readEach(w.ledger, q.Refs, func(ref string) (string, bool, error) {
		t, err := w.registry.FindTask(c.caller.Herd, ref)
		if err != nil || seen[t.ID] {
			return "", false, err
		}
		seen[t.ID] = true
		return t.ID, true, nil
	})
	return bound, err
}

// final reports whether a task's outcome may be shown. The last output of a child that will not end is not waited for.
func (w waitDesk) final(t *tasks.Task) bool {
	return t.Final() || t.State.Settled() && w.supervisor.stuck(t.Child) != nil
}

// wait looks at a task that has settled only once, so each change costs what is still open.
func (w waitDesk) wait(c *call, q wire.WaitRequest) (waited wire.Waited, err error) {
	w.judgePasses(c, q.Tasks[:min(len(q.Tasks), maxJudged)]...)
	outcomes, enough := map[string]wire.Task{}, false
	stillOpen := func(id string) (string, bool, error) {
		t := w.registry.Task(id)
		if t == nil || t.Herd != c.caller.Herd {
			return "", false, fmt.Errorf("task %s was cleared", id)
		} else if w.final(t) {
			outcomes[id], enough = w.view.task(t), enough || q.Any || q.FailFast && t.State != tasks.Completed
		}
		return id, !w.final(t), nil
	}
	ids, err := readEach(w.ledger, q.Tasks, stillOpen)
	if err != nil {
		return waited, err
	}
	var first string
	err = w.block(c, &tasks.Wait{Tasks: slices.Clone(ids), Any: q.Any || q.FailFast, Patient: q.Patient}, herdTopic(c.caller.Herd), func() (bool, error) {
		var open []*tasks.Task
		left := ids[:0]
		for _, id := range ids {
			if _, isOpen, err := stillOpen(id); err != nil {
				return false, err
			} else if isOpen {
				left, open = append(left, id), append(open, w.registry.Task(id))
			}
		}
		if ids = left; len(open) == 0 || enough {
			return true, nil
		}
		first = fmt.Sprintf("%s's task is still %s", w.registry.NameOf(open[0].Child), open[0].State)
		if !q.Patient {
			waited.Needed = w.registry.Needed(c.caller, open)
		}
		return waited.Needed != "", nil
	})
	if wire.StatusOf(err) == wire.StatusTimeout {
		if len(ids) > 1 {
			first += fmt.Sprintf(", and %d more have not settled", len(ids)-1)
		}
		w.withLock(func() {
			if w.registry.HeldByPause(c.caller.Herd, ids) {
				first += "; the queue is paused"
			}
		})
		return waited, wire.Fail(wire.StatusTimeout, "timed out: %s", first)
	}
	for _, id := range q.Tasks {
		if outcome, settled := outcomes[id]; settled && waited.Needed == "" {
			waited.Tasks = append(waited.Tasks, outcome)
		}
	}
	return waited, err
}

func (w waitDesk) judgePasses(c *call, refs ...string) {
	w.surveyor.judgePasses(c.ctx, func() (shown []*tasks.Child) {
		for _, ref := range refs {
			if t := w.registry.LookUpTask(c.caller.Herd, ref); t != nil {
				ref = t.Child
			}
			shown = append(shown, w.registry.LookUpChild(c.caller.Herd, ref))
		}
		return shown
	})
}

// result waits only for a task that is over and is being finished.
func (w waitDesk) result(c *call, q wire.Ref) (view wire.Task, err error) {
	w.judgePasses(c, q.Ref)
	err = w.await(c.ctx, herdTopic(c.caller.Herd), func() (bool, error) {
		t, err := w.registry.FindTask(c.caller.Herd, q.Ref)
		if err != nil {
			return false, err
		}
		q.Ref, view = t.ID, w.view.task(t)
		return w.final(t) || !t.State.Settled() && t.Phase() != tasks.Finishing, nil
	})
	return view, err
}

func (w waitDesk) awaitState(c *call, q wire.StateRequest) (view wire.Child, err error) {
	err = w.block(c, &tasks.Wait{}, recordTopic(q.Child), func() (bool, error) {
		child, err := w.registry.FindChild(c.caller.Herd, q.Child)
		if err != nil {
			return false, err
		}
		view = w.view.child(child, time.Now())
		// Its task settles a moment after, and a script would take it to have.
		return child.Ended() && (child.OpenTask() == nil || child.OpenTask().Phase() != tasks.Finishing) || !child.Ended() && slices.ContainsFunc(q.States, view.IsIn), nil
	})
	if wire.StatusOf(err) == wire.StatusTimeout {
		err = wire.Fail(wire.StatusTimeout, "timed out: %s is still %s", view.Name, view.State)
	}
	return view, err
}
