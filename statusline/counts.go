// Package statusline turns a plain snapshot of a herd into the line of counts
// and a row for each child, and publishes the line. Nothing that it takes has
// room for a pane's id or any other.
package statusline

import (
	"strconv"
	"strings"
	"time"

	"shepherd/tasks"
)

// Child is what a glance shows of one child.
type Child struct {
	Name, Label string
	// Depth is how far the row is nested under others.
	Depth   int
	Process tasks.ProcessState
	// Task is the state of the open task, or in a row, failing that, of the last one.
	Task tasks.State
	// Qualifier adds to that what the task is busy with, or what stands behind its outcome.
	Qualifier string
	// Warning goes before the activity.
	Warning     string
	NeedsPerson bool
	Stale       bool
	// Limited means that its task waits for an error to pass, and Unseen that a person has yet to see their own turn.
	Limited, Unseen bool
	// WaitingOn is the recipient's name, then its label if it has one.
	WaitingOn       string
	Waited, Elapsed time.Duration
	// Activity is the last thing that it did, or its result.
	Activity                      string
	Turns, Tokens, ContextPercent *int
	// Cost is in its currency, as in "$0.42".
	Harness, Branch, Cost string
	// Changed is the size of its work, and Passed whether that passed its check, if it has had one.
	Changed   *tasks.Size
	Passed    *bool
	Conflicts bool
	// Service says how a service stands, as in "ready" or "down", and is empty for any other child.
	Service string
	// Failure says how it ended badly where no task tells that, as in "status 1".
	Failure string
	// Host is the other machine on which it runs, and Unreachable means that the link to that is down.
	Host        string
	Unreachable bool
}

// Counts sums up a herd.
type Counts struct {
	Working    int `json:"working"`
	Waiting    int `json:"waiting"`
	Stale      int `json:"stale"`
	NeedsInput int `json:"needsInput"`
	Queued     int `json:"queued"`
	Completed  int `json:"completed"`
	Failed     int `json:"failed"`
	Blocked    int `json:"blocked"`
	TimedOut   int `json:"timedOut"`
	Cancelled  int `json:"cancelled"`
	Limited    int `json:"limited"`
	Unseen     int `json:"unseen"`
	// Down counts the services that ended unasked.
	Down int `json:"down"`
	// Unreachable counts the children whose host's link is down, which are in no other count.
	Unreachable int `json:"unreachable"`
}

// Add counts a child once if it has open work, and once if it is unseen.
func (c *Counts) Add(child Child) {
	if child.Unseen {
		c.Unseen++
	}
	switch {
	case child.NeedsPerson:
		c.NeedsInput++
	case child.Limited:
		c.Limited++
	case child.Task == tasks.Waiting:
		c.Waiting++
		if child.Stale {
			c.Stale++
		}
	case child.Task == tasks.Created, child.Task == tasks.Running, child.Process == tasks.Working,
		child.Process == tasks.Starting && child.Task != tasks.Queued:
		c.Working++
	}
}

// Line reads like "2 working · 1 waiting", and is empty with nothing to count.
func (c Counts) Line(style Style) string { return strings.Join(c.Phrases(style), style.Separator()) }

// Phrases are the parts of the line.
func (c Counts) Phrases(style Style) []string {
	if c == (Counts{}) {
		return nil
	}
	phrase := func(n int, what string, t Tone) string {
		if n == 0 {
			t = Faint
		}
		return style.Paint(t, strconv.Itoa(n)+" "+what)
	}
	parts := []string{phrase(c.Working, "working", Busy), phrase(c.Waiting, "waiting", Patient)}
	if c.Stale > 0 {
		parts[1] += " " + style.Paint(Urgent, "("+strconv.Itoa(c.Stale)+" stale)")
	}
	for _, count := range []struct {
		n    int
		what string
		tone Tone
	}{
		{c.NeedsInput, "needs input", Urgent}, {c.Down, "down", Bad}, {c.Unseen, "unseen", Urgent}, {c.Unreachable, "unreachable", Urgent}, {c.Limited, "limited", Patient},
		{c.Queued, "queued", Faint}, {c.Completed, "completed", Good},
		{c.Failed, "failed", Bad}, {c.Blocked, "blocked", Bad}, {c.TimedOut, "timed out", Bad}, {c.Cancelled, "cancelled", Faint},
	} {
		if count.n > 0 {
			parts = append(parts, phrase(count.n, count.what, count.tone))
		}
	}
	return parts
}
