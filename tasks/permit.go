package tasks

import (
	"errors"
	"fmt"

	"shepherd/mailbox"
)

// Act is something that not every party may do.
type Act string

// The acts that happen outside the registry, and so must be put to Permit.
const (
	Type         Act = "type in"
	Trust        Act = "trust"
	ShutDown     Act = "shut down"
	ClearHistory Act = "clear the history"
	UseHosts     Act = "use other machines"
)

const (
	closing      Act = "close"
	resuming     Act = "resume"
	restarting   Act = "restart"
	retrying     Act = "retry"
	cancelling   Act = "cancel"
	clearing     Act = "clear"
	settling     Act = "settle"
	collecting   Act = "collect"
	answering    Act = "answer"
	accepting    Act = "accept"
	landing      Act = "land"
	startingFrom Act = "start from"
	skipping     Act = "skip the check"
	steering     Act = "change the queue"
)

// target is what an act is done to, if anything.
type target struct {
	child    *Child
	task     *Task
	question *mailbox.Message
}

// Permit says why the caller may not do an act, to the child if it needs one.
func (r *Registry) Permit(caller Caller, act Act, child *Child) error {
	return r.permit(caller, act, target{child: child})
}

// permit alone decides who may do what to whom.
func (r *Registry) permit(caller Caller, act Act, to target) error {
	c, t, q := to.child, to.task, to.question
	switch {
	case act == answering && q != nil:
		if caller.Party != q.To && caller.Party != Person {
			return fmt.Errorf("that question was put to %s; only it or shepherd may answer", q.ToName)
		}
	case act == collecting && t != nil:
		if t.Herd != caller.Herd || caller.Party != t.Parent && caller.Party != Person {
			return errors.New("only a task's parent or the person collects it")
		}
	case act == settling && t != nil:
		if t.Child != caller.Party {
			return fmt.Errorf("task %s belongs to %s; a child settles only its own", t.ID, t.child.Name)
		}
	case act == skipping && caller.Party != Person:
		return errors.New("only the person may skip a check")
	case (act == ClearHistory || act == UseHosts || act == steering) && caller.Party != Person:
		return fmt.Errorf("only the person may %s", act)
	case r.Child(caller.Party) == nil:
	case act == ShutDown:
		return errors.New("a child cannot shut Shepherd down; it may close itself and those below it")
	case act == Trust:
		return errors.New("a child cannot trust a project; a person must read its files and run this")
	case act == cancelling && t != nil:
		if !r.governs(caller, t.Parent) && !r.governs(caller, t.Child) {
			return fmt.Errorf("cannot cancel %s's task: a child may cancel only its own and those below it", t.child.Name)
		}
	case t != nil:
		if !r.governs(caller, t.Parent) {
			return fmt.Errorf("cannot %s %s's task: a child may %s only what is below it", act, t.child.Name, act)
		}
	case c == nil:
		return misuse("cannot %s nothing; name a child", excerpt(string(act), maxName))
	case act == accepting || act == restarting || act == landing || act == startingFrom:
		if !r.governs(caller, c.Parent) {
			return fmt.Errorf("cannot %s %s: a child may %s only the children below it", act, c.Name, act)
		}
	case !r.governs(caller, c.ID):
		return fmt.Errorf("cannot %s %s: a child may %s only itself and the children below it", act, c.Name, act)
	}
	return nil
}

func (r *Registry) permitNoCheck(caller Caller, noCheck bool) error {
	if !noCheck {
		return nil
	}
	return r.permit(caller, skipping, target{})
}

func (r *Registry) may(caller Caller, act Act, to target) bool {
	return r.permit(caller, act, to) == nil
}

// governs reports whether party is the caller or a child below it.
func (r *Registry) governs(caller Caller, party string) bool {
	for c := r.Child(party); c != nil; c = r.Child(c.Parent) {
		if c.ID == caller.Party {
			return true
		}
	}
	return false
}
