package daemon

import (
	"errors"
	"os"
	"slices"
	"time"

	"shepherd/internal/wire"
	"shepherd/tasks"
)

// clear keeps a child whose worktree stays, with its tasks, as they are the way to find it.
func (d *daemon) clear(c *call, q wire.ClearRequest) (wire.Cleared, error) {
	chosen, refusal := look(d, func() (tasks.Sweep, error) { return d.registry.Clearable(c.caller, q.Refs, q.All) })
	kept, reasons := map[string]bool{}, []string(nil)
	for _, id := range chosen.Children {
		if err := d.removeWorktree(id, q.Force); err != nil {
			kept[id], reasons = true, append(reasons, err.Error())
		}
	}
	// The refusal waits until here, as a repeat after a crash finds its tasks gone and must get its answer.
	cleared, err := commit(d, c, func(now time.Time) (wire.Cleared, error) {
		chosen.Children = slices.DeleteFunc(chosen.Children, func(id string) bool { return kept[id] })
		chosen.Tasks = slices.DeleteFunc(chosen.Tasks, func(id string) bool {
			t := d.registry.Task(id)
			return t == nil || kept[t.Child]
		})
		gone := d.registry.Forget(now, chosen)
		return wire.Cleared{Tasks: append([]string{}, gone.Tasks...), Children: append([]string{}, gone.Children...), Kept: reasons}, refusal
	})
	if err != nil {
		return wire.Cleared{}, err
	}
	return cleared, d.removeFolders(cleared.Children)
}

// discard forgets a launch that failed.
func (d *daemon) discard(failed made) error {
	if err := d.removeWorktree(failed.Children[0], false); err != nil {
		return err
	}
	var gone tasks.Sweep
	if err := d.apply(func(now time.Time) error {
		gone = d.registry.Forget(now, tasks.Sweep{Tasks: failed.Tasks, Children: failed.Children})
		return nil
	}); err != nil {
		return err
	}
	return d.removeFolders(gone.Children)
}

func (d *daemon) removeFolders(children []string) (err error) {
	for _, id := range children {
		err = errors.Join(err, os.RemoveAll(d.home.Child(id)))
	}
	return err
}
