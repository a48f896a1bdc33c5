package daemon

import (
	"cmp"
	"encoding/json"
	"hash/fnv"
	"slices"
	"time"

	"shepherd/internal/host"
	"shepherd/internal/sys/system"
	"shepherd/internal/wire"
	"shepherd/statusline"
	"shepherd/tasks"
)

// recentlyEnded is how many ended children of each herd a snapshot has, unless it is of all.
const recentlyEnded = 200

// lookDesk answers the requests that change nothing.
type lookDesk struct {
	*ledger
	view       views
	host       host.Host
	supervisor *supervisor
	surveyor   *surveyor
	ended      endedRows
	draw       DrawRows
}

func (k lookDesk) routes() []route {
	return []route{
		on(wire.Status, k.status),
		on(wire.List, k.list),
		on(wire.ChildPage, k.children),
		on(wire.Rows, k.rows),
		on(wire.Watch, k.watch),
		on(wire.Counts, k.counts),
		on(wire.Tasks, k.listTasks),
		on(wire.TaskPage, k.tasks),
		on(wire.Why, k.why),
		on(wire.Events, k.events),
		on(wire.FollowEvents, k.followEvents),
		on(wire.WhoAmI, k.whoAmI),
		on(wire.Panes, k.panes),
		on(wire.Examine, k.examine),
	}
}

func (k lookDesk) status(c *call, q wire.Ref) (wire.Child, error) {
	k.surveyor.judgePasses(c.ctx, func() []*tasks.Child { return []*tasks.Child{k.registry.LookUpChild(c.caller.Herd, q.Ref)} })
	view, err := read(k.ledger, func() (wire.Child, error) {
		child, err := k.registry.FindChild(c.caller.Herd, q.Ref)
		if err != nil {
			return wire.Child{}, err
		}
		return k.view.child(child, time.Now()), nil
	})
	if err == nil && view.Ended() {
		view.Leftovers = len(k.host.Child(view.ID).Leftovers())
	}
	return c.shownTo(view)[0], err
}

func (k lookDesk) list(c *call, q wire.ListRequest) (wire.Snapshot, error) {
	snapshot, err := read(k.ledger, func() (wire.Snapshot, error) { return k.snapshot(c.herds(k.registry, q.Scope), recentlyEnded), nil })
	if err == nil && !q.Recent && snapshot.Older > 0 {
		snapshot.Older = 0
		snapshot.Children, err = readPages(k.ledger, c, func(at wire.Cursor) wire.Page[wire.Child] { return k.childrenAt(c, q.Scope, at) })
	}
	snapshot.Children = c.shownTo(snapshot.Children...)
	return snapshot, err
}

func (k lookDesk) children(c *call, q wire.PageRequest) (wire.Page[wire.Child], error) {
	if q.Cursor == (wire.Cursor{}) {
		k.judgePasses(c, q.Scope)
	}
	page, err := read(k.ledger, func() (wire.Page[wire.Child], error) { return k.childrenAt(c, q.Scope, q.Cursor), nil })
	if page.Items = c.shownTo(page.Items...); q.States != nil {
		page.Items = slices.DeleteFunc(page.Items, func(child wire.Child) bool { return !inStates(child, q.States) })
	}
	return page, err
}

func (k lookDesk) childrenAt(c *call, scope wire.Scope, at wire.Cursor) (page wire.Page[wire.Child]) {
	for _, herd := range c.herds(k.registry, scope) {
		if herd < at.Herd {
			continue
		} else if herd > at.Herd {
			at = wire.Cursor{Herd: herd}
		}
		children := k.registry.ChildrenAfter(herd, at.Serial)
		if page.Items = append(page.Items, k.view.children(children)...); len(children) == tasks.PageSize {
			page.Next = &wire.Cursor{Herd: herd, Serial: children[len(children)-1].Serial}
			break
		}
	}
	return page
}

func (k lookDesk) rows(c *call, q wire.RowsRequest) ([]string, error) {
	k.judgePasses(c, q.Scope)
	snapshot, err := read(k.ledger, func() (wire.Snapshot, error) {
		return k.snapshot(c.herds(k.registry, q.Scope), min(cmp.Or(q.Ended, recentlyEnded), recentlyEnded)), nil
	})
	if err != nil || q.Whole && snapshot.Older > 0 {
		return nil, err
	}
	snapshot.Children = c.shownTo(snapshot.Children...)
	return append([]string{}, k.draw(k.host, snapshot, q)...), nil
}

// judgePasses keeps the rows that come first from saying "checked" of files that were edited since.
func (k lookDesk) judgePasses(c *call, scope wire.Scope) {
	k.surveyor.judgePasses(c.ctx, func() (shown []*tasks.Child) {
		for _, herd := range c.herds(k.registry, scope) {
			children, _ := k.registry.Latest(herd, maxJudged)
			shown = append(shown, children...)
		}
		return shown
	})
}

func (k lookDesk) snapshot(herds []string, ended int) wire.Snapshot {
	snapshot := wire.Snapshot{Version: k.version, Children: []wire.Child{}, Counts: k.view.counts(herds...), Paused: pausedAmong(k.registry, herds...)}
	for _, herd := range herds {
		children, older := k.registry.Latest(herd, ended)
		snapshot.Children, snapshot.Older = append(snapshot.Children, k.ended.of(k.view, children)...), snapshot.Older+older
	}
	return snapshot
}

func (k lookDesk) watch(c *call, q wire.WatchRequest) (snapshot wire.Snapshot, err error) {
	if q.Child != "" {
		return k.watchChild(c, q)
	}
	if q.Version == 0 && q.Tasks == nil {
		k.judgePasses(c, q.Scope)
	}
	err = k.await(c.ctx, anyChange, func() (bool, error) {
		switch {
		case k.version == q.Version:
			return false, nil
		case q.Tasks == nil:
			snapshot = k.snapshot(c.herds(k.registry, q.Scope), recentlyEnded)
		default:
			snapshot = wire.Snapshot{Version: k.version, Children: k.view.children(k.childrenWith(c.caller.Herd, q.Tasks))}
			if k.registry.HeldByPause(c.caller.Herd, q.Tasks) {
				snapshot.Paused = []string{c.caller.Herd}
			}
		}
		return true, nil
	})
	return snapshot, err
}

// childrenWith returns the children that have these tasks, oldest first. Of those that have settled it takes the last few,
// unless their children have gone on to others.
func (k lookDesk) childrenWith(herd string, taskIDs []string) (children []*tasks.Child) {
	wanted := map[string]bool{}
	for i, id := range taskIDs {
		if wanted[id] = true; i < len(taskIDs)-recentlyEnded {
			continue
		}
		if t := k.registry.LookUpTask(herd, id); t != nil && k.registry.Child(t.Child).LatestTask == id {
			children = append(children, k.registry.Child(t.Child))
		}
	}
	for _, t := range k.registry.Open() {
		if wanted[t.ID] && t.Herd == herd {
			children = append(children, k.registry.Child(t.Child))
		}
	}
	slices.SortFunc(children, func(a, b *tasks.Child) int { return cmp.Compare(a.Serial, b.Serial) })
	return slices.Compact(children)
}

// watchChild takes a digest of the child for its version, so that a neighbour's change is no news.
func (k lookDesk) watchChild(c *call, q wire.WatchRequest) (snapshot wire.Snapshot, err error) {
	err = k.await(c.ctx, herdTopic(c.caller.Herd), func() (bool, error) {
		child := k.registry.Child(q.Child)
		if child == nil {
			return true, nil
		}
		digest := fnv.New64a()
		if err := json.NewEncoder(digest).Encode(k.view.child(child, time.Time{})); err != nil || digest.Sum64() == q.Version {
			return false, err
		}
		snapshot = wire.Snapshot{Version: digest.Sum64(), Children: []wire.Child{k.view.child(child, time.Now())}}
		return true, nil
	})
	return snapshot, err
}

func (k lookDesk) counts(c *call, scope wire.Scope) (statusline.Counts, error) {
	return read(k.ledger, func() (statusline.Counts, error) { return k.view.counts(c.herds(k.registry, scope)...), nil })
}

func (k lookDesk) listTasks(c *call, q wire.TasksRequest) (_ []wire.Task, err error) {
	if q.Child != "" {
		if q.Only, err = read(k.ledger, func() ([]string, error) { return k.registry.TaskIDs(c.caller.Herd, q.Child), nil }); err != nil {
			return nil, err
		}
	}
	if q.Child != "" || q.Only != nil {
		return k.view.tasksByID(k.ledger, q.Only)
	}
	return readPages(k.ledger, c, func(at wire.Cursor) wire.Page[wire.Task] { return k.tasksAt(c, q.Uncollected, at) })
}

func (k lookDesk) tasks(c *call, q wire.PageRequest) (wire.Page[wire.Task], error) {
	return read(k.ledger, func() (page wire.Page[wire.Task], _ error) {
		if q.States == nil {
			return k.tasksAt(c, q.Uncollected, q.Cursor), nil
		}
		found, next := k.registry.TasksIn(c.caller.Herd, q.States, q.Cursor.Serial)
		for _, t := range found {
			if !q.Uncollected || t.State.Settled() && !t.Collected {
				page.Items = append(page.Items, k.view.task(t))
			}
		}
		if next != 0 {
			page.Next = &wire.Cursor{Serial: next}
		}
		return page, nil
	})
}

func (k lookDesk) tasksAt(c *call, uncollected bool, at wire.Cursor) wire.Page[wire.Task] {
	return taskPage(k.registry.TasksAfter(c.caller.Herd, !uncollected, at.Serial), func(t *tasks.Task) (wire.Task, bool) {
		return k.view.task(t), t.State.Settled() || !uncollected
	})
}

func taskPage[A any](records []*tasks.Task, view func(*tasks.Task) (item A, shown bool)) (page wire.Page[A]) {
	for _, t := range records {
		if item, shown := view(t); shown {
			page.Items = append(page.Items, item)
		}
	}
	if len(records) == tasks.PageSize {
		page.Next = &wire.Cursor{Serial: records[len(records)-1].Serial}
	}
	return page
}

func (k lookDesk) why(c *call, q wire.Ref) (tasks.Explanation, error) {
	chain, err := read(k.ledger, func() (tasks.Explanation, error) { return k.registry.Why(time.Now(), c.caller.Herd, q.Ref) })
	for _, name := range k.supervisor.silent(c.ctx, chain.Children) {
		chain.Links, chain.Remedy = append(chain.Links, name+"'s holder does not answer, and may be stopped"), "shepherd close "+name
	}
	return chain, err
}

func (k lookDesk) events(c *call, q wire.EventsRequest) ([]tasks.Event, error) {
	if k.store == nil {
		return nil, nil
	}
	return k.store.Events(c.caller.Herd, q.Since)
}

func (k lookDesk) followEvents(c *call, q wire.EventsRequest) (events []tasks.Event, err error) {
	for {
		var seen uint64
		k.withLock(func() { seen = k.version })
		if events, err = k.events(c, q); len(events) > 0 || err != nil {
			return events, err
		}
		if err := k.await(c.ctx, herdTopic(c.caller.Herd), func() (bool, error) { return k.version != seen, nil }); err != nil {
			return nil, err
		}
	}
}

func (k lookDesk) whoAmI(c *call, _ wire.None) (self wire.Identity, _ error) {
	k.withLock(func() { self = wire.Identity{Name: k.registry.NameOf(c.caller.Party), Herd: c.caller.Herd} })
	if !c.child {
		return self, nil
	}
	plan, err := k.store.Plan(c.caller.Party)
	if self.Child, self.Lead = c.caller.Party, plan.Lead; plan.Role != nil {
		self.Harness, self.Model, self.Thinking = plan.Role.Harness, plan.Role.Model, plan.Role.Thinking
	}
	return self, err
}

func (k lookDesk) panes(c *call, _ wire.None) (panes []wire.ChildPane, _ error) {
	var live wire.Snapshot
	k.withLock(func() { live = k.snapshot([]string{c.caller.Herd}, 0) })
	for _, child := range live.Children {
		if plan, err := k.store.Plan(child.ID); err == nil && plan.Pane != nil {
			panes = append(panes, wire.ChildPane{Child: child.Name, Pane: plan.Pane.String()})
		}
	}
	return panes, nil
}

func (k lookDesk) examine(c *call, _ wire.None) (found wire.Examination, _ error) {
	found.NoKeychain = system.LacksKeychain()
	var live []string
	k.withLock(func() { live = idsOf(k.registry.Live()) })
	if found.Silent = k.supervisor.silent(c.ctx, live); k.store != nil {
		if err := k.store.Check(); err != nil {
			found.Damage = err.Error()
		}
	}
	return found, nil
}
