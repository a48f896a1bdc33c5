package tasks

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"shepherd/mailbox"
)

const (
	// lull is how long a notice waits, for neighbours to join it and for a
	// flapping state to pass.
	lull = 500 * time.Millisecond
	// maxNotices is how many unread notices an inbox keeps; the oldest go first.
	maxNotices = 1000
	// maxNamed is how many outcomes a notice spells out.
	maxNamed = 20
)

// notify posts a notice to each of the parties, and raises one alert for it.
func (r *Registry) notify(draft mailbox.Message, parties ...string) (first *mailbox.Message) {
	draft.Kind, draft.From, draft.Quiet = mailbox.Notice, Person, true
	for _, party := range slices.Compact(parties) {
		draft.To = party
		m := r.post(draft)
		if first == nil {
			first = m
		}
		if inbox := r.Unread(m.Recipient()); len(inbox) > maxNotices {
			if unread := notices(inbox); len(unread) > maxNotices {
				r.dispose(unread[0], mailbox.Withdrawn, "")
			}
		}
	}
	r.journal.alerts = append(r.journal.alerts, first)
	return first
}

func notices(inbox []*mailbox.Message) []*mailbox.Message {
	return filter(inbox, func(m *mailbox.Message) bool { return m.Kind == mailbox.Notice })
}

// hasCopy reports whether party was sent the same notice as m's recipient.
// Copies are posted one after the other.
func (r *Registry) hasCopy(m *mailbox.Message, party string) bool {
	other := r.Message(r.idOf(messagePrefix, m.Serial+1))
	return other != nil && other.To == party && other.Kind == mailbox.Notice && other.SentAt.Equal(m.SentAt) &&
		excerpt(other.Text, receiptText) == excerpt(m.Text, receiptText)
}

// Announce posts at once the notice of a parent's outcomes that is waiting for neighbours.
func (r *Registry) Announce(now time.Time, parent Caller) {
	defer r.step(now)()
	r.announce(parent)
}

func (r *Registry) announce(parent Caller) {
	belongs := func(t *Task) bool { return t.Herd == parent.Herd && t.Parent == parent.Party }
	settled := filter(r.unannounced, belongs)
	if len(settled) == 0 {
		return
	}
	r.unannounced = slices.DeleteFunc(r.unannounced, belongs)
	draft := mailbox.Message{Herd: parent.Herd}
	var lines []string
	for _, t := range settled {
		draft.Outcomes = append(draft.Outcomes, t.ID)
	}
	completed := filter(settled, func(t *Task) bool { return t.State == Completed })
	failuresFirst := append(filter(settled, func(t *Task) bool { return t.State != Completed }), completed...)
	for _, t := range failuresFirst[:min(len(settled), maxNamed)] {
		lines = append(lines, t.headline())
	}
	if draft.Text = strings.Join(lines, "; "); len(settled) == 1 {
		draft.Task = settled[0].ID
	} else if len(settled) > maxNamed {
		draft.Text += fmt.Sprintf("; and %d more", len(settled)-maxNamed)
	}
	notice := r.notify(draft, parent.Party)
	for _, t := range settled {
		t.Notice = notice.ID
		r.touch(t.ID)
	}
}

func (t *Task) headline() string {
	line := t.child.Name + " " + t.verdict()
	if t.Landed != "" {
		line = t.child.Name + " landed"
	}
	if t.ExitCode != nil && *t.ExitCode != 0 {
		line += fmt.Sprintf(" with status %d", *t.ExitCode)
	}
	// A command line may hold what the command prints, and a notice holds no result.
	if t.ByExit && t.Label == excerpt(t.Text, defaultLabel) {
		return line + " (" + t.ID + ")"
	}
	return line + ": " + t.Label + " (" + t.ID + ")"
}

func (r *Registry) remindStale(t *Task) {
	t.Episode.Stale = true
	r.taskEvent("task.stale", t)
	q := r.PendingFor(t)
	text := fmt.Sprintf("%s has waited %s on %s (stale): %q", t.child.Name, span(r.now.Sub(t.Episode.Since)), q.ToName, excerpt(q.Text, maxLabel))
	if other := r.Child(q.To); other != nil {
		text += "; " + r.doing(other)
	}
	text += "; answer with: shepherd reply " + q.ID + " TEXT"
	r.notify(mailbox.Message{Herd: t.Herd, Text: text, Task: t.ID, HarnessOnly: true}, t.Parent, Person)
}

// doing says in a clause what a child is at.
func (r *Registry) doing(c *Child) string {
	t := c.OpenTask()
	switch {
	case c.Unreachable() && c.Job.ID != "":
		return c.Name + "'s job " + c.Job.ID + " is unreachable, as its node or its login node is"
	case c.Unreachable():
		return c.Name + "'s host " + c.Host + " is unreachable"
	case c.State == NeedsInput && c.Report.Text != "":
		return c.Name + " needs input: " + excerpt(c.Report.Text, maxLabel)
	case c.State == NeedsInput:
		return c.Name + " needs input"
	case r.Stalled(c) != "":
		return c.Name + " " + r.Stalled(c)
	case t != nil && t.Phase() == Limited:
		return c.Name + " is limited: " + excerpt(c.LastError(), maxLabel)
	case c.State == Working && t != nil && !t.StartedAt.IsZero():
		return fmt.Sprintf("%s is working on %q", c.Name, t.Label)
	case c.SettingUp:
		return c.Name + "'s worktree is being set up"
	case c.SetupFailure != "":
		return c.Name + " did not start, as " + c.SetupFailure
	case c.State == Exited:
		return c.Name + " has exited"
	default:
		return c.Name + " is " + words(c.State)
	}
}
