package tasks

import (
	"maps"
	"slices"
	"time"

	"shepherd/mailbox"
)

// Event is one line of a herd's event log. The store numbers it.
type Event struct {
	Seq     uint64    `json:"seq"`
	At      time.Time `json:"at"`
	Type    string    `json:"type"`
	Herd    string    `json:"herd"`
	Child   string    `json:"child,omitempty"`
	ChildID string    `json:"childId,omitempty"`
	Task    string    `json:"task,omitempty"`
	Message string    `json:"message,omitempty"`
	State   string    `json:"state,omitempty"`
}

// Changes is what the commands since the last Flush did.
type Changes struct {
	Records
	// Forgotten holds the ids of the records that are gone.
	Forgotten []string
	// Entries says, by id, which of an Archive's lists each changed record now belongs in.
	Entries map[string][]Entry
	Events  []Event
	// Alerts are the notices and questions that a person should hear of now.
	Alerts []*mailbox.Message
	// Interrupts are the agents whose turn must be stopped.
	Interrupts []*Child
}

// Empty reports whether nothing changed.
func (c Changes) Empty() bool {
	return len(c.Herds)+len(c.Children)+len(c.Tasks)+len(c.Messages)+len(c.Forgotten)+len(c.Events) == 0
}

type journal struct {
	touched []string
	// listed is how many of those the lists reflect.
	listed     int
	forgotten  map[string]bool
	totals     []string
	herds      []*Herd
	events     []Event
	alerts     []*mailbox.Message
	interrupts []*Child
}

// Flush returns the changes since the last Flush.
func (r *Registry) Flush() Changes {
	r.relist()
	changes := Changes{
		Records: Records{Salt: r.salt, Serial: r.serial, Herds: r.journal.herds, Totals: map[string]int{}},
		Entries: map[string][]Entry{}, Events: r.journal.events, Alerts: r.journal.alerts, Interrupts: r.journal.interrupts,
	}
	for _, list := range r.journal.totals {
		changes.Totals[list] = r.totals[list]
	}
	seen := map[string]bool{}
	for _, id := range r.journal.touched {
		if seen[id] {
			continue
		}
		switch seen[id] = true; {
		case r.children[id] != nil:
			changes.Children = append(changes.Children, r.children[id])
		case r.tasks[id] != nil:
			changes.Tasks = append(changes.Tasks, r.tasks[id])
		case r.messages[id] != nil:
			changes.Messages = append(changes.Messages, r.messages[id])
		default:
			changes.Forgotten = append(changes.Forgotten, id)
			continue
		}
		if changes.Entries[id] = []Entry{{Unfinished, r.entries[id][0].Rank, id}}; r.finished(id) {
			changes.Entries[id] = r.entries[id]
			r.cached += r.sizeOf(id)
		}
	}
	r.journal = journal{}
	return changes
}

// Rewrite makes the next Flush give every record in memory, and every total, as for a new Archive.
func (r *Registry) Rewrite() {
	r.relist()
	r.journal.touched = slices.AppendSeq(r.journal.touched, maps.Keys(r.entries))
	r.journal.listed = len(r.journal.touched)
	r.journal.herds, r.journal.totals = slices.Collect(maps.Values(r.herds)), slices.Collect(maps.Keys(r.totals))
}

// forget keeps a record that was dropped from coming back out of the archive.
func (r *Registry) forget(id string) {
	if r.journal.forgotten == nil {
		r.journal.forgotten = map[string]bool{}
	}
	r.journal.forgotten[id] = true
	r.touch(id)
}

// touch must follow each change to a record.
func (r *Registry) touch(id string) { r.journal.touched = append(r.journal.touched, id) }

func (r *Registry) childEvent(kind string, c *Child) {
	r.touch(c.ID)
	r.journal.events = append(r.journal.events, Event{
		At: r.now, Type: kind, Herd: c.Herd, Child: c.Name, ChildID: c.ID, State: string(c.State),
	})
}

func (r *Registry) taskEvent(kind string, t *Task) {
	r.touch(t.ID)
	r.journal.events = append(r.journal.events, Event{
		At: r.now, Type: kind, Herd: t.Herd, Child: t.child.Name, ChildID: t.Child, Task: t.ID, State: string(t.State),
	})
}

func (r *Registry) messageEvent(kind string, m *mailbox.Message) {
	r.touch(m.ID)
	event := Event{At: r.now, Type: kind, Herd: m.Herd, Task: m.Task, Message: m.ID, State: string(m.Delivery)}
	if c := r.Child(m.To); c != nil {
		event.Child, event.ChildID = c.Name, c.ID
	}
	r.journal.events = append(r.journal.events, event)
}
