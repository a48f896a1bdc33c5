package tasks

import (
	"time"

	"shepherd/mailbox"
)

// sight says whether a person has seen the end of a turn that they asked for. It is empty if they have.
type sight string

const (
	inDoubt sight = "in_doubt"
	unseen  sight = "unseen"
)

// ownTurn is the latest turn whose prompt a person typed.
type ownTurn struct {
	BeganAt time.Time `json:"beganAt"`
	EndedAt time.Time `json:"endedAt,omitzero"`
	// Turn is the child's count of ended turns after it.
	Turn  uint64 `json:"turn,omitempty"`
	Sight sight  `json:"sight,omitempty"`
}

// followOwnTurn takes the report that has replaced an earlier one.
func (r *Registry) followOwnTurn(c *Child, earlier Report) {
	now, own := c.Report, &c.OwnTurn
	// An agent that works with no task and no mail has the prompt of its command line.
	atLaunch := c.Harness != "" && c.Parent == Person && c.LatestTask == "" && !c.Watch.Mailed && own.EndedAt.IsZero() &&
		(now.TurnEnd == "done" || now.TurnEnd == "error")
	ended := now.Turns > earlier.Turns
	if !now.OwnTurn && !atLaunch || !ended && now.State != Working {
		return
	}
	if own.BeganAt.IsZero() || !own.EndedAt.IsZero() {
		*own = ownTurn{BeganAt: r.now}
	}
	if ended {
		own.EndedAt, own.Turn, own.Sight = r.now, now.Turns, inDoubt
	}
}

// Unseen reports whether a turn that a person asked for has ended out of their sight.
func (c *Child) Unseen() bool { return c.OwnTurn.Sight == unseen && !c.Ended() && !c.Closing }

// AwaitsSight reports whether Sighted should be told of the child, and for which turn.
func (c *Child) AwaitsSight() (turn uint64, awaits bool) {
	return c.OwnTurn.Turn, c.OwnTurn.Sight != "" && !c.Ended() && !c.Closing
}

// Sighted records whether a person could see the child after that turn. The first no is announced.
func (r *Registry) Sighted(now time.Time, id string, turn uint64, seen bool) {
	defer r.step(now)()
	c := r.Child(id)
	if c == nil {
		return
	}
	switch awaited, awaits := c.AwaitsSight(); {
	case !awaits || awaited != turn:
	case seen && c.Unseen():
		c.OwnTurn.Sight = ""
		r.childEvent("child.seen", c)
	case seen:
		c.OwnTurn.Sight = ""
		r.touch(id)
	case !c.Unseen():
		c.OwnTurn.Sight = unseen
		r.childEvent("child.unseen", c)
		if c.Report.TurnEnd != "error" { // which has a notice of its own
			c.Watch.UnseenNotice = r.notify(mailbox.Message{Herd: c.Herd, Text: c.Name + " has finished your prompt; see it with: shepherd open " + c.Name}, Person).ID
		}
	}
	if m := r.Message(c.Watch.UnseenNotice); m != nil && m.Delivery == mailbox.Queued && c.OwnTurn.Sight == "" {
		r.dispose(m, mailbox.Withdrawn, "")
	}
}
