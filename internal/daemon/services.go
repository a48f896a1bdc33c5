package daemon

import (
	"context"
	"errors"
	"log"
	"regexp"
	"time"

	"shepherd/internal/launch"
	"shepherd/pane"
	"shepherd/tasks"
)

// keptRuns is how many earlier runs of one child stay, with their logs.
const keptRuns = 10

// awaitReady records when a service shows that it can be used.
func (v *supervisor) awaitReady(ctx context.Context, s *supervision, service *launch.Service) {
	unproven := false
	v.withLock(func() {
		c := v.registry.Child(s.id)
		unproven = service != nil && c != nil && c.Service != nil && c.Service.Probed && !c.Ready()
	})
	for unproven && closedBefore(ctx, s.linked) && ctx.Err() == nil {
		var err error
		if service.ReadyPort != 0 {
			err = s.AwaitPort(ctx, service.ReadyPort)
		} else if pattern, invalid := regexp.Compile(service.Ready); invalid == nil {
			_, err = s.AwaitOutput(ctx, pattern)
		}
		if err == nil {
			v.record(func(now time.Time) {
				v.registry.MarkReady(now, s.id)
				c := v.registry.Child(s.id)
				unproven = c != nil && !c.Started
			})
		}
		// Its holder may have been stopped for a while.
		select {
		case <-time.After(retryPause):
		case <-ctx.Done():
		}
	}
}

// endEarlierRun ends what a service's last run left behind, which may still have its port.
func (v *supervisor) endEarlierRun(s *supervision, plan launch.Plan) {
	var runs []string
	v.withLock(func() { runs = v.registry.UnsweptRuns(v.registry.Child(s.id)) })
	end := func(earlier string) error {
		ctx, cancel := context.WithTimeout(s.closing, plan.CloseGrace+endLimit)
		defer cancel()
		return v.host.Child(earlier).EndLeftovers(ctx, plan.CloseGrace)
	}
	for _, earlier := range runs {
		err := end(earlier)
		// A link that broke meanwhile may have left them running.
		for errors.Is(err, pane.ErrUnreachable) && s.closing.Err() == nil {
			time.Sleep(retryPause)
			if err = s.AwaitReach(s.closing); err == nil {
				err = end(earlier)
			}
		}
		if err != nil {
			log.Printf("%s: %v", earlier, err)
		}
	}
}

// inheritPlans gives each run that nobody asked for the launch of the one before it, in the commit that makes it.
func (l launcher) inheritPlans(changes tasks.Changes) {
	for _, event := range changes.Events {
		if _, planned := l.plans[event.ChildID]; event.Type != "child.spawned" || planned {
			continue
		}
		c := l.registry.Child(event.ChildID)
		if c.Replaces == "" {
			continue
		}
		plan, err := l.store.Plan(c.Replaces)
		if err != nil {
			continue // so its start fails, and says why
		}
		if plan.Trail, plan.Conversation, plan.Resumed = nil, "", nil; l.supervisor.supervised[c.Replaces] == nil {
			plan.Pane = nil // that closed with its child
		}
		l.reserve(c.ID, plan, l.environments.overrides[c.Replaces])
	}
}

// dropOldRuns keeps a child that is started again and again from filling the disk.
func (e clearer) dropOldRuns(changes tasks.Changes) {
	for _, event := range changes.Events {
		if event.Type != "child.spawned" {
			continue
		}
		if runs := e.registry.EarlierRuns(e.registry.Child(event.ChildID)); len(runs) > keptRuns {
			e.finisher.jobs.Go(func() {
				var gone tasks.Sweep
				if e.apply(func(now time.Time) { gone = e.registry.Forget(now, tasks.Sweep{Children: runs[keptRuns:]}) }) == nil {
					_ = e.removeTraces(gone.Children)
				}
			})
		}
	}
}
