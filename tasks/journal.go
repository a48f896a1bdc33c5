package tasks

import (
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
	Events    []Event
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
	touched    []string
	herds      []*Herd
	events     []Event
	alerts     []*mailbox.Message
	interrupts []*Child
}

// Flush returns the changes since the last Flush.
func (r *Registry) Flush() Changes {
	changes := Changes{
		Records: Records{Salt: r.salt, Serial: r.serial, Herds: r.journal.herds},
		Events:  r.journal.events, Alerts: r.journal.alerts, Interrupts: r.journal.interrupts,
	}
	seen := map[string]bool{}
	for _, id := range r.journal.touched {
		switch {
		case seen[id]:
		case r.children[id] != nil:
			changes.Children = append(changes.Children, r.children[id])
		case r.tasks[id] != nil:
			changes.Tasks = append(changes.Tasks, r.tasks[id])
		case r.messages[id] != nil:
			changes.Messages = append(changes.Messages, r.messages[id])
		default:
			changes.Forgotten = append(changes.Forgotten, id)
		}
		seen[id] = true
	}
	r.journal = journal{}
	return changes
}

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
	if c := r.children[m.To]; c != nil {
		event.Child, event.ChildID = c.Name, c.ID
	}
	r.journal.events = append(r.journal.events, event)
}
