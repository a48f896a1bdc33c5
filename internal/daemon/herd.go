package daemon

import (
	"slices"
	"time"

	"shepherd/internal/wire"
	"shepherd/tasks"
)

// configure gives the herd the settings of the command that adds work to it.
// A child's are those that it was born with, and may be out of date.
func (d *daemon) configure(now time.Time, c *call, limits wire.Limits) error {
	if d.closing {
		return wire.ErrShutDown
	}
	herd := d.registry.Herd(c.caller.Herd)
	if !c.child {
		herd.Notify = limits.Notify
	}
	queueInUse := slices.ContainsFunc(d.registry.Live(), func(child *tasks.Child) bool { return child.OneShot && child.Herd == herd.Name })
	if limits.Firm || !c.child && (limits.Queues || !queueInUse) {
		herd.MaxRunning = limits.MaxRunning
	}
	d.registry.Configure(now, herd)
	return nil
}
