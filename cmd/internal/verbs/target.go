package verbs

import (
	"fmt"

	"shepherd/internal/wire"
	"shepherd/tasks"
)

// started returns a child once it has left the queue, for a process or for good.
func (in *invocation) started(ref string) (wire.Child, error) {
	return in.childOnce(ref, func(c wire.Child) bool { return c.State != tasks.Starting })
}

// startedOrQueued waits only for a launch that is under way.
func (in *invocation) startedOrQueued(ref string) (wire.Child, error) {
	return in.childOnce(ref, func(c wire.Child) bool {
		return c.State != tasks.Starting || c.Task != nil && c.Task.State == tasks.Queued
	})
}

func (in *invocation) childOnce(ref string, ready func(wire.Child) bool) (wire.Child, error) {
	child, err := in.Child(in.ctx, ref)
	if err == nil && !ready(child) {
		err = in.Follow(in.ctx, child.ID, func(now wire.Child) bool {
			child = now
			return ready(now)
		})
	}
	return child, err
}

// checkGoverns keeps a child from answering the dialogs of any but those below it.
func (in *invocation) checkGoverns(child wire.Child) error {
	self, err := call(in, wire.WhoAmI, wire.None{})
	for above := child; err == nil && self.Child != "" && above.ID != self.Child; above, err = in.Child(in.ctx, above.ParentID) {
		if above.ParentID == "" {
			return fmt.Errorf("cannot press keys in %s: a child may do so only in itself and the children below it", child.Name)
		}
	}
	return err
}

// running returns a child that has a process now.
func (in *invocation) running(ref string) (wire.Child, error) {
	child, err := in.startedOrQueued(ref)
	switch {
	case err != nil:
		return child, err
	case child.Ended():
		return child, fmt.Errorf("%s has ended; see its screen with: shepherd attach %s", child.Name, child.Name)
	default:
		return child, checkStarted(child)
	}
}

func checkStarted(child wire.Child) error {
	switch {
	case child.PID != 0:
		return nil
	case child.Task != nil && child.Task.Reason != "":
		return fmt.Errorf("%s has not started: %s", child.Name, child.Task.Reason)
	default:
		return fmt.Errorf("%s has no screen, as it has not run", child.Name)
	}
}
