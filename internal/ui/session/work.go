package session

import (
	"context"
	"os"
	"time"

	"shepherd/internal/client"
	"shepherd/internal/config/home"
	"shepherd/internal/sys/system"
	"shepherd/internal/wire"
	"shepherd/pane/mux"
	"shepherd/tasks"
)

// Work is a task as the caller words it.
type Work struct {
	Text, Label string
	Timeout     time.Duration
	After       []string
	// Urgent work ignores max_running.
	Urgent bool
	// Lasting work is the first task of a child that stays.
	Lasting bool
	// Revive has a retry resume a lasting child that has ended.
	Revive        bool
	From, Check   string
	NoCheck, Land bool
	Priority      int
	Delay         time.Duration
	Retries       int
}

// HasTerms reports whether any task flag was given.
func (w Work) HasTerms() bool {
	return w.Timeout > 0 || w.After != nil || w.From != "" || w.Check != "" || w.NoCheck || w.Land || w.Priority != 0 || w.Delay > 0 || w.Retries > 0
}

func (s Session) taskSpec(work Work) tasks.TaskSpec {
	spec := tasks.TaskSpec{
		Text: work.Text, Label: work.Label, Timeout: work.Timeout, After: work.After, Urgent: work.Urgent,
		StaleAfter: s.Settings.StaleAfter, StaleRank: s.staleRank(),
		From: work.From, CheckCommand: work.Check, NoCheck: work.NoCheck,
		Priority: work.Priority, Delay: work.Delay, Retries: work.Retries,
		ErrorBackoff: s.Settings.ErrorBackoff, ErrorPatience: s.Settings.ErrorPatience,
	}
	spec.CheckAttempts, spec.MaxChecks = s.Settings.CheckAttempts, s.Settings.MaxChecks
	if work.Land {
		spec.Land = &tasks.LandSpec{}
	}
	return spec
}

// Delegate gives a lasting child a task.
func (s Session) Delegate(ctx context.Context, child string, work Work) (wire.Task, error) {
	request := wire.DelegateRequest{Child: child, Task: s.taskSpec(work), Limits: s.limits(false)}
	if err := s.addProjectCheck(ctx, child, &request.Task); err != nil {
		return wire.Task{}, err
	}
	if work.Check != "" || work.Land || request.Task.CheckIfEdited != "" {
		request.Env = home.Anonymous(os.Environ())
	}
	return client.Call(ctx, s.Client, wire.Delegate, request)
}

// Rerun carries out wire.Retry or wire.Resume in the caller's environment, with overrides as KEY=VALUE.
// A place is where the children's panes go, if not where they were.
func (s Session) Rerun(ctx context.Context, op wire.Op[wire.RerunRequest, wire.Reran], which wire.Selection, work Work, overrides []string, place string) (wire.Reran, error) {
	env, _, err := environment(overrides)
	if err != nil {
		return wire.Reran{}, err
	}
	exe, err := system.Executable()
	if err != nil {
		return wire.Reran{}, err
	}
	request := wire.RerunRequest{
		Selection: which, Revive: work.Revive, Task: s.taskSpec(work), Exe: exe, Env: env, Overrides: overrides, Limits: s.limits(true), MaxDepth: s.Settings.MaxDepth,
	}
	if request.Terminal = s.Settings.Terminal; place != "" {
		request.Target = new(mux.Target)
		*request.Target, err = Target(place)
	}
	if err == nil && work.Text != "" {
		err = s.addProjectCheck(ctx, which.Refs[0], &request.Task)
	}
	if err != nil {
		return wire.Reran{}, err
	}
	return client.Call(ctx, s.Client, op, request)
}

// Collect marks outcomes as seen. Call it once they have been shown.
func (s Session) Collect(ctx context.Context, outcomes ...wire.Task) error {
	var fresh wire.Refs
	for _, t := range outcomes {
		if t.State.Settled() && !t.Collected {
			fresh.Refs = append(fresh.Refs, t.ID)
		}
	}
	if fresh.Refs == nil {
		return nil
	}
	_, err := client.Call(ctx, s.Client, wire.Collect, fresh)
	return err
}

// Child looks up one child by name or id.
func (s Session) Child(ctx context.Context, ref string) (wire.Child, error) {
	return client.Call(ctx, s.Client, wire.Status, wire.Ref{Ref: ref})
}

// Children lists all that are not cleared, oldest first.
func (s Session) Children(ctx context.Context, scope wire.Scope) ([]wire.Child, error) {
	return gather(ctx, s, wire.ChildPage, wire.PageRequest{Scope: scope})
}

func gather[T any](ctx context.Context, s Session, op wire.Op[wire.PageRequest, wire.Page[T]], request wire.PageRequest) ([]T, error) {
	return wire.Gather(func(at wire.Cursor) (wire.Page[T], error) {
		request.Cursor = at
		return client.Call(ctx, s.Client, op, request)
	})
}

// Permit says why the caller may not do an act, to the child with this id if it needs one.
func (s Session) Permit(ctx context.Context, act tasks.Act, child string) error {
	if !s.InChild() {
		return nil // and no daemon need be started for that
	}
	_, err := client.Call(ctx, s.Client, wire.Permit, wire.PermitRequest{Act: act, Child: child})
	return err
}

// Follow calls see with a child, by id, now and after each change to it, until see says that is enough.
func (s Session) Follow(ctx context.Context, id string, see func(wire.Child) (enough bool)) error {
	request := wire.WatchRequest{Child: id}
	for {
		snapshot, err := client.Call(ctx, s.Client, wire.Watch, request)
		switch {
		case err != nil:
			return err
		case len(snapshot.Children) == 0:
			return wire.Fail(wire.StatusRefused, "the child was cleared")
		case see(snapshot.Children[0]):
			return nil
		}
		request.Version = snapshot.Version
	}
}
