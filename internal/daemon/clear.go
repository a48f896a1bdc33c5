package daemon

import (
	"errors"
	"fmt"
	"log"
	"slices"
	"time"

	"shepherd/internal/host"
	"shepherd/internal/wire"
	"shepherd/tasks"
)

// clearer forgets finished work, with its worktrees and its output.
type clearer struct {
	*ledger
	host     host.Host
	finisher *finisher
}

func (e clearer) routes() []route {
	return []route{
		on(wire.Clear, e.clear),
	}
}

func (e clearer) clear(c *call, q wire.ClearRequest) (wire.Cleared, error) {
	cleared := wire.Cleared{Tasks: []string{}, Children: []string{}}
	if len(q.Refs) == 0 {
		return cleared, e.clearInPages(c, q, &cleared)
	}
	chosen, refusal := read(e.ledger, func() (tasks.Sweep, error) { return e.registry.Clearable(c.caller, q.Refs, false) })
	// A repeat after a crash finds its tasks gone, or their namesakes, and must only get its answer.
	if !e.answered(c) {
		chosen, cleared.Kept = e.removeWorktrees(c, chosen, q.Force)
		cleared.Kept = append(cleared.Kept, e.stillRunning(c, q)...)
	}
	cleared, err := commit(e.ledger, c, func(now time.Time) (wire.Cleared, error) {
		gone := e.registry.Forget(now, chosen)
		return wire.Cleared{Tasks: append(cleared.Tasks, gone.Tasks...), Children: append(cleared.Children, gone.Children...), Kept: cleared.Kept}, refusal
	})
	if err != nil {
		return wire.Cleared{}, err
	}
	return cleared, e.removeTraces(cleared.Children)
}

// stillRunning says which of the worktrees that --force names it cannot remove.
func (e clearer) stillRunning(c *call, q wire.ClearRequest) []string {
	reasons, _ := readEach(e.ledger, q.Refs, func(ref string) (string, bool, error) {
		child := e.registry.LookUpChild(c.caller.Herd, ref)
		if !q.Force || child == nil || child.Ended() || child.Worktree == nil {
			return "", false, nil
		}
		return fmt.Sprintf("kept %s and its worktree, as it is still running; end it with: shepherd close %s", child.Name, child.Name), true, nil
	})
	return reasons
}

// clearInPages commits each page by itself, so that other commands get their turn.
func (e clearer) clearInPages(c *call, q wire.ClearRequest, cleared *wire.Cleared) error {
	for after, more := uint64(0), true; more; more = after != 0 {
		chosen, err := read(e.ledger, func() (chosen tasks.Sweep, _ error) {
			if q.States != nil {
				chosen, after = e.registry.ClearableIn(c.caller, q.States, after)
			} else {
				chosen, after = e.registry.ClearableAfter(c.caller, q.All, after)
			}
			return chosen, c.ctx.Err()
		})
		if err != nil {
			return err
		}
		gone, kept, err := e.forget(c, chosen, q.Force)
		if err != nil {
			return err
		}
		cleared.Tasks, cleared.Children = append(cleared.Tasks, gone.Tasks...), append(cleared.Children, gone.Children...)
		for _, reason := range kept {
			if !slices.Contains(cleared.Kept, reason) {
				cleared.Kept = append(cleared.Kept, reason)
			}
		}
	}
	return nil
}

func (e clearer) forget(c *call, chosen tasks.Sweep, force bool) (gone tasks.Sweep, kept []string, err error) {
	chosen, kept = e.removeWorktrees(c, chosen, force)
	if err := e.apply(func(now time.Time) { gone = e.registry.Forget(now, chosen) }); err != nil {
		return tasks.Sweep{}, kept, err
	}
	return gone, kept, e.removeTraces(gone.Children)
}

// removeWorktrees spares a child whose worktree stays, with its tasks, as they are the way to find it.
func (e clearer) removeWorktrees(c *call, chosen tasks.Sweep, force bool) (rest tasks.Sweep, reasons []string) {
	withWorktrees, _ := readEach(e.ledger, chosen.Children, func(id string) (string, bool, error) {
		child := e.registry.Child(id)
		return id, child != nil && child.Worktree != nil, nil
	})
	kept := map[string]bool{}
	for _, id := range withWorktrees {
		if err := e.finisher.removeWorktree(c.ctx, id, removalFor(c, force)); err != nil {
			kept[id], reasons = true, append(reasons, err.Error())
		}
	}
	if len(kept) > 0 {
		chosen.Children = slices.DeleteFunc(chosen.Children, func(id string) bool { return kept[id] })
		chosen.Tasks, _ = readEach(e.ledger, chosen.Tasks, func(id string) (string, bool, error) {
			t := e.registry.Task(id)
			return id, t != nil && !kept[t.Child], nil
		})
	}
	return chosen, reasons
}

func (e clearer) removeTraces(children []string) (err error) {
	for _, id := range children {
		err = errors.Join(err, e.host.Child(id).Remove())
	}
	return err
}

// recover finishes a clear that the last daemon's end may have cut short.
func (e clearer) recover() {
	children, err := e.store.LastCleared()
	if err = errors.Join(err, e.removeTraces(children)); err != nil {
		log.Print(err)
	}
}
