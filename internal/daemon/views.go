package daemon

import (
	"strconv"
	"strings"
	"time"

	"shepherd/internal/text/plain"
	"shepherd/internal/wire"
	"shepherd/mailbox"
	"shepherd/tasks"
)

// maxPreview is how much of a long text a child's view or a receipt carries.
const maxPreview = 2000

func preview(text string) string {
	if len(text) <= maxPreview {
		return text
	}
	return strings.ToValidUTF8(text[:maxPreview], "") + "…"
}

func (d *daemon) childView(c *tasks.Child, now time.Time) wire.Child {
	view := wire.Child{
		ID: c.ID, Name: c.Name, Label: c.Label, Herd: c.Herd, Parent: d.registry.NameOf(c.Parent), PID: c.PID,
		State: c.State, Since: c.Since, CreatedAt: c.CreatedAt, Stalled: d.registry.Stalled(c),
		Closing: c.Closing && !c.Ended(), ExitCode: c.ExitCode, Harness: c.Harness, Agent: c.Agent,
	}
	if d.registry.Child(c.Parent) != nil {
		view.ParentID = c.Parent
	}
	if c.Report.State == c.State {
		view.Source, view.Detail = c.Report.Source, c.Report.Text
	}
	if c.State == tasks.NeedsInput {
		view.Dialog = &wire.Dialog{ID: strconv.FormatUint(c.Report.Seq, 10), Kind: c.Report.Kind, Text: c.Report.Text}
	}
	if a := c.Activity; c.Harness != "" {
		view.Activity = &wire.Activity{
			Turns: a.Turns, ToolUses: a.ToolUses, ActiveTools: a.ActiveTools, Response: a.Response, Tokens: a.Tokens,
			ContextPercent: a.ContextPercent, Compactions: a.Compactions, Conversation: a.Conversation,
		}
	}
	if c.Worktree != nil {
		view.Worktree, view.Branch = c.Worktree.Path, c.Worktree.Branch
	}
	if unread := d.registry.Unread(tasks.Caller{Herd: c.Herd, Party: c.ID}); len(unread) > 0 {
		view.Mail = &wire.HeldMail{Unread: len(unread), Reason: d.registry.HeldFor(unread[0])}
	}
	if q := d.registry.QuestionFrom(c); q != nil {
		view.Question = new(d.receiptView(q))
	}
	if t := c.OpenTask(); t != nil {
		view.Task = d.openTaskView(t, now)
	} else if all := c.Tasks(); len(all) > 0 {
		view.LastTask = d.lastTaskView(all[len(all)-1])
	}
	return view
}

func (d *daemon) openTaskView(t *tasks.Task, now time.Time) *wire.OpenTask {
	view := &wire.OpenTask{
		ID: t.ID, State: t.State, Description: preview(t.Text), Label: t.Label,
		CreatedAt: t.CreatedAt, StartedAt: t.StartedAt, Reason: d.registry.Hold(t),
	}
	if q := d.registry.PendingFor(t); q != nil {
		view.Waiting = &wire.Waiting{
			Since: t.Episode.Since, Milliseconds: max(0, now.Sub(t.Episode.Since).Milliseconds()),
			PendingRequest: q.ID, On: q.ToName, Stale: t.Episode.Stale,
		}
		if other := d.registry.Child(q.To); other != nil && other.Label != "" {
			view.On += ": " + other.Label
		}
	}
	return view
}

// lastTaskView keeps the telling line of a result: a command's last, or an agent's first.
func (d *daemon) lastTaskView(t *tasks.Task) *wire.Task {
	view := d.taskView(t)
	if t.ExitCode != nil {
		view.Result = preview(plain.LastLine(t.Result))
	} else {
		view.Result = plain.FirstLine(preview(t.Result))
	}
	return &view
}

func (d *daemon) childViews(ids []string) []wire.Child {
	views, now := []wire.Child{}, time.Now()
	for _, id := range ids {
		if c := d.registry.Child(id); c != nil {
			views = append(views, d.childView(c, now))
		}
	}
	return views
}

func (d *daemon) taskView(t *tasks.Task) wire.Task {
	c := d.registry.Child(t.Child)
	view := wire.Task{
		ID: t.ID, Child: c.Name, ChildID: c.ID, Parent: d.registry.NameOf(t.Parent), Label: t.Label, State: t.State, After: t.After,
		CreatedAt: t.CreatedAt, StartedAt: t.StartedAt, EndedAt: t.EndedAt,
		Result: t.Result, Reason: t.Reason + d.registry.Hold(t), ExitCode: t.ExitCode, Collected: t.Collected, Changes: t.Changes,
	}
	if c.Worktree != nil {
		view.Worktree, view.Branch = c.Worktree.Path, c.Worktree.Branch
	}
	return view
}

func (d *daemon) taskViews(ids []string) []wire.Task {
	views := []wire.Task{}
	for _, id := range ids {
		if t := d.registry.Task(id); t != nil {
			views = append(views, d.taskView(t))
		}
	}
	return views
}

// messageView is a message for its reader.
func (d *daemon) messageView(m *mailbox.Message) wire.Message {
	view := wire.Message{
		ID: m.ID, Kind: m.Kind, Herd: m.Herd, From: m.FromName, To: m.ToName, Text: m.Text, SentAt: m.SentAt,
		Task: m.Task, ReplyTo: m.ReplyTo, Delivery: m.Delivery, Pending: m.Pending(),
	}
	if m.Unread() {
		view.Delivery = mailbox.Queued
	}
	return view
}

// receiptView is a message for its sender.
func (d *daemon) receiptView(m *mailbox.Message) wire.Message {
	view := d.messageView(m)
	view.Text, view.Reason = preview(m.Text), d.registry.HeldFor(m)
	if m.Unread() && (d.pulling[m.To] > 0 || d.claims[m.ID] > 0 || d.awaitedElsewhere(m)) {
		view.Reason = m.ToName + " is reading its mail"
	}
	return view
}
