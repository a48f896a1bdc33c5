package session

import (
	"context"
	"errors"
	"slices"
	"strings"

	"shepherd/internal/client"
	"shepherd/internal/text/suggest"
	"shepherd/internal/wire"
	"shepherd/tasks"
)

// OpenStates are those of a task that has not settled.
func OpenStates() []string { return asText(tasks.Queued, tasks.Created, tasks.Running, tasks.Waiting) }

// Outcomes are those of a task that has.
func Outcomes() []string {
	return asText(tasks.Completed, tasks.Failed, tasks.Blocked, tasks.Cancelled, tasks.TimedOut)
}

// ProcessStates are those of a child, and of a service.
func ProcessStates() []string {
	return asText(tasks.Working, tasks.Idle, tasks.NeedsInput, tasks.Starting, tasks.Exited, tasks.Lost, wire.Ready, wire.Down)
}

// RowStates are all that a list of children can be narrowed to.
func RowStates() []string { return slices.Concat(OpenStates(), Outcomes(), ProcessStates()) }

func asText[S ~string](states ...S) (words []string) {
	for _, state := range states {
		words = append(words, string(state))
	}
	return words
}

// ParseStates refuses a state that the verb does not allow.
func ParseStates(verb string, given, allowed []string) (states []tasks.State, _ error) {
	for _, word := range given {
		if states = append(states, tasks.State(word)); slices.Contains(allowed, word) {
			continue
		}
		if near, ok := suggest.Closest(word, allowed); ok && !slices.Contains(RowStates(), word) {
			return nil, wire.Misuse("no state %q; did you mean %q?", word, near)
		}
		return nil, wire.Misuse("%s does not take the state %q; give one of: %s", verb, word, strings.Join(allowed, ", "))
	}
	return states, nil
}

// ChildrenIn lists the children whose task or process is in one of the states, or with none, all.
func (s Session) ChildrenIn(ctx context.Context, scope wire.Scope, states []tasks.State) ([]wire.Child, error) {
	return gather(ctx, s, wire.ChildPage, wire.PageRequest{Scope: scope, States: states})
}

// TasksIn is Tasks, narrowed to the latest attempts in one of the states if there are any.
func (s Session) TasksIn(ctx context.Context, uncollected bool, states []tasks.State) ([]wire.Task, error) {
	return gather(ctx, s, wire.TaskPage, wire.PageRequest{Uncollected: uncollected, States: states})
}

// RetryIn retries the caller's tasks that are in one of the states, a page at a time. One that cannot be retried
// is Skipped, and keeps no other from it. What was done is returned even with an error.
func (s Session) RetryIn(ctx context.Context, states []tasks.State, overrides []string) (all wire.Reran, err error) {
	if _, _, err := environment(overrides); err != nil {
		return all, err
	}
	// A page is chosen only when its turn has come, as the last may have brought back its dependants.
	for at := new(wire.Cursor); at != nil && err == nil; {
		var page wire.Page[string]
		if page, err = client.Call(ctx, s.Client, wire.Choose, wire.PageRequest{States: states, Cursor: *at}); err == nil {
			at, err = page.Next, s.retryEach(ctx, page.Items, overrides, &all)
		}
	}
	return all, err
}

// retryEach halves a set that is refused, until it has found the tasks at fault.
func (s Session) retryEach(ctx context.Context, ids, overrides []string, all *wire.Reran) error {
	if len(ids) == 0 {
		return nil
	}
	reran, refusal := s.Rerun(ctx, wire.Retry, wire.Selection{Refs: ids}, Work{}, overrides, "")
	if refusal == nil {
		all.Tasks, all.Notes = append(all.Tasks, reran.Tasks...), append(all.Notes, reran.Notes...)
		return nil
	} else if _, answered := errors.AsType[*wire.Error](refusal); !answered {
		return refusal
	}
	left, retries, err := s.sortRetried(ctx, ids)
	switch {
	case err != nil:
		return err
	case len(retries) > 0:
		// They were retried, and some failed to start.
		made, err := client.Call(ctx, s.Client, wire.Tasks, wire.TasksRequest{Only: retries})
		all.Tasks, all.Skipped = append(all.Tasks, made...), append(all.Skipped, strings.Split(refusal.Error(), "\n")...)
		return err
	case len(ids) == 1:
		all.Skipped = append(all.Skipped, "skipped "+ids[0]+": "+refusal.Error())
		return nil
	}
	if err := s.retryEach(ctx, left[:len(left)/2], overrides, all); err != nil || len(left) == 0 {
		return err
	}
	if left, _, err = s.sortRetried(ctx, left[len(left)/2:]); err != nil {
		return err
	}
	return s.retryEach(ctx, left, overrides, all)
}

// sortRetried gives those of the tasks that have no retry, and the retries of the others.
func (s Session) sortRetried(ctx context.Context, ids []string) (left, retries []string, _ error) {
	found, err := client.Call(ctx, s.Client, wire.Tasks, wire.TasksRequest{Only: ids})
	for _, t := range found {
		if t.RetriedAs == "" {
			left = append(left, t.ID)
		} else {
			retries = append(retries, t.RetriedAs)
		}
	}
	return left, retries, err
}
