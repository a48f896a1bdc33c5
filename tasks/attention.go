package tasks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"shepherd/mailbox"
)

const (
	// A dialog that comes back within dialogMemory is announced again only once it has lasted for flapLull.
	dialogMemory = 5 * time.Minute
	flapLull     = time.Minute
	// lingerLimit is how long an idle agent's work in the background may hold a place in the queue.
	lingerLimit = 30 * time.Minute
	maxResponse = 2000
	maxError    = 500
)

// watch is what the registry remembers in order to speak of a child once.
type watch struct {
	// Busy means that the child may still be at a task that was ended for it.
	Busy bool `json:"busy,omitempty"`
	// Prompted is the count of ended turns when the child last got mail.
	Prompted uint64 `json:"prompted,omitempty"`
	// Mailed and Worked say that it has ever had mail, and ever said that it works.
	Mailed bool `json:"mailed,omitempty"`
	Worked bool `json:"worked,omitempty"`
	// FailedTurn is the last turn whose error was dealt with, and Error what the last turn's report said of its own.
	FailedTurn uint64 `json:"failedTurn,omitempty"`
	Error      string `json:"error,omitempty"`
	// Metered is the task that its activity counts for, and UnseenNotice the last that told of a person's turn.
	Metered      string `json:"metered,omitempty"`
	UnseenNotice string `json:"unseenNotice,omitempty"`
	// The last dialog that was seen, and when its text was announced.
	DialogSeq  uint64    `json:"dialogSeq,omitempty"`
	DialogText string    `json:"dialogText,omitempty"`
	DialogAt   time.Time `json:"dialogAt,omitzero"`
}

// prodding is what an agent has been told about finishing one task.
type prodding struct {
	// FirstTurn is the agent's count of turns when the task started.
	FirstTurn int  `json:"firstTurn,omitempty"`
	Reminded  bool `json:"reminded,omitempty"`
	Escalated bool `json:"escalated,omitempty"`
	WrapUp    bool `json:"wrapUp,omitempty"`
	CutShort  bool `json:"cutShort,omitempty"`
	// Lingered means that it has been idle for lingerLimit beside work in the background.
	Lingered bool `json:"lingered,omitempty"`
}

// abandoned returns the task that an agent has left open at the end of its
// turn, with nothing on its way that would wake it.
func (r *Registry) abandoned(c *Child) *Task {
	t := c.OpenTask()
	if !c.Typed || c.State != Idle || c.Report.Turns <= c.Watch.Prompted || t == nil || t.State != Running || t.Claimed != nil {
		return nil
	}
	if r.length(subtasksOf(c.ID)) > 0 || slices.ContainsFunc(r.Unread(c.address()), c.Takes) {
		return nil
	}
	return t
}

// Takes reports whether a message is one to be given to the child, not left for it to pull.
func (c *Child) Takes(m *mailbox.Message) bool {
	return (c.Typed || m.Steer) && (!m.Quiet || c.Wake) && (!m.HarnessOnly || c.Harness != "")
}

// Stalled says why an idle agent needs a person, or is empty if it does not.
func (r *Registry) Stalled(c *Child) string {
	switch t := r.abandoned(c); {
	case r.stoppedOnError(c):
		return strings.TrimSuffix("stopped on an error: "+excerpt(c.LastError(), maxError), ": ")
	case t == nil:
		return ""
	case c.Report.TurnEnd == "done" && t.Prodding.Escalated:
		return "ended its turn without calling done"
	default:
		return ""
	}
}

// stoppedOnError reports whether an agent has left a task open on an error that Shepherd does not wait out.
func (r *Registry) stoppedOnError(c *Child) bool {
	t := c.OpenTask()
	if !c.Typed || !c.failedTurn() || t == nil || t.State != Running || t.Phase() != "" || slices.ContainsFunc(r.Unread(c.address()), c.Takes) {
		return false
	}
	// The text may come a moment after the report, from the transcript.
	return c.LastError() != "" || c.Harness == "" || c.Described || c.Watch.FailedTurn == c.Report.Turns
}

// NeedsPerson reports whether a child cannot go on until a person acts.
func (r *Registry) NeedsPerson(c *Child) bool {
	return !c.Closing && (c.State == NeedsInput || r.Stalled(c) != "")
}

// concern returns what must be said about a child once its state has lasted, or nil.
func (r *Registry) concern(c *Child) func(*Registry, *Child) {
	switch {
	case c.Closing:
	case c.State == NeedsInput && c.Report.Seq != c.Watch.DialogSeq:
		return (*Registry).announceDialog
	case c.State != Idle:
	case c.Report.TurnEnd == "error" && c.Report.Turns > c.Watch.FailedTurn:
		return (*Registry).announceError
	case c.besideBackground():
		if t := r.abandoned(c); t != nil && !t.Prodding.Lingered {
			return (*Registry).announceLingering
		}
	case c.Report.TurnEnd == "done":
		if t := r.abandoned(c); t != nil && !t.Prodding.Escalated {
			return (*Registry).prod
		}
	}
	return nil
}

func (r *Registry) parentOf(c *Child) (party, task string) {
	if t := r.current(c); t != nil {
		return t.Parent, t.ID
	}
	return c.Parent, ""
}

// flaps reports whether a child is back at a dialog that was announced a moment ago.
func (c *Child) flaps() bool {
	return c.State == NeedsInput && c.Watch.DialogText == c.Report.Text && c.Since.Sub(c.Watch.DialogAt) < dialogMemory
}

func (r *Registry) announceDialog(c *Child) {
	w := &c.Watch
	w.DialogSeq = c.Report.Seq
	r.touch(c.ID)
	w.DialogText, w.DialogAt = c.Report.Text, r.now
	parent, task := r.parentOf(c)
	text := r.doing(c) + "; answer with: shepherd open " + c.Name
	r.notify(mailbox.Message{Herd: c.Herd, Text: text, Task: task, HarnessOnly: true}, parent, Person)
}

func (r *Registry) announceError(c *Child) {
	c.Watch.FailedTurn = c.Report.Turns
	r.touch(c.ID)
	parent, task := r.parentOf(c)
	text := c.Name + " stopped on an error: " + cmp.Or(excerpt(c.LastError(), maxError), "its turn failed")
	if t := c.OpenTask(); t != nil && t.Limit != nil && t.Limit.Spent {
		text += "; it has not passed within error_patience"
	}
	text += "; look with: shepherd open " + c.Name
	r.notify(mailbox.Message{Herd: c.Herd, Text: text, Task: task, HarnessOnly: true}, parent, Person)
}

func (c *Child) besideBackground() bool { return c.State == Idle && c.Report.Kind == "background" }

// announceLingering says nothing to the agent: a long build will wake it, though a server never does.
func (r *Registry) announceLingering(c *Child) {
	t := c.OpenTask()
	t.Prodding.Lingered = true
	r.touch(t.ID)
	text := fmt.Sprintf("%s has been idle for %s with its task open, beside work in the background that may never end; look with: shepherd open %s", c.Name, span(lingerLimit), c.Name)
	r.notify(mailbox.Message{Herd: c.Herd, Text: text, Task: t.ID}, t.Parent)
}

// prod reminds an agent once to call done, and then tells its parent.
func (r *Registry) prod(c *Child) {
	t := c.OpenTask()
	r.touch(t.ID)
	if !t.Prodding.Reminded {
		t.Prodding.Reminded = true
		r.instruct(t, false, "Your task is still open. If it is finished, call: shepherd done --task %s \"RESULT\". "+
			"If you need something, call: shepherd ask parent \"QUESTION\".")
		return
	}
	t.Prodding.Escalated = true
	text := c.Name + " ended its turn without calling done, even after a reminder"
	if response := c.lastResponse(); response != "" {
		text += "; its last response: " + excerpt(response, maxResponse)
	}
	text += "; go to it with: shepherd open " + c.Name
	r.notify(mailbox.Message{Herd: c.Herd, Text: text, Task: t.ID, HarnessOnly: true}, t.Parent)
}

// lastResponse prefers a harness's word to a report's, and that to what was read off the screen.
func (c *Child) lastResponse() string {
	if c.Harness != "" && !c.Described {
		return cmp.Or(c.Activity.Response, c.Report.Text)
	}
	return cmp.Or(c.Report.Text, c.Activity.Response)
}

func (r *Registry) instruct(t *Task, steer bool, format string) {
	r.post(mailbox.Message{
		Kind: mailbox.Notice, Herd: t.Herd, From: Person, To: t.Child, Task: t.ID, Steer: steer, Text: fmt.Sprintf(format, t.ID),
	})
}
