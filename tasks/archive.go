package tasks

import (
	"strings"

	"shepherd/mailbox"
)

// Archive holds finished records, so that a registry need not. It must hold
// all that Flush has given out by the time of the next command.
type Archive interface {
	// Child, Task and Message return nil for an id that is not there.
	Child(id string) *Child
	Task(id string) *Task
	Message(id string) *mailbox.Message
	// List returns up to limit entries of a list, from the one with this rank or the next.
	List(list string, from uint64, descending bool, limit int) []Entry
}

// cacheSize is about how many bytes of finished records a registry takes on before Shed drops them.
const cacheSize = 3 << 20

const recordSize = 1 << 10

// Child returns the child with this id, or nil.
func (r *Registry) Child(id string) *Child {
	if r.children[id] == nil && r.mayBeArchived(childPrefix, id) {
		if c := r.archive.Child(id); c != nil {
			r.indexChild(c)
			r.load(id)
		}
	}
	return r.children[id]
}

// Task returns the task with this id, or nil.
func (r *Registry) Task(id string) *Task {
	if r.tasks[id] == nil && r.mayBeArchived(taskPrefix, id) {
		if t := r.archive.Task(id); t != nil && r.indexTask(t) {
			r.load(id)
		}
	}
	return r.tasks[id]
}

// Message returns the message with this id, or nil.
func (r *Registry) Message(id string) *mailbox.Message {
	if r.messages[id] == nil && r.mayBeArchived(messagePrefix, id) {
		if m := r.archive.Message(id); m != nil {
			r.indexMessage(m)
			r.load(id)
		}
	}
	return r.messages[id]
}

func (r *Registry) mayBeArchived(prefix, id string) bool {
	return r.archive != nil && strings.HasPrefix(id, prefix) && !r.journal.forgotten[id]
}

// load lists a record that the totals include already.
func (r *Registry) load(id string) {
	r.enter(id, r.entriesOf(id))
	r.cached += r.sizeOf(id)
}

func (r *Registry) sizeOf(id string) int {
	if c := r.children[id]; c != nil {
		return recordSize + len(c.Activity.Response)
	} else if t := r.tasks[id]; t != nil {
		return recordSize + len(t.Text) + len(t.Result)
	}
	return recordSize + len(r.messages[id].Text)
}

// finished reports whether nothing will happen to a record unless a command names it.
func (r *Registry) finished(id string) bool {
	if c := r.children[id]; c != nil {
		return c.Ended() && !c.Untidy() && !c.standsAsService()
	} else if t := r.tasks[id]; t != nil {
		return t.State.Settled() && (t.Collected || t.Notice != "") && !t.Uninspected()
	}
	m := r.messages[id]
	return !m.Pending() && (!m.Unread() || m.ReplyTo == "")
}

// Shed lets the archive alone hold the finished records, once there are many
// in memory. Callers must not keep a finished record across it.
func (r *Registry) Shed() {
	if r.archive != nil && r.cached > cacheSize && len(r.journal.touched) == 0 {
		r.shed()
	}
}

func (r *Registry) shed() {
	needed := map[*Child]bool{}
	for id, t := range r.tasks {
		if r.finished(id) {
			delete(r.tasks, id)
			r.enter(id, nil)
		} else {
			needed[t.child] = true
		}
	}
	for id, c := range r.children {
		if r.finished(id) && !needed[c] {
			delete(r.children, id)
			delete(r.wholeInboxes, Caller{Herd: c.Herd, Party: id})
			r.enter(id, nil)
		}
	}
	// An inbox that is in use stays, as each delivery would read it again.
	for id, m := range r.messages {
		if r.finished(id) && (!m.Unread() || !r.wholeInboxes[m.Recipient()]) {
			r.inboxes.Remove(m)
			delete(r.messages, id)
			r.enter(id, nil)
		}
	}
	for party := range r.wholeInboxes {
		if r.inboxes[party] == nil {
			delete(r.wholeInboxes, party)
		}
	}
	r.cached = 0
}
