package daemon

import (
	"cmp"
	"slices"
	"time"

	"shepherd/internal/wire"
	"shepherd/tasks"
)

func (w workDesk) choose(c *call, q wire.PageRequest) (wire.Page[string], error) {
	return read(w.ledger, func() (wire.Page[string], error) { return w.chosenAt(c, q.States, q.Cursor), nil })
}

// chosenAt stops at what was the newest task at the first page, or a retry that fails at once would be retried for ever.
func (w workDesk) chosenAt(c *call, states []tasks.State, at wire.Cursor) (page wire.Page[string]) {
	last := cmp.Or(at.Last, w.registry.Serial())
	chosen, next := w.registry.Chosen(c.caller, states, at.Serial)
	for _, t := range chosen {
		if t.Serial <= last {
			page.Items = append(page.Items, t.ID)
		}
	}
	if next != 0 && next < last {
		page.Next = &wire.Cursor{Serial: next, Last: last}
	}
	return page
}

// cancelIn commits a page at a time. The queued go first, or they would start in the places
// of those at work, and the newest first, or they would be blocked by those that they run after.
func (w workDesk) cancelIn(c *call, states []tasks.State) ([]wire.Task, error) {
	ids, err := readPages(w.ledger, c, func(at wire.Cursor) wire.Page[string] { return w.chosenAt(c, states, at) })
	if err != nil {
		return nil, err
	}
	slices.Reverse(ids)
	var ended made
	for _, round := range [][]tasks.State{{tasks.Queued}, states} {
		for page := range slices.Chunk(ids, tasks.PageSize) {
			var refusal error
			err := w.apply(func(now time.Time) {
				refusal = w.cancelInto(&ended, now, c.caller, slices.DeleteFunc(slices.Clone(page), func(id string) bool {
					t := w.registry.Task(id)
					return t == nil || !t.IsIn(round) || !t.IsIn(states)
				}))
			})
			if err = cmp.Or(err, refusal); err != nil {
				return nil, err
			}
		}
	}
	slices.Reverse(ended.Tasks)
	return w.awaitCancelled(c, ended)
}

// inStates reports whether a child's row shows one of the states, for its task or its process.
func inStates(child wire.Child, states []tasks.State) bool {
	return slices.ContainsFunc(states, func(state tasks.State) bool {
		return child.IsIn(tasks.ProcessState(state)) || child.Task != nil && child.Task.State == state ||
			child.LastTask != nil && child.LastTask.State == state && child.LastTask.RetriedAs == ""
	})
}
