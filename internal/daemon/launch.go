package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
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
	if err := d.awaitClosing(c, func() (*tasks.Child, error) { return d.registry.FindChild(c.caller.Herd, q.Child.Name) }); err != nil {
		return wire.Launched{}, err
	}
	added, err := commit(d, c, func(now time.Time) (added made, err error) {
		if err := d.configure(now, c, q.Limits); err != nil {
			return added, err
		}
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
		_, err = d.sweep(tasks.Sweep{Tasks: added.Tasks, Children: added.Children}, false)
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
	if err := launch.Reserve(d.home, child.ID, plan.Exe, env); err != nil {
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
		return err != nil || !child.Closing || child.Ended() || child.ID == c.caller.Party, nil
	})
}

func (d *daemon) retry(c *call, q wire.RerunRequest) (wire.Reran, error) {
	for _, ref := range q.Refs {
		err := d.awaitClosing(c, func() (*tasks.Child, error) {
			t, err := d.registry.FindTask(c.caller.Herd, ref)
			if err != nil {
				return nil, err
			}
			return d.registry.Child(t.Child), nil
		})
		if err != nil {
			return wire.Reran{}, err
		}
	}
	return d.rerun(c, q, false, func(now time.Time) (tasks.Rerun, error) { return d.registry.Retry(now, c.caller, q.Refs) })
}

func (d *daemon) resume(c *call, q wire.RerunRequest) (wire.Reran, error) {
	if q.All {
		return d.rerun(c, q, true, func(now time.Time) (tasks.Rerun, error) { return d.registry.ResumeLost(now, c.caller), nil })
	}
	if len(q.Refs) != 1 {
		return wire.Reran{}, wire.Misuse("resume takes one child, or --all")
	}
	if err := d.awaitClosing(c, func() (*tasks.Child, error) { return d.registry.FindChild(c.caller.Herd, q.Refs[0]) }); err != nil {
		return wire.Reran{}, err
	}
	return d.rerun(c, q, true, func(now time.Time) (tasks.Rerun, error) { return d.registry.Resume(now, c.caller, q.Refs[0], q.Task) })
}

func (d *daemon) rerun(c *call, q wire.RerunRequest, continued bool, again func(time.Time) (tasks.Rerun, error)) (wire.Reran, error) {
	added, err := commit(d, c, func(now time.Time) (added made, err error) {
		if err := d.configure(now, c, q.Limits); err != nil {
			return added, err
		}
		rerun, err := again(now)
		if err != nil {
			return added, err
		}
		for _, pair := range rerun.Children {
			if err := d.inherit(now, pair, q, continued); err != nil {
				d.revert()
				return made{}, err
			}
			added.Children = append(added.Children, pair.New.ID)
		}
		for _, t := range rerun.Tasks {
			added.Tasks = append(added.Tasks, t.ID)
		}
		return added, nil
	})
	for _, id := range added.Children {
		if err == nil {
			_, err = d.awaitStart(c.ctx, id)
		}
	}
	if err != nil {
		return wire.Reran{}, err
	}
	return look(d, func() (wire.Reran, error) {
		reran := wire.Reran{Children: d.childViews(added.Children), Tasks: d.taskViews(added.Tasks)}
		for _, id := range added.Children {
			if child := d.registry.Child(id); child != nil && child.Failure != "" && !child.Closing {
				err = errors.Join(err, fmt.Errorf("cannot start %s: %s", child.Name, child.Failure))
			}
		}
		return reran, err
	})
}

// inherit gives a successor its predecessor's launch, in the caller's environment.
func (d *daemon) inherit(now time.Time, pair tasks.Succession, q wire.RerunRequest, continued bool) error {
	plan, err := d.store.Plan(pair.Old.ID)
	if err != nil {
		return err
	}
	env := launch.Override(launch.Override(q.Env, d.overrides[pair.Old.ID]), q.Overrides)
	for _, name := range plan.Overrides {
		if _, ok := env.Lookup(name); !ok {
			return fmt.Errorf("%s was started with --env %s, and values are not stored; pass --env %s=VALUE again", pair.Old.Name, name, name)
		}
	}
	for _, override := range q.Overrides {
		if name, _, _ := strings.Cut(override, "="); !slices.Contains(plan.Overrides, name) {
			plan.Overrides = append(plan.Overrides, name)
		}
	}
	if _, err := os.Stat(plan.Dir); err != nil && plan.Worktree == nil {
		return fmt.Errorf("cannot start %s again: the folder %s is gone", pair.Old.Name, plan.Dir)
	}
	plan.Exe, plan.Pane, plan.Trail, plan.Conversation = q.Exe, nil, nil, ""
	// A harness saves no conversation before its first turn.
	if activity := pair.Old.Activity; continued && activity.Turns != nil && *activity.Turns > 0 {
		plan.Conversation, activity.ActiveTools = activity.Conversation, nil
		d.registry.SetActivity(now, pair.New.ID, activity)
	}
	d.reserve(now, pair.New, plan, env)
	return nil
}
