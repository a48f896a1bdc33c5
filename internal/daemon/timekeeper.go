package daemon

import (
	"context"
	"time"

	"shepherd/tasks"
)

// returnGrace is how long a new daemon gives callers to repeat what the last one did not answer.
const returnGrace = 500 * time.Millisecond

// longestSleep bounds how late a suspend makes the end of a limit, as a timer counts only time awake.
const longestSleep = 15 * time.Second

// timekeeper lets timeouts, deadlines and notices fall due, but only once the
// daemon has taken in what happened before them.
type timekeeper struct {
	*ledger
	catchUp func(children []string)
	alarm   *time.Timer
}

func newTimekeeper(l *ledger, catchUp func([]string)) *timekeeper {
	return &timekeeper{l, catchUp, time.NewTimer(0)}
}

func (k *timekeeper) react(tasks.Changes) {
	if at, ok := k.registry.NextTick(); ok {
		k.alarm.Reset(min(time.Until(at), longestSleep))
	} else {
		k.alarm.Stop()
	}
}

// run must begin once the daemon listens. With inherited, it has open work from an earlier one.
func (k *timekeeper) run(ctx context.Context, inherited bool) {
	callersBack := time.Now()
	if inherited {
		callersBack = callersBack.Add(returnGrace)
	}
	for {
		select {
		case <-k.alarm.C:
			k.tick(callersBack)
		case <-ctx.Done():
			return
		}
	}
}

func (k *timekeeper) tick(callersBack time.Time) {
	var horizon time.Time
	var children []string
	var overdue bool
	k.record(func(now time.Time) {
		horizon = now
		if children, overdue = k.registry.Overdue(now); !overdue {
			k.registry.Tick(now)
		}
	})
	if overdue {
		time.Sleep(time.Until(callersBack))
		k.catchUp(children)
		k.record(func(now time.Time) {
			// After a step back of the clock, the horizon is no longer in the past.
			if !horizon.After(now) {
				k.registry.TickUntil(now, horizon)
			}
		})
	}
	k.withLock(func() { k.react(tasks.Changes{}) })
}
