package daemon

import (
	"slices"
	"time"

	"shepherd/internal/wire"
	"shepherd/tasks"
)

// addWork is commit for a command that adds work to a herd, and that brings the
// herd its settings unless it is refused.
func addWork[A any](d *daemon, c *call, limits wire.Limits, add func(now time.Time) (A, error)) (A, error) {
	return commit(d, c, func(now time.Time) (answer A, err error) {
		if d.closing {
			return answer, wire.ErrShutDown
		}
		before := d.registry.Herd(c.caller.Herd)
		after := d.settingsFor(c, before, limits)
		// A lower limit must hold the new work back. A higher one starts queued work, which cannot be undone.
		if lower := after.MaxRunning != 0 && (before.MaxRunning == 0 || after.MaxRunning < before.MaxRunning); lower {
			d.registry.Configure(now, after)
		}
		if answer, err = add(now); err == nil {
			d.registry.Configure(now, after)
			if !c.child && limits.Notify != "" {
				d.notifyAs[after.Name] = surroundings{limits.NotifyEnv, limits.NotifyDir}
			}
		} else if d.registry.Herd(before.Name) != before {
			d.registry.Configure(now, before)
		}
		return answer, err
	})
}

// settingsFor lets no command undo, by its defaults, what children at work were started with.
// A child's own settings are those that it was born with, and may be out of date.
func (d *daemon) settingsFor(c *call, herd tasks.Herd, limits wire.Limits) tasks.Herd {
	live := d.registry.Live()
	inUse := slices.ContainsFunc(live, func(child *tasks.Child) bool { return child.Herd == herd.Name })
	queueInUse := slices.ContainsFunc(live, func(child *tasks.Child) bool { return child.OneShot && child.Herd == herd.Name })
	if !c.child && (limits.Notify != "" || !inUse) {
		herd.Notify = limits.Notify
	}
	if limits.Firm || !c.child && (limits.Queues || !queueInUse) {
		herd.MaxRunning = limits.MaxRunning
	}
	return herd
}
