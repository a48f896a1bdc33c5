package daemon

import (
	"time"

	"shepherd/internal/wire"
	"shepherd/tasks"
)

// maxEndedRows is more than the lists of a few herds have.
const maxEndedRows = 1000

// endedRows keeps the views of ended children, by id. Each list would otherwise
// read their whole results and inboxes from the store, to show a line and a count.
type endedRows map[string]wire.Child

// of must not be called while a change is yet to be committed.
func (rows endedRows) of(v views, children []*tasks.Child) []wire.Child {
	if len(rows) > maxEndedRows {
		clear(rows)
	}
	shown, now := make([]wire.Child, len(children)), time.Now()
	for i, c := range children {
		var kept bool
		if shown[i], kept = rows[c.ID]; !kept {
			// A task that could not be read must fail the next list too.
			if shown[i] = v.child(c, now); c.Ended() && (shown[i].LastTask != nil || c.LatestTask == "") {
				rows[c.ID] = shown[i]
			}
		}
	}
	return shown
}

func (rows endedRows) react(changes tasks.Changes) {
	for _, c := range changes.Children {
		delete(rows, c.ID)
	}
	for _, t := range changes.Tasks {
		delete(rows, t.Child)
	}
	for _, m := range changes.Messages {
		delete(rows, m.To)
		delete(rows, m.From)
	}
	for _, event := range changes.Events {
		// A row also names its parent.
		if event.Type == "child.cleared" || event.Type == "task.cleared" {
			clear(rows)
			return
		}
	}
}
