package daemon

import (
	"fmt"
	"slices"
	"time"

	"shepherd/internal/wire"
	"shepherd/pane"
	"shepherd/tasks"
)

func (d *daemon) delegate(c *call, q wire.DelegateRequest) (wire.Task, error) {
	return addWork(d, c, q.Limits, func(now time.Time) (wire.Task, error) {
		t, err := d.registry.Delegate(now, c.caller, q.Child, q.Task)
		if err != nil {
			return wire.Task{}, err
		}
		return d.taskView(t), nil
	})
}

func (d *daemon) done(c *call, q tasks.Completion) (wire.Task, error) {
	return commit(d, c, func(now time.Time) (wire.Task, error) {
		t, err := d.registry.Done(now, c.caller, q)
		if err != nil {
			return wire.Task{}, err
		}
		view := d.taskView(t)
		view.Result = ""
		return view, nil
	})
}

// report goes through the holder, which alone orders a child's reports.
func (d *daemon) report(c *call, q wire.ReportRequest) (wire.None, error) {
	switch {
	case q.State != tasks.Working && q.State != tasks.Idle && q.State != tasks.NeedsInput:
		return wire.None{}, wire.Misuse("a child reports working, idle or needs_input, not %q", q.State)
	case !c.child:
		return wire.None{}, wire.Misuse("report works only inside a child")
	}
	report, err := pane.Tell(d.home.Child(c.caller.Party), pane.State(q.State), q.Text)
	if err != nil {
		return wire.None{}, err
	}
	return wire.None{}, d.apply(func(now time.Time) error {
		if child := d.registry.Child(c.caller.Party); child != nil && child.PID != 0 {
			d.registry.Observe(now, child.ID, child.PID, reportOf(report))
		}
		return nil
	})
}

func (d *daemon) cancel(c *call, q wire.Refs) ([]wire.Task, error) {
	ended, err := commit(d, c, func(now time.Time) (ended made, err error) {
		cancelled, err := d.registry.Cancel(now, c.caller, q.Refs)
		for _, t := range cancelled {
			ended.Tasks, ended.Children = append(ended.Tasks, t.ID), append(ended.Children, t.Child)
		}
		return ended, err
	})
	if err == nil {
		err = d.awaitClosed(c, ended.Children)
	}
	return look(d, func() ([]wire.Task, error) { return d.taskViews(ended.Tasks), err })
}

func (d *daemon) close(c *call, q wire.Selection) ([]wire.Child, error) {
	ids, err := commit(d, c, func(now time.Time) (ids []string, err error) {
		var children []*tasks.Child
		for _, ref := range q.Refs {
			child, err := d.registry.FindChild(c.caller.Herd, ref)
			if err != nil {
				return nil, err
			}
			children = append(children, child)
		}
		if q.All {
			children = append(children, d.registry.Below(c.caller)...)
		}
		for _, child := range children {
			ids = append(ids, child.ID)
		}
		return ids, d.registry.Close(now, c.caller, children)
	})
	if err == nil {
		err = d.awaitClosed(c, ids)
	}
	return look(d, func() ([]wire.Child, error) { return d.childViews(ids), err })
}

func (d *daemon) awaitClosed(c *call, ids []string) error {
	return d.await(c.ctx, herdTopic(c.caller.Herd), func() (bool, error) {
		return !slices.ContainsFunc(ids, func(id string) bool {
			child := d.registry.Child(id)
			return child != nil && child.Closing && id != c.caller.Party && (!child.Ended() || child.Worktree != nil && !child.Tidied)
		}), nil
	})
}

func (d *daemon) collect(c *call, q wire.Refs) (wire.None, error) {
	return wire.None{}, d.apply(func(now time.Time) error {
		d.registry.Collect(now, c.caller, q.Refs)
		return nil
	})
}

func (d *daemon) ownerLeaves(c *call, _ wire.None) (wire.None, error) {
	return wire.None{}, d.apply(func(now time.Time) error {
		d.registry.Leave(now, c.caller)
		return nil
	})
}

func (d *daemon) bind(c *call, q wire.Refs) (wire.Refs, error) {
	return look(d, func() (bound wire.Refs, err error) {
		var found []*tasks.Task
		if len(q.Refs) == 0 {
			found = d.registry.Owned(c.caller, false)
		} else {
			found, err = d.registry.FindTasks(c.caller.Herd, q.Refs)
		}
		for _, t := range found {
			bound.Refs = append(bound.Refs, t.ID)
		}
		return bound, err
	})
}

func (d *daemon) wait(c *call, q wire.WaitRequest) (waited wire.Waited, err error) {
	var open []*tasks.Task
	var settled []string
	err = d.block(c, &tasks.Wait{Tasks: q.Tasks, Any: q.Any, Patient: q.Patient}, herdTopic(c.caller.Herd), func() (bool, error) {
		open, settled = open[:0], settled[:0]
		for _, id := range q.Tasks {
			switch t := d.registry.Task(id); {
			case t == nil || t.Herd != c.caller.Herd:
				return false, fmt.Errorf("task %s was cleared", id)
			case t.State.Settled() && !t.Uninspected():
				settled = append(settled, id)
			default:
				open = append(open, t)
			}
		}
		if len(open) == 0 || q.Any && len(settled) > 0 {
			waited.Tasks = d.taskViews(settled)
			return true, nil
		}
		if !q.Patient {
			waited.Needed = d.registry.Needed(c.caller, open)
		}
		return waited.Needed != "", nil
	})
	if wire.StatusOf(err) == wire.StatusTimeout {
		return look(d, func() (wire.Waited, error) {
			first := fmt.Sprintf("%s's task is still %s", d.registry.NameOf(open[0].Child), open[0].State)
			if len(open) > 1 {
				first += fmt.Sprintf(", and %d more have not settled", len(open)-1)
			}
			return waited, wire.Fail(wire.StatusTimeout, "timed out: %s", first)
		})
	}
	return waited, err
}

func (d *daemon) awaitState(c *call, q wire.StateRequest) (view wire.Child, err error) {
	err = d.block(c, &tasks.Wait{}, recordTopic(q.Child), func() (bool, error) {
		child, err := d.registry.FindChild(c.caller.Herd, q.Child)
		if err != nil {
			return false, err
		}
		view = d.childView(child, time.Now())
		return child.Ended() || slices.ContainsFunc(q.States, view.IsIn), nil
	})
	if wire.StatusOf(err) == wire.StatusTimeout {
		err = wire.Fail(wire.StatusTimeout, "timed out: %s is still %s", view.Name, view.State)
	}
	return view, err
}
