package tasks

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"shepherd/mailbox"
)

// Wait is a command that blocks. With none of Mail, Question and Tasks it
// waits for something of another child's that the registry does not follow.
type Wait struct {
	Mail     bool
	Question string
	Tasks    []string
	// Any ends the wait with the first of Tasks.
	Any bool
	// Patient keeps it going when the caller is needed.
	Patient bool
	// Timed waits end by themselves.
	Timed bool
}

// Block records that the caller blocks, unless the wait could never end.
func (r *Registry) Block(now time.Time, caller Caller, w *Wait) error {
	c := r.Child(caller.Party)
	if c == nil {
		return nil
	}
	defer r.step(now)()
	if w.Tasks != nil {
		if err := r.checkCycle(c.ID, w, nil); err != nil {
			return err
		}
	}
	r.waits[c.ID] = append(r.waits[c.ID], w)
	r.refresh(c)
	return nil
}

// Unblock ends a wait.
func (r *Registry) Unblock(now time.Time, caller Caller, w *Wait) {
	if !slices.Contains(r.waits[caller.Party], w) {
		return
	}
	defer r.step(now)()
	if r.waits[caller.Party] = without(r.waits[caller.Party], w); len(r.waits[caller.Party]) == 0 {
		delete(r.waits, caller.Party)
	}
	if c := r.Child(caller.Party); c != nil {
		r.refresh(c)
	}
}

// awaitedBy returns an unsettled task that the child blocks on, or nil.
func (r *Registry) awaitedBy(c *Child) *Task {
	for _, w := range r.waits[c.ID] {
		for _, id := range w.Tasks {
			if t := r.tasks[id]; t != nil && !t.State.Settled() {
				return t
			}
		}
	}
	return nil
}

func (r *Registry) waitsForOthers(c *Child) bool {
	forChild := func(w *Wait) bool { return !w.Mail && w.Question == "" && w.Tasks == nil }
	return r.awaitedBy(c) != nil || slices.ContainsFunc(r.waits[c.ID], forChild)
}

// Needed says what the caller must do before these tasks can settle, or is empty.
func (r *Registry) Needed(caller Caller, awaited []*Task) string {
	if q := r.questionFor(caller); q != nil {
		return fmt.Sprintf("%s asks: %q; answer with: shepherd reply %s TEXT", q.FromName, excerpt(q.Text, maxResponse), q.ID)
	}
	seen := map[*Task]bool{}
	for todo := slices.Clone(awaited); len(todo) > 0; todo = todo[1:] {
		t := todo[0]
		if t == nil || seen[t] || t.State.Settled() {
			continue
		}
		if seen[t] = true; r.NeedsPerson(t.child) && t.Child != caller.Party && (t.Step == nil || t.Phase() == Landing && t.Step.Run == 0) {
			return r.doing(t.child) + "; go to it with: shepherd open " + t.child.Name
		}
		for _, id := range t.After {
			todo = append(todo, r.tasks[id])
		}
	}
	return ""
}

func (r *Registry) questionFor(party Caller) *mailbox.Message {
	for _, q := range r.pending {
		if q.Recipient() == party {
			return q
		}
	}
	return nil
}

// checkCycle refuses a child's new wait, on tasks or on the question that it
// is about to ask, if nothing could end it.
func (r *Registry) checkCycle(party string, w *Wait, question *mailbox.Message) error {
	if r.Child(party) == nil {
		return nil
	}
	r.waits[party] = append(r.waits[party], w)
	defer func() {
		if r.waits[party] = without(r.waits[party], w); len(r.waits[party]) == 0 {
			delete(r.waits, party)
		}
	}()
	search := cycleSearch{Registry: r, newWait: w, newQuestion: question, stuck: map[string]string{}}
	search.findStuck()
	if search.stuck[party] == "" {
		return nil
	}
	path := []string{party}
	for next := search.stuck[party]; ; next = search.stuck[next] {
		closed := slices.Contains(path, next)
		if path = append(path, next); closed {
			break
		}
	}
	for i, id := range path {
		path[i] = r.NameOf(id)
	}
	return fmt.Errorf("deadlock: this wait could never end, as it closes the cycle %s; ask without --wait, or set a timeout or deadline",
		strings.Join(path, " → "))
}

type cycleSearch struct {
	*Registry
	newWait     *Wait
	newQuestion *mailbox.Message
	// stuck maps each child that cannot go on to one that it waits for.
	stuck map[string]string
	// blockers remembers, for one round, the stuck child that each task needs.
	blockers map[*Task]string
}

// findStuck takes every blocked child for stuck, and then frees those with a
// way out until none is left.
func (s *cycleSearch) findStuck() {
	for party := range s.waits {
		if c := s.Child(party); c != nil && !c.Ended() {
			s.stuck[party] = party
		}
	}
	for freed := true; freed; {
		freed, s.blockers = false, map[*Task]string{}
		for party := range s.stuck {
			for _, w := range s.waits[party] {
				if s.stuck[party] = s.blockerOfWait(s.Child(party), w); s.stuck[party] == "" {
					delete(s.stuck, party)
					freed = true
					break
				}
			}
		}
	}
}

func (s *cycleSearch) blockerOfWait(c *Child, w *Wait) string {
	q := s.Message(w.Question)
	if w == s.newWait {
		q = s.newQuestion
	}
	if q != nil {
		t := s.Task(q.Task)
		if !q.Pending() || !q.Inquiry.Deadline.IsZero() || t != nil && t.Timeout > 0 || s.stuck[q.To] == "" {
			return ""
		}
		return q.To
	}
	asked := s.questionFor(c.address()) != nil || s.newQuestion != nil && s.newQuestion.To == c.ID
	if w.Timed || asked && !w.Patient {
		return ""
	}
	blocker := ""
	for _, id := range w.Tasks {
		next := s.blockerOfTask(s.Task(id))
		if next == "" && w.Any {
			return ""
		}
		if blocker == "" {
			blocker = next
		}
	}
	return blocker
}

func (s *cycleSearch) blockerOfTask(t *Task) string {
	if t == nil || t.State.Settled() || !t.Due.IsZero() {
		return ""
	}
	blocker, known := s.blockers[t]
	if known {
		return blocker
	}
	for _, id := range t.After {
		if blocker == "" {
			blocker = s.blockerOfTask(s.Task(id))
		}
	}
	if at := slices.Index(t.child.open, t); blocker == "" && at > 0 {
		blocker = s.blockerOfTask(t.child.open[at-1])
	}
	if blocker == "" && t.Timeout == 0 && t.Claimed == nil && s.stuck[t.Child] != "" {
		blocker = t.Child
	}
	s.blockers[t] = blocker
	return blocker
}
