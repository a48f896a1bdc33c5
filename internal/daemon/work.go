package daemon

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"shepherd/internal/host"
	"shepherd/internal/wire"
	"shepherd/pane"
	"shepherd/tasks"
)

// finishPatience is how long done waits for its task to settle.
const finishPatience = 10 * time.Second

// workDesk answers the requests that give and end tasks.
type workDesk struct {
	*ledger
	view         views
	herds        herdSettings
	host         host.Host
	supervisor   *supervisor
	environments *environments
}

func (w workDesk) routes() []route {
	return []route{
		on(wire.Delegate, w.delegate),
		on(wire.Done, w.done),
		on(wire.Report, w.report),
		on(wire.Cancel, w.cancel),
		on(wire.CancelIn, w.cancelIn),
		on(wire.Choose, w.choose),
		on(wire.Close, w.close),
		on(wire.Collect, w.collect),
		on(wire.Leave, w.ownerLeaves),
		on(wire.Permit, w.permit),
	}
}

func (w workDesk) delegate(c *call, q wire.DelegateRequest) (wire.Task, error) {
	if q.Task.CheckCommand != "" || q.Task.CheckIfEdited != "" || q.Task.Land != nil {
		id, name, plan, err := w.planOf(c, q.Child)
		if err = cmp.Or(err, aim(q.Task.Land, name, plan)); err != nil {
			return wire.Task{}, err
		}
		done, err := w.environments.offer(id, plan, q.Env, false)
		defer done()
		if err != nil {
			return wire.Task{}, err
		}
	}
	return addWork(w.herds, c, q.Limits, func(now time.Time) (wire.Task, error) {
		t, err := w.registry.Delegate(now, c.caller, q.Child, q.Task)
		if err != nil {
			return wire.Task{}, err
		}
		view := w.view.task(t)
		if child := w.registry.Child(t.Child); w.view.courier.pulling[child.ID] == 0 && !child.Described {
			view.Advice = child.Advice()
		}
		return view, nil
	})
}

func (w workDesk) done(c *call, q tasks.Completion) (wire.Task, error) {
	q.At = c.sentAt
	return w.finishTask(c, w.view, func(now time.Time) (*tasks.Task, error) { return w.registry.Done(now, c.caller, q) })
}

// finishTask answers once the task's work has been looked at, so that what its child does next is not counted. It waits for no check.
func (l *ledger) finishTask(c *call, v views, finish func(now time.Time) (*tasks.Task, error)) (wire.Task, error) {
	withoutResult := func(t *tasks.Task) wire.Task {
		view := v.task(t)
		view.Result = ""
		return view
	}
	view, err := commit(l, c, func(now time.Time) (wire.Task, error) {
		t, err := finish(now)
		if err != nil {
			return wire.Task{}, err
		}
		return withoutResult(t), nil
	})
	if view.Phase != "" {
		ctx, cancel := context.WithTimeout(c.ctx, finishPatience)
		defer cancel()
		_ = l.await(ctx, recordTopic(view.ID), func() (bool, error) {
			t := l.registry.Task(view.ID)
			if t == nil {
				return true, nil
			}
			view = withoutResult(t)
			return view.Phase != tasks.Finishing && (t.Step == nil || t.Step.Stop == nil), nil
		})
	}
	return view, err
}

// report goes through the holder, which alone orders a child's reports.
func (w workDesk) report(c *call, q wire.ReportRequest) (wire.None, error) {
	switch {
	case q.State != tasks.Working && q.State != tasks.Idle && q.State != tasks.NeedsInput:
		return wire.None{}, wire.Misuse("a child reports working, idle or needs_input, not %q", q.State)
	case !c.child:
		return wire.None{}, wire.Misuse("report works only inside a child")
	}
	report, err := w.host.Child(c.caller.Party).Tell(pane.State(q.State), q.Text)
	if err != nil {
		return wire.None{}, err
	}
	return wire.None{}, w.apply(func(now time.Time) {
		if child := w.registry.Child(c.caller.Party); child != nil && child.Started {
			w.registry.Observe(now, child.ID, child.PID, reportOf(report))
		}
	})
}

func (w workDesk) cancel(c *call, q wire.Refs) ([]wire.Task, error) {
	ended, err := commit(w.ledger, c, func(now time.Time) (ended made, err error) {
		err = w.cancelInto(&ended, now, c.caller, q.Refs)
		return ended, err
	})
	if err != nil {
		return nil, err
	}
	return w.awaitCancelled(c, ended)
}

func (w workDesk) cancelInto(ended *made, now time.Time, caller tasks.Caller, refs []string) error {
	cancelled, err := w.registry.Cancel(now, caller, refs)
	for _, t := range cancelled {
		ended.Tasks, ended.Children = append(ended.Tasks, t.ID), append(ended.Children, t.Child)
	}
	return err
}

func (w workDesk) awaitCancelled(c *call, ended made) ([]wire.Task, error) {
	defer w.environments.dropUnused()
	if err := w.supervisor.awaitClosed(c, ended.Children, true); err != nil {
		return nil, err
	}
	return w.view.tasksByID(w.ledger, ended.Tasks)
}

func (w workDesk) close(c *call, q wire.Selection) ([]wire.Child, error) {
	ids, err := commit(w.ledger, c, func(now time.Time) ([]string, error) {
		var children []*tasks.Child
		for _, ref := range q.Refs {
			child, err := w.registry.FindChild(c.caller.Herd, ref)
			if err != nil {
				return nil, err
			}
			children = append(children, child)
		}
		if q.All {
			children = append(children, w.registry.Below(c.caller)...)
		}
		return idsOf(children), w.registry.Close(now, c.caller, children)
	})
	if err != nil {
		return nil, err
	}
	defer w.environments.dropUnused()
	if err := cmp.Or(w.endLeftovers(c.ctx, ids), w.supervisor.awaitClosed(c, ids, true)); err != nil {
		return nil, err
	}
	return readEach(w.ledger, ids, func(id string) (view wire.Child, found bool, _ error) {
		if child := w.registry.Child(id); child != nil {
			return w.view.child(child, time.Now()), true, nil
		}
		return view, false, nil
	})
}

// endLeftovers ends what children that had ended already have left running.
func (w workDesk) endLeftovers(ctx context.Context, children []string) error {
	// A service that is closed between two runs has no next one to end them.
	unswept, _ := readEach(w.ledger, children, func(id string) ([]string, bool, error) {
		return w.registry.UnsweptRuns(w.registry.Child(id)), true, nil
	})
	children = slices.Concat(children, slices.Concat(unswept...))
	// Only a connection tells what one on another machine has left.
	far, _ := readEach(w.ledger, children, func(id string) (string, bool, error) {
		c := w.registry.Child(id)
		return id, c != nil && c.Host != "" && c.Ended() && c.Job.ID == "", nil
	})
	errs := make([]error, len(children))
	var ending sync.WaitGroup
	for i, id := range children {
		if place := w.host.Child(id); slices.Contains(far, id) || len(place.Leftovers()) > 0 {
			ending.Go(func() {
				plan, err := w.store.Plan(id)
				ctx, cancel := context.WithTimeout(ctx, plan.CloseGrace+endLimit)
				defer cancel()
				errs[i] = cmp.Or(err, place.EndLeftovers(ctx, plan.CloseGrace))
			})
		}
	}
	ending.Wait()
	return errors.Join(errs...)
}

func (w workDesk) collect(c *call, q wire.Refs) (wire.None, error) {
	for page := range slices.Chunk(q.Refs, tasks.PageSize) {
		if err := w.apply(func(now time.Time) { w.registry.Collect(now, c.caller, page) }); err != nil {
			return wire.None{}, err
		}
	}
	return wire.None{}, nil
}

func (w workDesk) ownerLeaves(c *call, _ wire.None) (_ wire.None, err error) {
	for more := !c.child; more && err == nil; {
		err = w.apply(func(now time.Time) {
			if more = w.registry.PassOn(c.caller); !more {
				w.registry.Leave(now, c.caller)
			}
		})
	}
	return wire.None{}, err
}

func (w workDesk) permit(c *call, q wire.PermitRequest) (wire.None, error) {
	return read(w.ledger, func() (wire.None, error) {
		return wire.None{}, w.registry.Permit(c.caller, q.Act, w.registry.Child(q.Child))
	})
}
