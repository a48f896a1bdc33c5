package tasks

import (
	"fmt"
	"reflect"
	"slices"
	"time"

	"shepherd/mailbox"
)

// Activity is what an agent's harness says about its work. A nil count is one
// that the harness cannot tell.
type Activity struct {
	Turns          *int     `json:"turns,omitempty"`
	ToolUses       *int     `json:"toolUses,omitempty"`
	Tokens         *int     `json:"tokens,omitempty"`
	ContextPercent *int     `json:"contextPercent,omitempty"`
	Compactions    *int     `json:"compactions,omitempty"`
	ActiveTools    []string `json:"activeTools,omitempty"`
	Response       string   `json:"response,omitempty"`
	Conversation   string   `json:"conversation,omitempty"`
	Transcript     string   `json:"transcript,omitempty"`
	// CostUSD is the sum of what the harness has stated.
	CostUSD *float64 `json:"costUsd,omitempty"`
	// Unpriced says that it has used tokens since it last stated a cost.
	Unpriced bool `json:"unpriced,omitempty"`
	// Error is what it says of a last turn that failed, and ResetsAt when the limit that stopped it ends.
	Error    string    `json:"error,omitempty"`
	ResetsAt time.Time `json:"resetsAt,omitzero"`
	// Offset is how many bytes of the transcript the counts cover.
	Offset int64 `json:"offset,omitempty"`
	// Since, if set, is when the child took up the transcript. What is older is not counted.
	Since time.Time `json:"since,omitzero"`
	// TranscriptCostUSD is the part of CostUSD that the transcript has stated as its total.
	TranscriptCostUSD float64 `json:"transcriptCostUsd,omitempty"`
	// Earlier are the last transcripts before this one, oldest first.
	Earlier []Transcript `json:"earlier,omitempty"`
}

// Transcript is one that an agent has left, with how much of it is counted.
type Transcript struct {
	Path    string    `json:"path"`
	Offset  int64     `json:"offset,omitempty"`
	CostUSD float64   `json:"costUsd,omitempty"`
	Since   time.Time `json:"since,omitzero"`
}

func (a Activity) turns() int { return count(a.Turns) }

// ToolEndedSince reports whether a tool call has ended since the earlier activity.
func (a Activity) ToolEndedSince(earlier Activity) bool {
	return count(a.ToolUses)-len(a.ActiveTools) > count(earlier.ToolUses)-len(earlier.ActiveTools)
}

func count(known *int) int {
	if known == nil {
		return 0
	}
	return *known
}

// SetActivity puts a harness's news on a child's record, and holds the child to its budget.
func (r *Registry) SetActivity(now time.Time, id string, activity Activity) {
	defer r.step(now)()
	c := r.Child(id)
	if c == nil || reflect.DeepEqual(c.Activity, activity) {
		return
	}
	compacted := count(activity.Compactions) > count(c.Activity.Compactions)
	c.Activity = activity
	r.touch(id)
	r.followLimit(c)
	if compacted {
		r.childEvent("child.compacted", c)
	}
	if t := c.OpenTask(); t != nil && t.Claimed == nil && !t.StartedAt.IsZero() && c.MaxTurns > 0 {
		r.enforceBudget(t, activity.turns()-t.Prodding.FirstTurn)
	}
}

func (r *Registry) enforceBudget(t *Task, used int) {
	switch c := t.child; {
	// A turn is counted before its tool calls run, and the last one may be the call to done.
	case used > c.MaxTurns+c.GraceTurns:
		reason := fmt.Sprintf("stopped after max_turns (%d) and grace_turns (%d)", c.MaxTurns, c.GraceTurns)
		if !c.OneShot && c.State == Working {
			r.journal.interrupts = append(r.journal.interrupts, c)
		}
		r.abort(t, Outcome{State: Failed, Code: codeMaxTurns, Reason: reason, Result: c.Activity.Response})
	case used >= c.MaxTurns && !t.Prodding.WrapUp:
		t.Prodding.WrapUp = true
		r.touch(t.ID)
		r.instruct(t, true, "You have used up your turns. Wrap up now, and report what you have with: shepherd done --task %s \"RESULT\"")
	}
}

// CutShort reports, once for a task, that an agent works on with the word to
// wrap up unread. If it takes no mail in mid-turn, that turn must be interrupted.
func (r *Registry) CutShort(now time.Time, id string) bool {
	defer r.step(now)()
	c := r.Child(id)
	if c == nil || c.State != Working {
		return false
	}
	t := c.OpenTask()
	if t == nil || !t.Prodding.WrapUp || t.Prodding.CutShort {
		return false
	}
	t.Prodding.CutShort = true
	r.touch(t.ID)
	return slices.ContainsFunc(r.Unread(c.address()), func(m *mailbox.Message) bool {
		return m.Kind == mailbox.Notice && m.Task == t.ID && m.Steer && m.Delivery == mailbox.Queued
	})
}
