package tasks

import (
	"slices"

	"shepherd/mailbox"
)

func (r *Registry) latest(c *Child) *Child {
	for r.Child(c.Successor) != nil {
		c = r.Child(c.Successor)
	}
	return c
}

func (r *Registry) latestAttempt(t *Task) *Task {
	for r.Task(t.Successor) != nil {
		t = r.Task(t.Successor)
	}
	return t
}

func (r *Registry) latestDependencies(t *Task) (latest []*Task) {
	for _, id := range t.After {
		if dependency := r.Task(id); dependency != nil {
			latest = append(latest, r.latestAttempt(dependency))
		}
	}
	return latest
}

// livingAs returns the live child that a party is or has become, or nil.
func (r *Registry) livingAs(party string) *Child {
	if c := r.Child(party); c != nil && !r.latest(c).Ended() {
		return r.latest(c)
	}
	return nil
}

// succeed makes a new child in an ended one's place, with its name, worktree and unread mail.
func (r *Registry) succeed(caller Caller, old *Child, inherit func(*Child) (Profile, Activity)) *Child {
	profile, activity := old.Profile, Activity{}
	if inherit != nil {
		profile, activity = inherit(old)
	}
	c := r.addChild(caller, ChildSpec{Name: old.Name, Profile: profile})
	c.Service = old.Service.nextRun()
	c.OneShot, c.Admitted, c.Worktree = old.OneShot, !old.OneShot, old.Worktree
	c.Warned, c.From, c.ClearedFailure = old.Warned, old.From, old.ClearedFailure
	c.Activity = activity
	conflicts := old.Conflicts
	r.setConflicts(old, nil)
	r.setConflicts(c, conflicts)
	old.Successor, old.SuccessorCleared, old.Retiring = c.ID, false, false
	r.touch(old.ID)
	for _, m := range slices.Clone(r.Unread(old.address())) {
		if m.Kind != mailbox.Task {
			r.redirect(m, c.ID)
		}
	}
	return c
}
