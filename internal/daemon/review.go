package daemon

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"shepherd/internal/launch"
	"shepherd/internal/wire"
	"shepherd/tasks"
)

// reviewDesk answers the requests that take work from a worktree to its target.
type reviewDesk struct {
	*ledger
	view         views
	herds        herdSettings
	environments *environments
	surveyor     *surveyor
}

func (k reviewDesk) routes() []route {
	return []route{
		on(wire.Review, k.review),
		on(wire.Accept, k.accept),
		on(wire.Land, k.land),
	}
}

// planOf resolves a child, to the one that has taken its place if there is one.
func (l *ledger) planOf(c *call, ref string) (id, name string, plan launch.Plan, err error) {
	if _, err = read(l, func() (wire.None, error) {
		child, err := l.registry.FindChild(c.caller.Herd, ref)
		for ; err == nil; child = l.registry.Child(child.Successor) {
			if id, name = child.ID, child.Name; !child.Replaced() || l.registry.Child(child.Successor) == nil {
				break
			}
		}
		return wire.None{}, err
	}); err == nil {
		plan, err = l.store.Plan(id)
	}
	return id, name, plan, err
}

func (k reviewDesk) review(c *call, q wire.ReviewRequest) (reviewed wire.Reviewed, _ error) {
	id, name, plan, err := k.planOf(c, q.Ref)
	if err != nil {
		return reviewed, err
	} else if plan.Worktree == nil && q.Fresh {
		return reviewed, fmt.Errorf("%s %w", name, errNoWorktree)
	}
	if q.Fresh {
		if err := k.checkReach(id); err != nil {
			return reviewed, err
		}
		if err := k.surveyor.refresh(c.ctx, id, k.surveyor.survey).err; err != nil {
			return reviewed, fmt.Errorf("cannot look at %s's worktree: %w", name, err)
		}
	}
	return read(k.ledger, func() (wire.Reviewed, error) {
		child, err := k.registry.FindChild(c.caller.Herd, id)
		if err != nil {
			return reviewed, err
		}
		if reviewed = (wire.Reviewed{Child: k.view.child(child, time.Now()), Plan: plan, Activity: child.Activity}); child.Worktree != nil {
			reviewed.Work, reviewed.Removed = child.Worktree.Work, child.Worktree.Removed
		}
		if from := k.registry.Task(child.From); from != nil && from.Landed == "" {
			reviewed.StartedFrom = k.registry.NameOf(from.Child)
		}
		if t := k.registry.Task(child.LatestTask); t != nil {
			reviewed.Task = new(k.view.task(t))
		}
		return reviewed, nil
	})
}

func (k reviewDesk) accept(c *call, q wire.AcceptRequest) (wire.Task, error) {
	return k.finishTask(c, k.view, func(now time.Time) (*tasks.Task, error) {
		return k.registry.Accept(now, c.caller, q.Child, q.Result, q.NoCheck)
	})
}

// aim gives a landing its target, which is by default that of the child's worktree.
func aim(land *tasks.LandSpec, name string, plan launch.Plan) error {
	switch {
	case land == nil:
		return nil
	case plan.Worktree == nil:
		return fmt.Errorf("%s %w", name, errNoWorktree)
	}
	if land.Repository, land.Into = plan.Worktree.GitDir, cmp.Or(land.Into, plan.Worktree.Target); land.Into == "" {
		if plan.Worktree.Path == "" {
			return wire.Misuse("--land needs a target branch, and none is checked out; name one with --base")
		}
		return wire.Misuse("%s has no target branch, as none was checked out or named by --base at its launch; use: shepherd land %s --into BRANCH", name, name)
	}
	return nil
}

func (k reviewDesk) land(c *call, q wire.LandRequest) (_ []wire.Task, err error) {
	plans := make([]launch.Plan, len(q.Orders))
	for i, order := range q.Orders {
		var name string
		if q.Orders[i].Child, name, plans[i], err = k.planOf(c, order.Child); err == nil {
			err = aim(order.Task.Land, name, plans[i])
		}
		if err != nil {
			return nil, err
		}
	}
	if !k.answered(c) {
		if _, err := read(k.ledger, func() (wire.None, error) { return wire.None{}, k.registry.CheckLandings(c.caller, q.Orders) }); err != nil {
			return nil, err
		}
		for i, order := range q.Orders {
			// The person's signing agent is that of now.
			done, failure := k.environments.offer(order.Child, plans[i], q.Env, c.caller.Party == tasks.Person)
			defer done()
			if failure != nil {
				return nil, failure
			}
		}
	}
	ids, err := addWork(k.herds, c, q.Limits, func(now time.Time) (ids []string, err error) {
		landings, err := k.registry.Land(now, c.caller, q.Orders)
		for _, t := range landings {
			ids = append(ids, t.ID)
		}
		return ids, err
	})
	if err != nil {
		return nil, err
	}
	return k.view.tasksByID(k.ledger, ids)
}

// mend brings back the ended agent of a landing, in the environment that was kept for it.
func (l launcher) mend(task string) {
	// As a child's would, the call leaves the herd's settings alone.
	c, child := newCall(context.Background()), ""
	c.id, c.child = rand.Text(), true
	l.withLock(func() {
		if t := l.registry.Task(task); t != nil && t.AwaitsResume() {
			child, c.caller = t.Child, tasks.Caller{Herd: t.Herd, Party: l.registry.Child(t.Child).Parent}
		}
	})
	plan, err := l.store.Plan(child)
	if err == nil {
		env, _ := l.host.Child(child).Environment(plan)
		_, err = l.rerun(c, wire.RerunRequest{Exe: plan.Exe, Terminal: plan.Terminal, Env: slices.Clone(env)}, tasks.RerunSpec{Mend: task})
	}
	if err != nil {
		l.record(func(now time.Time) { l.registry.CannotMend(now, task, err.Error()) })
	}
}
