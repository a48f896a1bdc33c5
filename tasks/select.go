package tasks

import (
	"slices"
)

// IsIn reports whether a task is the latest attempt at its work, and in one of the states.
func (t *Task) IsIn(states []State) bool {
	return t.Successor == "" && slices.Contains(states, t.State)
}

// TasksIn returns those of a herd's tasks that are in one of the states, from among the page that follows this
// serial. It also gives the serial that the next page follows, or 0 after the last.
func (r *Registry) TasksIn(herd string, states []State, serial uint64) (page []*Task, next uint64) {
	if slices.ContainsFunc(states, State.Settled) {
		page = r.TasksAfter(herd, true, serial)
	} else {
		page = filter(r.open, func(t *Task) bool { return t.Herd == herd && t.Serial > serial })
	}
	if len(page) >= PageSize {
		page, next = page[:PageSize], page[PageSize-1].Serial
	}
	return filter(page, func(t *Task) bool { return t.IsIn(states) }), next
}

// Chosen is TasksIn for a command that changes the tasks. The person chooses among all, and
// any other caller among its own and those below it, so that it cannot end a stranger's work unawares.
func (r *Registry) Chosen(caller Caller, states []State, serial uint64) (page []*Task, next uint64) {
	page, next = r.TasksIn(caller.Herd, states, serial)
	return filter(page, func(t *Task) bool { return caller.Party == Person || r.isBelow(caller, t.Parent) }), next
}

// isBelow is governs for a caller that may be an owner.
func (r *Registry) isBelow(caller Caller, party string) bool {
	for party != caller.Party && r.Child(party) != nil {
		party = r.Child(party).Parent
	}
	return party == caller.Party
}

// ClearableIn is ClearableAfter for the tasks that are Chosen by their states.
func (r *Registry) ClearableIn(caller Caller, states []State, serial uint64) (sweep Sweep, next uint64) {
	page, next := r.Chosen(caller, states, serial)
	clearable := func(t *Task) bool { return r.checkClear(caller, t) == nil }
	page = filter(page, clearable)
	// An earlier attempt would become the latest again, and be taken for work that is still to do.
	for i := 0; i < len(page); i++ {
		t := page[i]
		page = append(page, filter(r.allTasks(referrersOf(t.ID)), func(earlier *Task) bool { return earlier.Successor == t.ID && clearable(earlier) })...)
	}
	return r.sweepOf(page, nil), next
}

// Serial is that of the newest record.
func (r *Registry) Serial() uint64 { return r.serial }
