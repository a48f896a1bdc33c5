package daemon

import (
	"context"
	"errors"
	"time"

	"shepherd/internal/launch"
	"shepherd/internal/wire"
	"shepherd/tasks"
)

// made names what a request added to the registry.
type made struct {
	Children []string `json:"children"`
	Tasks    []string `json:"tasks"`
}

func (d *daemon) launch(c *call, q wire.LaunchRequest) (wire.Launched, error) {
	if err := d.awaitClosing(c, func() (*tasks.Child, error) { return d.registry.LookUpChild(c.caller.Herd, q.Child.Name), nil }); err != nil {
		return wire.Launched{}, err
	}
	added, err := addWork(d, c, q.Limits, func(now time.Time) (added made, err error) {
		var child *tasks.Child
		if q.Task == nil {
			child, err = d.registry.Spawn(now, c.caller, q.Child)
		} else {
			var t *tasks.Task
			if t, err = d.registry.Run(now, c.caller, q.Child, *q.Task); err == nil {
				child, added.Tasks = d.registry.Child(t.Child), []string{t.ID}
			}
		}
		if err != nil {
			return added, err
		}
		d.reserve(now, child, q.Plan, q.Env)
		added.Children = []string{child.ID}
		return added, nil
	})
	if err != nil {
		return wire.Launched{}, err
	}
	id := added.Children[0]
	warning, err := d.awaitStart(c.ctx, id)
	if err != nil {
		return wire.Launched{}, err
	}
	var launched wire.Launched
	var failure error
	err = d.apply(func(now time.Time) error {
		child := d.registry.Child(id)
		if child == nil {
			return errors.New("the child was cleared as it started")
		}
		// One that was cancelled or timed out first keeps that outcome.
		if child.Failure != "" && !child.Closing {
			failure = wire.Misuse("cannot start %s: %s", child.Name, child.Failure)
			return nil
		}
		launched = wire.Launched{Child: d.childView(child, now), Warning: warning}
		if len(child.Tasks()) > 0 && q.Task != nil {
			launched.Task = new(d.taskView(child.Tasks()[0]))
		}
		return nil
	})
	if failure != nil {
		err = d.discard(added)
	}
	return launched, errors.Join(failure, err)
}

// reserve keeps what a new child needs in order to start, now or after a crash.
func (d *daemon) reserve(now time.Time, child *tasks.Child, plan launch.Plan, env launch.Words) {
	d.plans[child.ID] = plan
	for _, name := range plan.Overrides {
		value, _ := env.Lookup(name)
		d.overrides[child.ID] = append(d.overrides[child.ID], name+"="+value)
	}
	if child.Ended() {
		return
	}
	if err := launch.Reserve(d.home, child.ID, plan.Exe, env, !child.Admitted); err != nil {
		d.registry.FailedToStart(now, child.ID, err.Error())
	}
}

// awaitStart waits, unless the child is queued, until it runs in its pane or has failed to.
func (d *daemon) awaitStart(ctx context.Context, id string) (warning string, err error) {
	var s *supervisor
	d.locked(func() { s = d.supervisors[id] })
	if s == nil {
		return "", nil
	}
	select {
	case <-s.linked:
		return s.warning, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// awaitClosing lets a child that is being closed end first, so that its name is free.
func (d *daemon) awaitClosing(c *call, find func() (*tasks.Child, error)) error {
	return d.await(c.ctx, herdTopic(c.caller.Herd), func() (bool, error) {
		child, err := find()
		return err != nil || child == nil || !child.Closing || child.Ended() || child.ID == c.caller.Party, nil
	})
}
