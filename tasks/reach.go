package tasks

import (
	"fmt"
	"time"

	"shepherd/mailbox"
)

// Unreachable reports whether the link to the child's machine is down. Its deadlines wait meanwhile.
func (c *Child) Unreachable() bool { return !c.UnreachableSince.IsZero() }

// SetReach records that a child is cut off, or that all which it did meanwhile has been taken in.
func (r *Registry) SetReach(now time.Time, id string, reachable bool) {
	defer r.step(now)()
	switch c := r.Child(id); {
	case c == nil || c.Unreachable() != reachable:
	case reachable:
		c.UnreachableSince = time.Time{}
		r.childEvent("child.reachable", c)
	default:
		c.UnreachableSince = now
		r.childEvent("child.unreachable", c)
	}
}

func (r *Registry) isCutOff(party string) bool {
	c := r.children[party]
	return c != nil && c.Unreachable()
}

// HostNeedsLogin tells each herd that has children on a host that it is not being tried again.
func (r *Registry) HostNeedsLogin(now time.Time, host, reason string) {
	defer r.step(now)()
	told := map[string]bool{}
	for _, c := range r.live {
		if c.Host == host && !told[c.Herd] {
			told[c.Herd] = true
			text := fmt.Sprintf("%s is cut off, as %s; its children work on; run: shepherd hosts connect %s", host, excerpt(reason, maxError), host)
			r.notify(mailbox.Message{Herd: c.Herd, Text: text, HarnessOnly: true}, Person)
		}
	}
}

// RefusedLate tells of a call that a child was told would be carried out later, and that could not be.
func (r *Registry) RefusedLate(now time.Time, id, verb, reason string) {
	defer r.step(now)()
	if c := r.Child(id); c != nil {
		text := fmt.Sprintf("%s's %s waited for its host's link, and was then refused: %s", c.Name, verb, excerpt(reason, maxError))
		r.notify(mailbox.Message{Herd: c.Herd, Text: text, HarnessOnly: true}, r.heir(c.Parent))
	}
}
