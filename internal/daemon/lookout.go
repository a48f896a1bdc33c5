package daemon

import (
	"time"

	"shepherd/internal/host"
	"shepherd/internal/wire"
	"shepherd/tasks"
)

// sightPause is between two looks for a person. tmux tells of a change of window only through hooks, which are its user's.
const sightPause = time.Second

// lookout finds out whether a person has seen the end of a turn that they asked for.
type lookout struct {
	*ledger
	host host.Host
	// watching has the turn that is being watched for, by child.
	watching map[string]uint64
}

func (o lookout) routes() []route { return []route{on(wire.Seen, o.seen)} }

func (o lookout) react(changes tasks.Changes) {
	for _, c := range changes.Children {
		if turn, awaits := c.AwaitsSight(); !awaits {
			delete(o.watching, c.ID)
		} else if o.watching[c.ID] != turn {
			o.watching[c.ID] = turn
			go o.watch(c.ID, turn)
		}
	}
}

// watch ends when the child has no view. Whoever opens a new one says so.
func (o lookout) watch(id string, turn uint64) {
	for more := true; more; {
		seen, viewed, _ := o.host.Child(id).InSight()
		o.record(func(now time.Time) { o.registry.Sighted(now, id, turn, seen) })
		if seen || !viewed {
			return
		}
		// In step with the others, so that one call to tmux does for all.
		time.Sleep(time.Until(time.Now().Truncate(sightPause).Add(sightPause)))
		o.withLock(func() { more = o.watching[id] == turn })
	}
}

func (o lookout) seen(c *call, q wire.Ref) (wire.None, error) {
	return wire.None{}, o.apply(func(now time.Time) {
		if child := o.registry.Child(q.Ref); child != nil && c.caller.Party == tasks.Person {
			turn, _ := child.AwaitsSight()
			o.registry.Sighted(now, child.ID, turn, true)
		}
	})
}
