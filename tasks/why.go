package tasks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"shepherd/mailbox"
)

// Explanation is the chain of what something waits on.
type Explanation struct {
	Links []string `json:"links"`
	// Remedy is the command that would free it, if one would.
	Remedy string `json:"remedy,omitempty"`
	// Children are the ids of those that the chain passes.
	Children []string `json:"-"`
}

// Why explains a child, a task or a message.
func (r *Registry) Why(now time.Time, herd, ref string) (Explanation, error) {
	e := explainer{Registry: r, now: now}
	if c := r.LookUpChild(herd, ref); c != nil {
		e.child(c)
	} else if m, err := r.FindMessage(herd, ref); err == nil {
		e.message(m)
	} else if t, err := r.FindTask(herd, ref); err == nil {
		e.task(t)
	} else {
		return Explanation{}, err
	}
	if r.Herd(herd).Paused {
		e.mentionPause()
	}
	return e.Explanation, nil
}

type explainer struct {
	*Registry
	Explanation
	now time.Time
}

func (e *explainer) link(format string, args ...any) {
	e.Links = append(e.Links, fmt.Sprintf(format, args...))
}

func (e *explainer) child(c *Child) {
	if slices.Contains(e.Explanation.Children, c.ID) {
		e.link("back to %s", c.Name)
		return
	}
	e.Explanation.Children = append(e.Explanation.Children, c.ID)
	t := c.OpenTask()
	if t != nil && t.Mending != "" && t.Claimed == nil {
		e.link("%s's landing has come back to it, as %s", c.Name, t.Mending)
	}
	switch {
	case c.Unreachable():
		e.link("%s", e.doing(c))
		e.Remedy = "shepherd hosts"
	case c.pending():
		e.link("%s's %s", c.Name, c.PendingReason())
	case e.NeedsPerson(c):
		e.link("%s", e.doing(c))
		e.Remedy = "shepherd open " + c.Name
	case c.Service != nil && t == nil && c.standsAsService():
		e.service(c)
	case t != nil && (t.Phase() != "" || c.Ended()):
		e.task(t)
	case c.Ended() && e.Task(c.LatestTask) != nil:
		e.task(e.Task(c.LatestTask))
	case c.Ended():
		e.link("%s", e.doing(c))
		e.Remedy = "shepherd resume " + c.Name
	case e.QuestionFrom(c) != nil:
		e.question(e.QuestionFrom(c))
	case e.awaitedBy(c) != nil:
		e.link("%s waits for %s's task", c.Name, e.awaitedBy(c).child.Name)
		e.task(e.awaitedBy(c))
	case t != nil && t.State == Queued:
		e.task(t)
	case c.Unseen() && c.State == Idle:
		e.link("%s has finished your prompt, unseen", c.Name)
		e.Remedy = "shepherd open " + c.Name
	default:
		e.process(c)
	}
}

func (e *explainer) question(q *mailbox.Message) {
	e.link("%s waits %s on %s (%q)", q.FromName, span(e.now.Sub(q.SentAt)), q.ToName, excerpt(q.Text, defaultLabel))
	e.Remedy = "shepherd reply " + q.ID + " TEXT"
	if other := e.Child(q.To); other != nil {
		e.child(other)
	}
}

// process ends a chain at a child that waits on no other.
func (e *explainer) process(c *Child) {
	e.link("%s", e.doing(c))
	if unread := e.Unread(c.address()); len(unread) > 0 {
		e.link("%d unread, the first a %s from %s: %s", len(unread), unread[0].Kind, unread[0].FromName, e.HeldFor(unread[0]))
		if advice := c.Advice(); advice != "" && unread[0].Kind == mailbox.Task {
			e.link("%s", advice)
		}
	}
	if subtask := first(e.ascending(subtasksOf(c.ID), 0), e.Task); subtask != nil && c.State == Idle {
		e.link("its subtask at %s is open", subtask.child.Name)
		e.task(subtask)
	}
}

func (e *explainer) task(t *Task) {
	_, dependency := e.dependencies(t)
	switch name := t.child.Name; {
	case t.State == Completed:
		e.link("%s's task completed", name)
	case t.State.Settled():
		if e.link("%s's task %s", name, t.verdict()); t.Reason != "" {
			e.Links[len(e.Links)-1] += ": " + t.Reason
		}
		if e.Remedy = "shepherd retry " + t.ID; t.onlyLands() || t.ReachedLanding {
			e.Remedy = "shepherd land " + name
		}
		if cause := e.Task(t.BlockedBy); cause != nil {
			if cause = e.latestAttempt(cause); cause.State.Settled() && cause.State != Completed {
				e.task(cause)
			} else {
				e.link("%s was run again, and is %s", cause.child.Name, cause.State)
			}
		}
	case t.Step != nil && t.Step.Run == 0:
		if e.link("%s's task waits for its turn at %s: %s", name, t.Phase(), e.Hold(t)); e.NeedsPerson(t.child) {
			e.child(t.child)
		}
	case t.Step != nil:
		e.link("%s's task is %s", name, t.Phase())
		e.Remedy = "shepherd attach " + name + " --step " + map[Phase]string{Checking: "check", Landing: "landing"}[t.Phase()]
	case t.Phase() == Setup:
		e.link("%s's worktree is being set up", name)
		e.Remedy = "shepherd attach " + name
	case t.Phase() == Limited:
		e.limit(t)
	case t.Claimed != nil:
		e.link("%s's task is finishing: git is looking at its worktree", name)
	case t.State != Queued:
		e.child(t.child)
	default:
		code, reason := e.hold(t)
		e.link("%s's task is queued: %s", name, reason)
		switch service, _ := e.unready(t.Herd, t.AfterReady); {
		case code == codePaused:
			e.Remedy = continueQueue
		case dependency != nil:
			e.task(dependency)
		case service != nil:
			e.child(service)
		case t.child.OpenTask() != t:
			e.task(t.child.OpenTask())
		case e.accountHolder(t) != nil:
			e.child(e.accountHolder(t))
		case !t.child.OneShot:
			e.process(t.child)
		}
	}
}

const continueQueue = "shepherd queue continue"

// mentionPause ends a chain that has led to something else.
func (e *explainer) mentionPause() {
	if !slices.ContainsFunc(e.Links, func(link string) bool { return strings.HasSuffix(link, pausedReason) }) {
		e.link("besides, %s", pausedReason)
		e.Remedy = cmp.Or(e.Remedy, continueQueue)
	}
}

func (e *explainer) limit(t *Task) {
	name := t.child.Name
	switch m := e.Message(t.Limit.Mail); {
	case m != nil && m.Unread():
		e.link("%s is limited, and the word to go on is queued: %s", name, e.HeldFor(m))
		e.Remedy = "shepherd open " + name
	case m != nil:
		e.link("%s is limited, and has been told to go on", name)
	case t.RetryAt().After(e.now):
		e.link("%s is limited, and goes on in %s", name, span(t.RetryAt().Sub(e.now)))
	default:
		e.link("%s is limited, and goes on after the agent that was woken before it", name)
	}
	// A task that is held on its account has quoted the error already.
	if cause := excerpt(t.child.LastError(), maxError); !slices.ContainsFunc(e.Links, func(link string) bool { return strings.Contains(link, cause) }) {
		e.link("its error: %s", cause)
	}
}

func (e *explainer) message(m *mailbox.Message) {
	if !m.Unread() {
		e.link("the %s to %s is %s", m.Kind, m.ToName, m.Delivery)
		return
	}
	e.link("the %s to %s is queued: %s", m.Kind, m.ToName, e.HeldFor(m))
	if c := e.Child(m.To); c != nil && e.NeedsPerson(c) {
		e.child(c)
	}
}

// firstHold is why the earliest of a child's mail could not be typed, which holds for the rest too.
func (r *Registry) firstHold(c *Child) string {
	for _, m := range r.Unread(c.address()) {
		if c.Takes(m) {
			return m.Reason
		}
	}
	return ""
}

// Advice says what to do about a child that has shown no way to take a task, and is empty for any other.
func (c *Child) Advice() string {
	switch {
	case c.Watch.Mailed || c.Ended() || c.Typed && (c.Report.State != "" || c.State == Starting):
		return ""
	case c.Described:
		return "if " + c.Name + " sends no status reports, add state_line or state_title to the harness file of " + c.Harness + ", and start it again"
	case c.isAgent():
		return ""
	case c.Report.State != "":
		return "if " + c.Name + " never calls shepherd recv, start it again with --deliver type"
	default:
		return "if " + c.Name + " never calls shepherd recv, start it again with --deliver type --state-line 'idle=PROMPT', or as an agent with --harness"
	}
}

// HeldFor says why a message is still queued.
func (r *Registry) HeldFor(m *mailbox.Message) string {
	switch c := r.Child(m.To); {
	case !m.Unread():
		return m.Reason
	case c != nil && c.Unreachable():
		return r.doing(c)
	case m.Delivery == mailbox.Sending:
		return "it is being handed over"
	case c != nil && c.Ended():
		return m.ToName + " has ended"
	case c != nil && m.HarnessOnly && c.Harness == "" && (c.Typed || m.Steer):
		return "it may hold a sandboxed child's words, which are typed only into a known harness, so " + m.ToName + " must read it with recv"
	case c == nil || !c.Takes(m):
		return m.ToName + " has not called recv or inbox"
	case c.State == NeedsInput:
		return m.ToName + " is at a dialog"
	case c.State == Starting || c.Report.State == "" && c.Harness != "":
		return m.ToName + " is not ready"
	case c.Report.State == "" && !m.Steer:
		return m.ToName + " reports no state, so it is typed to only with --steer"
	case c.Report.State == Working && m.Steer:
		return m.ToName + " is working; it gets this at its harness's next chance, or without such a channel once it is idle"
	case c.Report.State == Working:
		return m.ToName + " is working; it gets this once it is idle"
	case m.Reason != "":
		return m.Reason
	case r.firstHold(c) != "":
		return r.firstHold(c)
	case c.Report.Kind == "away":
		return "it is not showing its prompt"
	default:
		return "it is about to be handed over"
	}
}
