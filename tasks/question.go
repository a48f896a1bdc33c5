package tasks

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"shepherd/mailbox"
)

// Terms are the conditions on which a question is asked.
type Terms struct {
	// Deadline is how long the question may stay unanswered; 0 is for ever.
	Deadline time.Duration `json:"deadline,omitempty"`
	// Wait says that the asker will block for the answer.
	Wait bool `json:"wait,omitempty"`
	// StaleAfter and StaleRank compete with those of the asker's TaskSpec.
	StaleAfter time.Duration `json:"staleAfter,omitempty"`
	StaleRank  int           `json:"staleRank,omitempty"`
}

// Ask posts a question, and the task that the caller has in hand now waits.
func (r *Registry) Ask(now time.Time, caller Caller, letter Letter, terms Terms) (*mailbox.Message, error) {
	defer r.step(now)()
	draft, err := r.address(caller, mailbox.Question, letter)
	switch {
	case err != nil:
		return nil, err
	case terms.Deadline < 0:
		return nil, misuse("a deadline cannot be negative")
	case draft.To == caller.Party:
		return nil, fmt.Errorf("%s cannot ask itself", r.NameOf(caller.Party))
	}
	draft.Inquiry = &mailbox.Inquiry{State: mailbox.Pending, Awaited: terms.Wait}
	if terms.Deadline > 0 {
		draft.Inquiry.Deadline = now.Add(terms.Deadline)
	}
	var t *Task
	if c := r.Child(caller.Party); c != nil {
		if inHand := r.current(c); inHand != nil && inHand.Claimed == nil {
			t, draft.Task = inHand, inHand.ID
		}
	}
	if terms.Wait {
		if err := r.checkCycle(caller.Party, &Wait{}, &draft); err != nil {
			return nil, err
		}
	}
	q := r.post(draft)
	if q.To == Person {
		r.journal.alerts = append(r.journal.alerts, q)
	}
	if t != nil && t.State != Waiting {
		r.takeUp(t)
		r.beginEpisode(t, terms)
	}
	return q, nil
}

func (r *Registry) beginEpisode(t *Task, terms Terms) {
	t.State, t.Episode = Waiting, &Episode{Since: r.now}
	staleAfter := terms.StaleAfter
	if t.StaleRank > terms.StaleRank {
		staleAfter = t.StaleAfter
	}
	if staleAfter > 0 {
		t.Episode.StaleAt = r.now.Add(staleAfter)
	}
	r.taskEvent("task.waiting", t)
}

// Reply answers a question that was put to the caller. The person may answer any.
func (r *Registry) Reply(now time.Time, caller Caller, letter Letter) (*mailbox.Message, error) {
	defer r.step(now)()
	if err := CheckText("reply", letter.Text); err != nil {
		return nil, err
	}
	q, err := r.questionToAnswer(caller, letter.To)
	if err != nil {
		return nil, err
	}
	reply := r.post(mailbox.Message{
		Kind: mailbox.Reply, Herd: q.Herd, From: caller.Party, To: q.From, Text: letter.Text,
		Task: q.Task, ReplyTo: q.ID, HarnessOnly: letter.Sandboxed,
	})
	q.Inquiry.Answer = reply.ID
	if caller.Party == q.To {
		r.dispose(q, mailbox.Delivered, "")
	}
	r.conclude(q, mailbox.Answered)
	return reply, nil
}

func (r *Registry) questionToAnswer(caller Caller, ref string) (*mailbox.Message, error) {
	mayAnswer := func(q *mailbox.Message) bool { return r.may(caller, answering, target{question: q}) }
	if q, err := r.FindMessage(caller.Herd, ref); err == nil {
		switch {
		case q.Inquiry == nil:
			return nil, fmt.Errorf("%s is a %s, not a question; write back with: shepherd send %s TEXT", q.ID, q.Kind, q.FromName)
		case !mayAnswer(q):
			return nil, r.permit(caller, answering, target{question: q})
		case !q.Pending():
			return nil, fmt.Errorf("%s's question is no longer pending: it %s", q.FromName, fate(q.Inquiry.State))
		}
		return q, nil
	}
	asker, err := r.asker(caller, ref)
	if err != nil {
		return nil, err
	}
	asked := filter(r.pending, func(q *mailbox.Message) bool { return q.Herd == caller.Herd && q.From == asker && mayAnswer(q) })
	switch len(asked) {
	case 0:
		return nil, fmt.Errorf("%s has no pending question for you; for a note, use: shepherd send %s TEXT", ref, ref)
	case 1:
		return asked[0], nil
	default:
		return nil, fmt.Errorf("%s has %d pending questions; name one by its id, such as %s", ref, len(asked), asked[0].ID)
	}
}

func (r *Registry) asker(caller Caller, ref string) (string, error) {
	if ref == Person || ref == parentName {
		return r.recipient(caller, ref)
	}
	if c := r.LookUpChild(caller.Herd, ref); c != nil {
		return c.ID, nil
	}
	return "", r.unknown("question or child", caller.Herd, ref)
}

func fate(state mailbox.InquiryState) string {
	switch state {
	case mailbox.Answered:
		return "was answered"
	case mailbox.Expired:
		return "passed its deadline"
	case mailbox.Orphaned:
		return "lost its recipient"
	default:
		return "was withdrawn"
	}
}

// conclude ends a question, and with the last one, its task's episode.
func (r *Registry) conclude(q *mailbox.Message, state mailbox.InquiryState) {
	if !q.Pending() {
		return
	}
	q.Inquiry.State = state
	r.pending = without(r.pending, q)
	r.touch(q.ID)
	if q.Delivery == mailbox.Queued {
		r.dispose(q, mailbox.Withdrawn, "")
	} else {
		r.keepReceipt(q)
	}
	if t := r.Task(q.Task); t != nil && t.State == Waiting && r.PendingFor(t) == nil {
		t.State, t.Episode = Running, nil
		r.taskEvent("task.resumed", t)
	}
}

// failQuestion tells the asker that no reply will come.
func (r *Registry) failQuestion(q *mailbox.Message, state mailbox.InquiryState, cause string) {
	t := r.Task(q.Task)
	text := fmt.Sprintf("No reply will come to your question %q: %s.", excerpt(q.Text, defaultLabel), cause)
	if t != nil && state == mailbox.Expired {
		text += " Your task is settled as blocked."
	}
	q.Inquiry.Answer = r.post(mailbox.Message{
		Kind: mailbox.Notice, Herd: q.Herd, From: Person, To: q.From, Text: text, Task: q.Task, ReplyTo: q.ID, HarnessOnly: q.HarnessOnly,
	}).ID
	if t == nil || state != mailbox.Expired {
		r.conclude(q, state)
		return
	}
	// The task must go from waiting straight to its outcome.
	t.State = Running
	r.conclude(q, state)
	r.settle(t, Outcome{State: Blocked, Code: codeDeadline, Reason: cause})
	if !t.child.OneShot {
		t.child.Watch.Busy = true
		r.touch(t.Child)
		r.refresh(t.child)
	}
}

// PendingFor returns the oldest question that a task waits on, or nil.
func (r *Registry) PendingFor(t *Task) *mailbox.Message {
	if t.State != Waiting {
		return nil
	}
	for _, q := range r.pending {
		if q.Task == t.ID {
			return q
		}
	}
	return nil
}

// QuestionFrom returns the oldest of a child's pending questions, or nil.
func (r *Registry) QuestionFrom(c *Child) *mailbox.Message {
	for _, q := range r.pending {
		if q.From == c.ID {
			return q
		}
	}
	return nil
}

// Pending returns the pending questions of every herd, oldest first.
func (r *Registry) Pending() []*mailbox.Message { return r.pending }

// Awaited returns the questions whose asker may still be blocking for the answer.
func (r *Registry) Awaited() []*mailbox.Message {
	questions := slices.Clone(r.pending)
	for _, answer := range slices.Collect(maps.Values(r.messages)) {
		if answer.Unread() && r.Message(answer.ReplyTo) != nil {
			questions = append(questions, r.Message(answer.ReplyTo))
		}
	}
	return filter(questions, func(q *mailbox.Message) bool { return q.Inquiry.Awaited })
}
