package daemon

import (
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
		return d.resumeLost(c, q)
	}
	if len(q.Refs) != 1 {
		return wire.Reran{}, wire.Misuse("resume takes one child, or --all")
	}
	if err := d.awaitClosing(c, func() (*tasks.Child, error) { return d.registry.FindChild(c.caller.Herd, q.Refs[0]) }); err != nil {
		return wire.Reran{}, err
	}
	return d.rerun(c, q, true, func(now time.Time) (tasks.Rerun, error) { return d.registry.Resume(now, c.caller, q.Refs[0], q.Task) })
}

// resumeLost lets no child that cannot come back keep the others from it.
func (d *daemon) resumeLost(c *call, q wire.RerunRequest) (wire.Reran, error) {
	var skipped []string
	reran, err := d.rerun(c, q, true, func(now time.Time) (tasks.Rerun, error) {
		return d.registry.ResumeLost(now, c.caller, func(child *tasks.Child) bool {
			_, _, err := d.relaunch(child, q)
			if err != nil {
				skipped = append(skipped, err.Error())
			}
			return err == nil
		}), nil
	})
	reran.Skipped = skipped
	return reran, err
}

func (d *daemon) rerun(c *call, q wire.RerunRequest, continued bool, again func(time.Time) (tasks.Rerun, error)) (wire.Reran, error) {
	added, err := addWork(d, c, q.Limits, func(now time.Time) (added made, err error) {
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

// relaunch is an ended child's launch, in the caller's environment.
func (d *daemon) relaunch(old *tasks.Child, q wire.RerunRequest) (launch.Plan, launch.Words, error) {
	plan, err := d.store.Plan(old.ID)
	if err != nil {
		return plan, nil, err
	}
	env := launch.Override(launch.Override(q.Env, d.overrides[old.ID]), q.Overrides)
	for _, name := range plan.Overrides {
		if _, ok := env.Lookup(name); !ok {
			return plan, nil, fmt.Errorf("%s was started with --env %s, and values are not stored; pass --env %s=VALUE again", old.Name, name, name)
		}
	}
	for _, override := range q.Overrides {
		if name, _, _ := strings.Cut(override, "="); !slices.Contains(plan.Overrides, name) {
			plan.Overrides = append(plan.Overrides, name)
		}
	}
	if _, err := os.Stat(plan.Dir); err != nil && plan.Worktree == nil {
		return plan, nil, fmt.Errorf("cannot start %s again: the folder %s is gone", old.Name, plan.Dir)
	}
	plan.Exe, plan.Pane, plan.Trail, plan.Conversation = q.Exe, nil, nil, ""
	return plan, env, nil
}

// inherit gives a successor its predecessor's launch, and if continued, its conversation.
func (d *daemon) inherit(now time.Time, pair tasks.Succession, q wire.RerunRequest, continued bool) error {
	plan, env, err := d.relaunch(pair.Old, q)
	if err != nil {
		return err
	}
	// A harness saves no conversation before its first turn.
	if activity := pair.Old.Activity; continued && activity.Turns != nil && *activity.Turns > 0 {
		plan.Conversation, activity.ActiveTools = activity.Conversation, nil
		d.registry.SetActivity(now, pair.New.ID, activity)
	}
	d.reserve(now, pair.New, plan, env)
	return nil
}
