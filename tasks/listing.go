package tasks

import (
	"math"
	"slices"
)

// PageSize is the most records that a command reads or changes of work that may be of any size.
const PageSize = 200

// Live returns the children of every herd that have not ended, oldest first.
func (r *Registry) Live() []*Child { return r.live }

// Open returns the unsettled tasks of every herd, oldest first.
func (r *Registry) Open() []*Task { return r.open }

// Children returns a herd's children, oldest first.
func (r *Registry) Children(herd string) []*Child {
	return recordsOf(r.ascending(childrenIn(herd), 0), r.Child, math.MaxInt)
}

// ChildrenAfter returns the page of Children that follows the one with this serial.
func (r *Registry) ChildrenAfter(herd string, serial uint64) []*Child {
	return recordsOf(r.ascending(childrenIn(herd), serial), r.Child, PageSize)
}

// Recent returns a herd's live children and its latest thousand, oldest first.
func (r *Registry) Recent(herd string) []*Child {
	return r.withLive(herd, recordsOf(r.descending(childrenIn(herd)), r.Child, 1000))
}

// Latest returns a herd's live children, so many of those that ended last, and
// as many again whose failure nobody has collected. The oldest come first. It
// counts the rest, and leaves out those that were replaced.
func (r *Registry) Latest(herd string, ended int) (children []*Child, older int) {
	if ended > 0 {
		children = recordsOf(r.descending(endedIn(herd)), r.Child, ended)
	}
	if ended > 0 && r.length(endedIn(herd)) > ended {
		children = append(children, r.failures(herd, ended)...)
	}
	children = r.withLive(herd, children)
	return children, r.length(endedIn(herd)) - len(filter(children, (*Child).Ended))
}

// failures gives the children of the newest tasks that went wrong and were not collected.
func (r *Registry) failures(herd string, limit int) (children []*Child) {
	for _, outcome := range []State{Failed, TimedOut, Blocked} {
		if len(children) < limit {
			for _, t := range recordsOf(r.descending(outcomesIn(herd, outcome)), r.Task, limit-len(children)) {
				children = append(children, t.child)
			}
		}
	}
	return filter(children, func(c *Child) bool { return !c.Replaced() })
}

func (r *Registry) withLive(herd string, children []*Child) []*Child {
	children = append(children, filter(r.live, func(c *Child) bool { return c.Herd == herd })...)
	slices.SortFunc(children, childOrder)
	return slices.Compact(children)
}

// Tasks returns a herd's tasks, oldest first: the uncollected ones, and if asked the collected ones too.
func (r *Registry) Tasks(herd string, collectedToo bool) []*Task {
	return r.allTasks(taskList(herd, collectedToo))
}

// TasksAfter returns the page of Tasks that follows the one with this serial.
func (r *Registry) TasksAfter(herd string, collectedToo bool, serial uint64) []*Task {
	return recordsOf(r.ascending(taskList(herd, collectedToo), serial), r.Task, PageSize)
}

func taskList(herd string, collectedToo bool) string {
	if collectedToo {
		return tasksIn(herd)
	}
	return uncollectedIn(herd)
}

// Owned returns a parent's tasks, oldest first: those that were collected, or the rest.
func (r *Registry) Owned(parent Caller, collected bool) []*Task {
	return r.allTasks(ownedBy(parent, collected))
}

// OwnedAfter returns the page of a parent's uncollected tasks that follows the one with this serial.
func (r *Registry) OwnedAfter(parent Caller, serial uint64) []*Task {
	return recordsOf(r.ascending(ownedBy(parent, false), serial), r.Task, PageSize)
}

// Uncollected counts a herd's tasks that have this outcome and were not collected.
func (r *Registry) Uncollected(herd string, outcome State) int {
	return r.length(outcomesIn(herd, outcome))
}

// TaskIDs names a child's tasks, oldest first, and reads none of them.
func (r *Registry) TaskIDs(herd, child string) (ids []string) {
	if c := r.LookUpChild(herd, child); c != nil {
		for entry := range r.ascending(tasksOf(c.ID), 0) {
			ids = append(ids, entry.ID)
		}
	}
	return ids
}
