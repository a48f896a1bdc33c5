package daemon

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"shepherd/internal/launch"
	"shepherd/internal/launch/harness"
	"shepherd/internal/text/plain"
	"shepherd/internal/wire"
	"shepherd/mailbox"
	"shepherd/statusline"
	"shepherd/tasks"
)

// maxPreview is how much of a long text a child's view or a receipt carries.
const maxPreview = 2000

func preview(text string) string { return plain.Clip(text, maxPreview) }

// lastPart is up to limit bytes of the end of some output.
func lastPart(output string, limit int) string {
	output = strings.TrimSuffix(output, "\n")
	return strings.ToValidUTF8(output[max(len(output)-limit, 0):], "")
}

// views turns records into answers, under the lock.
type views struct {
	registry *tasks.Registry
	courier  *courier
	stepper  *stepper
}

func (v views) child(c *tasks.Child, now time.Time) wire.Child {
	view := wire.Child{
		ID: c.ID, Name: c.Name, Label: c.Label, Herd: c.Herd, Parent: v.registry.NameOf(c.Parent), PID: c.PID,
		State: c.State, Since: c.Since, CreatedAt: c.CreatedAt, Stalled: v.registry.Stalled(c),
		Closing: c.Closing && !c.Ended(), NeverRan: c.Ended() && !c.Started, ExitCode: c.ExitCode, Harness: cmp.Or(c.Alias, c.Harness), Agent: c.Agent,
	}
	if view.Dir, view.Repository, view.Step = c.Dir, c.Checkout, v.stepper.showing[c.ID]; c.Command != "" {
		view.Command = strings.Split(c.Command, "\x00")
	}
	if c.SetupFailure != "" {
		view.Step, view.Detail = launch.SetupStep, c.SetupFailure
	}
	for _, conflict := range c.Conflicts {
		view.Conflicts = append(view.Conflicts, wire.Conflict{With: conflict.With, Files: conflict.Files})
	}
	if v.registry.Child(c.Parent) != nil {
		view.ParentID = c.Parent
	}
	if c.Report.State == c.State {
		view.Source, view.Detail = c.Report.Source, c.Report.Text
	}
	if c.State == tasks.NeedsInput {
		view.Dialog = &wire.Dialog{ID: strconv.FormatUint(c.Report.Seq, 10), Kind: c.Report.Kind, Text: c.Report.Text}
	}
	if a := c.Activity; c.Harness != "" && !c.Described {
		view.Activity = &wire.Activity{
			CostUSD: a.CostUSD,
			Turns:   a.Turns, ToolUses: a.ToolUses, ActiveTools: a.ActiveTools, Response: a.Response, Tokens: a.Tokens,
			ContextPercent: a.ContextPercent, Compactions: a.Compactions, Conversation: a.Conversation,
		}
	}
	if w := c.Worktree; w != nil {
		view.Worktree, view.Branch, view.Dir, view.Target = w.Path, w.Branch, cmp.Or(w.Dir, w.Path), w.Target
		if !w.Empty && w.Size.Files > 0 {
			view.Changed = new(w.Size)
		}
	}
	if unread := v.registry.Unread(addressOf(c)); len(unread) > 0 {
		view.Mail = &wire.HeldMail{Unread: len(unread), Reason: v.registry.HeldFor(unread[0])}
	}
	if q := v.registry.QuestionFrom(c); q != nil {
		view.Question = new(v.receipt(q))
	}
	if t := c.OpenTask(); t != nil {
		view.Task = v.openTask(t, now)
	} else if t := v.registry.Task(c.LatestTask); t != nil {
		view.LastTask = v.lastTask(t)
	}
	if own := c.OwnTurn; !own.BeganAt.IsZero() && view.Task == nil && (view.LastTask == nil || view.LastTask.EndedAt.Before(own.BeganAt)) {
		view.OwnTurn = &wire.OwnTurn{BeganAt: own.BeganAt, EndedAt: own.EndedAt}
	}
	view.Unseen, view.Error, view.Closed = c.Unseen(), preview(c.LastError()), c.Closing && c.Ended()
	if c.Replaced() {
		view.ReplacedBy = c.Successor
	}
	view.Host, view.UnreachableSince, view.Job, view.Detail = launch.Elsewhere(c.Host), c.UnreachableSince, c.Job.ID, cmp.Or(view.Detail, c.PendingReason())
	if view.Replaces = c.Replaces; c.Service != nil {
		view.Service = &wire.Service{
			Ready: c.Ready(), Restarts: c.Service.Restarts, Down: c.Down(), Reason: v.registry.ServiceReason(c), Port: c.Service.Port, Procfile: c.Service.Procfile,
		}
		if c.Down() {
			view.Service.RestartAt = c.Service.RestartAt
		}
	}
	return view
}

func (v views) openTask(t *tasks.Task, now time.Time) *wire.OpenTask {
	view := &wire.OpenTask{
		ID: t.ID, State: t.State, Phase: t.Phase(), Description: preview(t.Text), Label: t.Label,
		CreatedAt: t.CreatedAt, StartedAt: t.StartedAt, Check: wire.CheckOf(t), RetryAt: t.RetryAt(),
	}
	view.Code, view.Reason = v.registry.Reason(t)
	view.NotBefore, view.Retried = t.NotBefore, t.Failures
	if view.Check != nil {
		view.Check.Output = lastPart(view.Check.Output, maxPreview)
	}
	if q := v.registry.PendingFor(t); q != nil {
		view.Waiting = &wire.Waiting{
			Since: t.Episode.Since, Milliseconds: max(0, now.Sub(t.Episode.Since).Milliseconds()),
			PendingRequest: q.ID, On: q.ToName, Stale: t.Episode.Stale,
		}
		if other := v.registry.Child(q.To); other != nil && other.Label != "" {
			view.On += ": " + other.Label
		}
	}
	return view
}

// lastTask keeps the telling line of a result: a command's last, or an agent's first.
func (v views) lastTask(t *tasks.Task) *wire.Task {
	view := v.task(t)
	if view.Check != nil {
		view.Check.Output = lastPart(view.Check.Output, maxPreview)
	}
	if t.ExitCode != nil {
		view.Result = preview(plain.LastLine(t.Result))
	} else {
		view.Result = plain.FirstLine(preview(t.Result))
	}
	return &view
}

// children leaves out those that were replaced.
func (v views) children(records []*tasks.Child) (shown []wire.Child) {
	now := time.Now()
	for _, c := range records {
		if !c.Replaced() {
			shown = append(shown, v.child(c, now))
		}
	}
	return shown
}

func (v views) task(t *tasks.Task) wire.Task { return wire.TaskOf(v.registry, t) }

// tasksByID takes the lock itself, for a page at a time.
func (v views) tasksByID(l *ledger, ids []string) ([]wire.Task, error) {
	return readEach(l, ids, func(id string) (view wire.Task, found bool, _ error) {
		if t := v.registry.Task(id); t != nil {
			return v.task(t), true, nil
		}
		return view, false, nil
	})
}

// message is a message for its reader.
func (v views) message(m *mailbox.Message) wire.Message {
	view := wire.Message{
		ID: m.ID, Kind: m.Kind, Herd: m.Herd, From: m.FromName, To: m.ToName, Text: m.Text, SentAt: m.SentAt,
		Task: m.Task, ReplyTo: m.ReplyTo, Delivery: m.Delivery, Pending: m.Pending(),
	}
	if m.Unread() {
		view.Delivery = mailbox.Queued
	}
	return view
}

// receipt is a message for its sender.
func (v views) receipt(m *mailbox.Message) wire.Message {
	view := v.message(m)
	view.Text, view.Reason = preview(m.Text), v.registry.HeldFor(m)
	c := v.registry.Child(m.To)
	awaitsResponse := c != nil && c.State == tasks.Working && harness.Name(c.Harness).Channel() == harness.FeedChannel
	if m.Unread() && (v.courier.pulling[m.To] > 0 || v.courier.claimed(m) && !awaitsResponse) {
		view.Reason = m.ToName + " is taking it now"
	}
	return view
}

func (v views) counts(herds ...string) (counts statusline.Counts) {
	for _, herd := range herds {
		for _, c := range v.registry.Live() {
			if c.Herd == herd && c.Unreachable() {
				counts.Unreachable++
			}
			if c.Herd != herd || c.Closing || c.Unreachable() {
				continue
			} else if c.PendingReason() != "" {
				counts.Queued++
				continue
			}
			glance := statusline.Child{Process: c.State, NeedsPerson: v.registry.NeedsPerson(c), Unseen: c.Unseen()}
			if t := c.OpenTask(); t != nil {
				glance.Task, glance.Stale, glance.Limited = t.State, t.Episode != nil && t.Episode.Stale, t.Phase() == tasks.Limited
			}
			if c.Service != nil {
				glance.Process = tasks.Idle // running is no work
			}
			counts.Add(glance)
		}
		for _, c := range v.registry.Services() {
			if c.Herd == herd && c.Down() {
				counts.Down++
			}
		}
		for _, t := range v.registry.Open() {
			if t.State == tasks.Queued && t.Herd == herd {
				counts.Queued++
			} else if c := v.registry.Child(t.Child); t.Herd == herd && c.Ended() && c.Unreachable() {
				counts.Unreachable++
			} else if t.Step != nil && t.Herd == herd && c.Ended() {
				counts.Working++
			}
		}
		counts.Completed += v.registry.Uncollected(herd, tasks.Completed)
		counts.Failed += v.registry.Uncollected(herd, tasks.Failed)
		counts.Blocked += v.registry.Uncollected(herd, tasks.Blocked)
		counts.TimedOut += v.registry.Uncollected(herd, tasks.TimedOut)
		counts.Cancelled += v.registry.Uncollected(herd, tasks.Cancelled)
	}
	return counts
}
