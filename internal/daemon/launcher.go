package daemon

import (
	"cmp"
	"context"
	"errors"
	"time"

	"shepherd/internal/host"
	"shepherd/internal/launch"
	"shepherd/internal/wire"
	"shepherd/tasks"
)

// launcher answers the requests that make children.
type launcher struct {
	*ledger
	view         views
	herds        herdSettings
	host         host.Host
	environments *environments
	supervisor   *supervisor
	clearer      clearer
}

func (l launcher) routes() []route {
	return []route{
		on(wire.Launch, l.launch),
		on(wire.Retry, l.retry),
		on(wire.Resume, l.resume),
		on(wire.Restart, l.restart),
	}
}

// made names what a request added to the registry.
type made struct {
	Children []string `json:"children"`
	Tasks    []string `json:"tasks"`
	Skipped  []string `json:"skipped,omitempty"`
	Notes    []string `json:"notes,omitempty"`
	// Replaced are the children that must end before the new ones start.
	Replaced []string `json:"replaced,omitempty"`
}

func (l launcher) launch(c *call, q wire.LaunchRequest) (launched wire.Launched, err error) {
	if q.Plan.Host != "" {
		if err := l.permitHosts(c); err != nil {
			return launched, err
		}
	}
	if err := l.awaitNames(c, q.Child.Name); err != nil {
		return launched, err
	}
	if q.Task != nil && !l.answered(c) {
		if err := cmp.Or(l.inheritTarget(c, q.Task.From, q.Plan), aim(q.Task.Land, cmp.Or(q.Child.Name, "it"), q.Plan)); err != nil {
			return launched, err
		}
	}
	if q.Plan.Environment, err = l.environments.keep(q.Env); err != nil {
		return launched, err
	}
	defer l.environments.release(q.Plan.Environment)
	added, err := addWork(l.herds, c, q.Limits, func(now time.Time) (added made, err error) {
		var child *tasks.Child
		start := l.registry.Run
		if q.Lasting {
			start = l.registry.SpawnWith
		}
		if err := l.supervisor.checkRoom(); err != nil {
			return added, err
		} else if q.Task == nil {
			if child, err = l.registry.Spawn(now, c.caller, q.Child); err != nil {
				return added, err
			}
		} else if t, err := start(now, c.caller, q.Child, *q.Task); err != nil {
			return added, err
		} else {
			child, added.Tasks = l.registry.Child(t.Child), []string{t.ID}
		}
		l.reserve(child.ID, q.Plan, q.Env)
		added.Children = []string{child.ID}
		return added, nil
	})
	if err == nil {
		launched.Warning, err = l.awaitStarts(c, added.Children)
	}
	if err != nil {
		return launched, err
	}
	var failure error
	launched, err = read(l.ledger, func() (wire.Launched, error) {
		child := l.registry.Child(added.Children[0])
		if child == nil {
			return launched, errors.New("the child was cleared as it started")
		}
		if failure = startFailure(child); q.Task != nil && l.registry.Task(added.Tasks[0]) != nil {
			launched.Task = new(l.view.task(l.registry.Task(added.Tasks[0])))
		}
		launched.Child = l.view.child(child, time.Now())
		return launched, nil
	})
	if failure == nil {
		return launched, err
	}
	// A first launch that fails leaves nothing.
	_, kept, err := l.clearer.forget(c, tasks.Sweep{Tasks: added.Tasks, Children: added.Children}, false)
	for _, reason := range kept {
		err = errors.Join(err, errors.New(reason))
	}
	return wire.Launched{}, errors.Join(wire.Misuse("%v", failure), err)
}

// inheritTarget aims a worktree that starts from another task's work at the same branch.
func (l launcher) inheritTarget(c *call, from string, plan launch.Plan) error {
	if from == "" {
		return nil
	}
	_, name, theirs, err := l.planOf(c, from)
	switch {
	case err != nil:
		return err
	case theirs.Worktree == nil || plan.Worktree == nil:
		return wire.Misuse("--from takes a task in a worktree, and %s has none; for the order alone, use --after", name)
	case theirs.Worktree.GitDir != plan.Worktree.GitDir:
		return wire.Misuse("%s works in another repository; run this in %s", name, theirs.Worktree.Checkout())
	}
	plan.Worktree.Target = theirs.Worktree.Target
	return nil
}

// startFailure is nil for a child that was cancelled or timed out first, which keeps that outcome.
func startFailure(child *tasks.Child) error {
	if child.Failure == "" || child.Closing {
		return nil
	}
	return errors.New("cannot start " + child.Name + ": " + child.Failure)
}

// reserve stores what a new child needs in order to start, now or after a crash.
func (l launcher) reserve(child string, plan launch.Plan, env launch.Words) {
	l.plans[child] = plan
	l.afterCommit(func() { l.environments.assign(child, plan, env) })
}

// awaitStarts waits until each child is safely queued, is being set up, runs in its pane, or has failed to.
func (l launcher) awaitStarts(c *call, children []string) (warning string, err error) {
	if err := l.environments.sync(children); err != nil {
		return "", err
	}
	for _, id := range children {
		if s := l.supervisor.find(id); s != nil {
			ctx, cancel := context.WithCancel(c.ctx)
			stop := context.AfterFunc(s.underWay, cancel)
			if closedBefore(ctx, s.linked) && closedBefore(ctx, s.shown) {
				warning = s.warning
			}
			stop()
			if cancel(); c.ctx.Err() != nil {
				return "", c.ctx.Err()
			}
		}
	}
	return warning, nil
}

// awaitNames lets the children that these names or tasks lead to finish closing, so that their names are free.
func (l launcher) awaitNames(c *call, refs ...string) error {
	ids, err := readEach(l.ledger, refs, func(ref string) (string, bool, error) {
		if child := l.registry.LookUpChild(c.caller.Herd, ref); child != nil {
			return child.ID, true, nil
		} else if t := l.registry.LookUpTask(c.caller.Herd, ref); t != nil {
			return l.registry.LookUpChild(t.Herd, l.registry.NameOf(t.Child)).ID, true, nil
		}
		return "", false, nil
	})
	if err != nil {
		return err
	}
	return l.supervisor.awaitClosed(c, ids, false)
}
