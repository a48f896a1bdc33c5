package daemon

import (
	"cmp"
	"encoding/json"
	"hash/fnv"
	"slices"
	"time"

	"shepherd/internal/ui/present"
	"shepherd/internal/wire"
	"shepherd/statusline"
	"shepherd/tasks"
)

func (d *daemon) herdsIn(c *call, scope wire.Scope) []string {
	if scope.AllHerds && !c.sandboxed {
		return d.registry.Herds()
	}
	return []string{c.caller.Herd}
}

func (d *daemon) status(c *call, q wire.Ref) (wire.Child, error) {
	return look(d, func() (wire.Child, error) {
		child, err := d.registry.FindChild(c.caller.Herd, q.Ref)
		if err != nil {
			return wire.Child{}, err
		}
		return d.childView(child, time.Now()), nil
	})
}

func (d *daemon) list(c *call, q wire.ListRequest) (wire.Snapshot, error) {
	return look(d, func() (wire.Snapshot, error) {
		if q.Recent {
			return d.snapshot(d.herdsIn(c, q.Scope), d.registry.Recent), nil
		}
		return d.snapshot(d.herdsIn(c, q.Scope), d.registry.Children), nil
	})
}

// rows draws the list here because a fresh process takes longer to decode a snapshot than this one to draw it.
func (d *daemon) rows(c *call, q wire.RowsRequest) ([]string, error) {
	snapshot, err := d.list(c, wire.ListRequest{Scope: q.Scope})
	rows := present.Arrange(snapshot.Children)
	present.ReadScreens(d.home, rows)
	return statusline.Rows(present.Glances(rows, time.Now(), q.AllHerds), q.Width, statusline.Style{Format: q.Format, ASCII: q.ASCII}), err
}

func (d *daemon) snapshot(herds []string, childrenOf func(herd string) []*tasks.Child) wire.Snapshot {
	snapshot := wire.Snapshot{Version: d.version, Children: []wire.Child{}, Counts: d.count(herds...)}
	now := time.Now()
	for _, herd := range herds {
		for _, child := range childrenOf(herd) {
			if child.Successor == "" || d.registry.Child(child.Successor) == nil {
				snapshot.Children = append(snapshot.Children, d.childView(child, now))
			}
		}
	}
	return snapshot
}

func (d *daemon) watch(c *call, q wire.WatchRequest) (snapshot wire.Snapshot, err error) {
	if q.Child != "" {
		return d.watchChild(c, q)
	}
	childrenOf := d.registry.Children
	if q.Tasks != nil {
		childrenOf = func(herd string) []*tasks.Child { return d.childrenWith(herd, q.Tasks) }
	}
	err = d.await(c.ctx, anyChange, func() (bool, error) {
		if d.version != q.Version {
			snapshot = d.snapshot(d.herdsIn(c, q.Scope), childrenOf)
		}
		return d.version != q.Version, nil
	})
	return snapshot, err
}

// childrenWith returns the children that have these tasks, oldest first.
func (d *daemon) childrenWith(herd string, taskIDs []string) (children []*tasks.Child) {
	for _, id := range taskIDs {
		if t := d.registry.Task(id); t != nil && t.Herd == herd {
			children = append(children, d.registry.Child(t.Child))
		}
	}
	slices.SortFunc(children, func(a, b *tasks.Child) int { return cmp.Compare(a.Serial, b.Serial) })
	return slices.Compact(children)
}

// watchChild takes a digest of the child for its version, so that a neighbour's change is no news.
func (d *daemon) watchChild(c *call, q wire.WatchRequest) (snapshot wire.Snapshot, err error) {
	err = d.await(c.ctx, herdTopic(c.caller.Herd), func() (bool, error) {
		child := d.registry.Child(q.Child)
		if child == nil {
			return true, nil
		}
		digest := fnv.New64a()
		if err := json.NewEncoder(digest).Encode(d.childView(child, time.Time{})); err != nil || digest.Sum64() == q.Version {
			return false, err
		}
		snapshot = wire.Snapshot{Version: digest.Sum64(), Children: []wire.Child{d.childView(child, time.Now())}}
		return true, nil
	})
	return snapshot, err
}

func (d *daemon) counts(c *call, scope wire.Scope) (statusline.Counts, error) {
	return look(d, func() (statusline.Counts, error) { return d.count(d.herdsIn(c, scope)...), nil })
}

func (d *daemon) count(herds ...string) (counts statusline.Counts) {
	for _, herd := range herds {
		for _, c := range d.registry.Live() {
			if c.Herd != herd || c.Closing {
				continue
			}
			glance := statusline.Child{Process: c.State, NeedsPerson: d.registry.NeedsPerson(c)}
			if t := c.OpenTask(); t != nil {
				glance.Task, glance.Stale = t.State, t.Episode != nil && t.Episode.Stale
			}
			counts.Add(glance)
		}
		for _, t := range d.registry.Open() {
			if t.State == tasks.Queued && t.Herd == herd {
				counts.Queued++
			}
		}
		counts.Completed += d.registry.Uncollected(herd, tasks.Completed)
		counts.Failed += d.registry.Uncollected(herd, tasks.Failed)
		counts.Blocked += d.registry.Uncollected(herd, tasks.Blocked)
		counts.TimedOut += d.registry.Uncollected(herd, tasks.TimedOut)
		counts.Cancelled += d.registry.Uncollected(herd, tasks.Cancelled)
	}
	return counts
}

func (d *daemon) listTasks(c *call, q wire.TasksRequest) ([]wire.Task, error) {
	return look(d, func() ([]wire.Task, error) {
		if q.Only != nil {
			return d.taskViews(q.Only), nil
		}
		views := []wire.Task{}
		for _, t := range d.registry.Tasks(c.caller.Herd, !q.Uncollected) {
			if t.State.Settled() || !q.Uncollected {
				views = append(views, d.taskView(t))
			}
		}
		return views, nil
	})
}

func (d *daemon) result(c *call, q wire.Ref) (view wire.Task, err error) {
	err = d.await(c.ctx, herdTopic(c.caller.Herd), func() (bool, error) {
		t, err := d.registry.FindTask(c.caller.Herd, q.Ref)
		if err != nil {
			return false, err
		}
		q.Ref, view = t.ID, d.taskView(t)
		return !t.Uninspected(), nil
	})
	return view, err
}

func (d *daemon) why(c *call, q wire.Ref) (tasks.Explanation, error) {
	return look(d, func() (tasks.Explanation, error) { return d.registry.Why(time.Now(), c.caller.Herd, q.Ref) })
}

func (d *daemon) events(c *call, q wire.EventsRequest) ([]tasks.Event, error) {
	if d.store == nil {
		return nil, nil
	}
	return d.store.Events(c.caller.Herd, q.Since)
}

func (d *daemon) followEvents(c *call, q wire.EventsRequest) (events []tasks.Event, err error) {
	err = d.await(c.ctx, herdTopic(c.caller.Herd), func() (bool, error) {
		events, err = d.events(c, q)
		return len(events) > 0, err
	})
	return events, err
}

func (d *daemon) whoAmI(c *call, _ wire.None) (wire.Identity, error) {
	return look(d, func() (wire.Identity, error) {
		self := wire.Identity{Name: d.registry.NameOf(c.caller.Party), Herd: c.caller.Herd}
		if !c.child {
			return self, nil
		}
		plan, err := d.store.Plan(c.caller.Party)
		if self.Child, self.Lead = c.caller.Party, plan.Lead; plan.Role != nil {
			self.Harness, self.Model, self.Thinking = plan.Role.Harness, plan.Role.Model, plan.Role.Thinking
		}
		return self, err
	})
}

func (d *daemon) panes(c *call, _ wire.None) ([]wire.ChildPane, error) {
	return look(d, func() (panes []wire.ChildPane, err error) {
		for _, child := range d.registry.Live() {
			if plan, err := d.store.Plan(child.ID); err == nil && plan.Pane != nil && child.Herd == c.caller.Herd {
				panes = append(panes, wire.ChildPane{Child: child.Name, Pane: plan.Pane.String()})
			}
		}
		return panes, nil
	})
}
