package daemon

import (
	"slices"
	"time"

	"shepherd/internal/wire"
	"shepherd/tasks"
)

// herdSettings brings a herd the settings of the commands that add work to it.
type herdSettings struct {
	*ledger
	lifetime  *lifetime
	publisher *publisher
}

// addWork is commit for a command that adds work to a herd, and that brings the
// herd its settings unless it is refused.
func addWork[A any](h herdSettings, c *call, limits wire.Limits, add func(now time.Time) (A, error)) (A, error) {
	return commit(h.ledger, c, func(now time.Time) (answer A, err error) {
		if h.lifetime.shutdowns > 0 {
			return answer, wire.ErrShutDown
		}
		before := h.registry.Herd(c.caller.Herd)
		after := h.settingsFor(c, before, limits)
		// A lower limit must hold the new work back. A higher one starts queued work, which cannot be undone.
		if isLower(after.MaxRunning, before.MaxRunning) {
			h.registry.Configure(now, after)
		}
		if answer, err = add(now); err == nil {
			h.registry.Configure(now, after)
			if !c.child && limits.Notify != "" {
				h.afterCommit(func() { h.publisher.notifyAs[after.Name] = surroundings{limits.NotifyEnv, limits.NotifyDir} })
			}
		} else if h.registry.Herd(before.Name) != before {
			h.registry.Configure(now, before)
		}
		return answer, err
	})
}

// settingsFor lets no command undo, by its defaults, what children at work were started with.
// A child's own settings are those that it was born with, and may be out of date.
func (h herdSettings) settingsFor(c *call, herd tasks.Herd, limits wire.Limits) tasks.Herd {
	inUse := slices.ContainsFunc(h.registry.Live(), func(child *tasks.Child) bool { return child.Herd == herd.Name })
	if !c.child && (limits.Notify != "" || !inUse) {
		herd.Notify = limits.Notify
	}
	if !queueInUse(h.registry, herd.Name) {
		herd.MaxRunningRank = 0
	}
	switch {
	case c.child && !limits.FromFlag:
	case c.child && isLower(herd.MaxRunning, limits.MaxRunning):
		// The person's next run may lower again what a child has raised.
		herd.MaxRunning, herd.MaxRunningRank = limits.MaxRunning, 0
	case limits.FromFlag, !queueInUse(h.registry, herd.Name), limits.Queues && limits.Rank >= herd.MaxRunningRank:
		herd.MaxRunning, herd.MaxRunningRank = limits.MaxRunning, limits.Rank
	}
	return herd
}

// isLower compares two limits, of which 0 is none.
func isLower(limit, than int) bool { return limit != 0 && (than == 0 || limit < than) }

func queueInUse(registry *tasks.Registry, herd string) bool {
	return slices.ContainsFunc(registry.Live(), func(child *tasks.Child) bool { return child.OneShot && child.Herd == herd })
}
