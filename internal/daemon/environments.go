package daemon

import (
	"context"
	"sync"

	"shepherd/internal/host"
	"shepherd/internal/launch"
	"shepherd/tasks"
)

// keptOverrides is for how many ended children the values of --env are remembered.
const keptOverrides = 10_000

// environments has the host keep each launch's environment for just as long as
// a child may start from it. The children of one request share one.
type environments struct {
	*ledger
	host host.Host
	jobs *jobs
	// dropping lets a caller wait for what a job has begun to drop.
	dropping sync.Mutex

	// keys are by child, and users counts the children and the requests that need each.
	keys   map[string]string
	users  map[string]int
	unused []string
	// overrides are the values of --env by child, which a retry needs and the disk must not keep.
	overrides map[string]launch.Words
	ended     []string
	// offers counts, by child, the requests under way that need the environment of its steps. changing is held while that is written.
	offers   map[string]int
	changing namedLocks
}

func newEnvironments(l *ledger, on host.Host, j *jobs) *environments {
	return &environments{ledger: l, host: on, jobs: j, keys: map[string]string{}, users: map[string]int{}, overrides: map[string]launch.Words{}, offers: map[string]int{}}
}

// keep holds an environment for a request, which must release it.
func (e *environments) keep(env launch.Words) (key string, err error) {
	if key, err = e.host.KeepEnvironment(env); err == nil {
		e.withLock(func() { e.users[key]++ })
	}
	return key, err
}

func (e *environments) release(key string) {
	e.withLock(func() { e.lessen(key) })
	e.dropUnused()
}

// assign gives a child its environment, under the lock.
func (e *environments) assign(child string, plan launch.Plan, env launch.Words) {
	if plan.Environment != "" {
		e.keys[child] = plan.Environment
		e.users[plan.Environment]++
	}
	if plan.Input != "" {
		// Its start tries again, and says why if it cannot.
		e.jobs.Go(func() { _ = e.host.Child(child).HoldInput(plan.Input) })
	}
	if values := env.Only(plan.Overrides); values != nil {
		e.overrides[child] = values
	}
}

// sync makes the environments of the children that are queued, or may run again, survive a power cut. Any other
// is acknowledged once it runs, and from then on a power cut would lose it just the same.
func (e *environments) sync(children []string) error {
	queued := map[string]bool{}
	e.withLock(func() {
		for _, id := range children {
			if key := e.keys[id]; key != "" && (!e.registry.Child(id).Admitted || e.registry.Child(id).MayRunAgain()) {
				queued[key] = true
			}
		}
	})
	for key := range queued {
		if err := e.host.SyncEnvironment(key); err != nil {
			return err
		}
	}
	return nil
}

func (e *environments) react(changes tasks.Changes) {
	for _, c := range changes.Children {
		if (c.Started || c.Ended()) && !c.MayRunAgain() {
			e.unassign(c.ID)
		}
	}
	for _, event := range changes.Events {
		if event.Type == "child.exited" && e.overrides[event.ChildID] != nil {
			e.ended = append(e.ended, event.ChildID)
		}
	}
	for ; len(e.ended) > keptOverrides; e.ended = e.ended[1:] {
		delete(e.overrides, e.ended[0])
	}
	for _, id := range changes.Forgotten {
		delete(e.overrides, id)
		e.unassign(id)
	}
	if len(e.unused) > 0 {
		e.jobs.Go(e.dropUnused)
	}
}

func (e *environments) unassign(child string) {
	if key := e.keys[child]; key != "" {
		delete(e.keys, child)
		e.lessen(key)
	}
}

func (e *environments) lessen(key string) {
	if e.users[key]--; e.users[key] == 0 {
		delete(e.users, key)
		e.unused = append(e.unused, key)
	}
}

// dropUnused returns once no environment is kept in vain.
func (e *environments) dropUnused() {
	e.dropping.Lock()
	defer e.dropping.Unlock()
	var unused []string
	e.withLock(func() { unused, e.unused = e.unused, nil })
	for _, key := range unused {
		e.host.DropEnvironment(key)
	}
}

// recover must come before anything else uses the ledger.
func (e *environments) recover() error {
	inputs := map[string]bool{}
	for _, c := range e.inherited.Children {
		if (c.Started || c.Ended()) && !c.MayRunAgain() {
			continue
		}
		plan, err := e.store.Plan(c.ID)
		if err != nil {
			return err
		}
		e.assign(c.ID, plan, nil)
		inputs[plan.Input] = true
	}
	e.host.Recover(func(key string) bool { return e.users[key] > 0 || inputs[key] })
	return nil
}

// committerVariables say who commits, and lead to the agents that sign. They change from one login to the next.
var committerVariables = []string{
	"GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL", "EMAIL",
	"SSH_AUTH_SOCK", "GNUPGHOME", "GPG_TTY", "DISPLAY", "WAYLAND_DISPLAY", "DBUS_SESSION_BUS_ADDRESS",
}

// offer gives a child's steps a caller's environment, with the child's own --env. If they have one, only a committer
// changes it, in committerVariables. Call done once the request has been carried out or refused, to drop one that nothing needs.
func (e *environments) offer(id string, plan launch.Plan, env launch.Words, committer bool) (done func(), err error) {
	unlock, _ := e.changing.lockName(context.Background(), id)
	defer unlock()
	place := e.host.Child(id)
	earlier, kept := place.Environment(plan)
	if kept && committer {
		env = earlier.With(env.Only(committerVariables)...)
	} else if kept {
		env = earlier
	}
	e.withLock(func() {
		env = env.With(e.overrides[id]...).With(earlier.Only(plan.Overrides)...)
		e.offers[id]++
	})
	return func() {
		needed := true
		e.withLock(func() {
			if e.offers[id]--; e.offers[id] == 0 {
				delete(e.offers, id)
			}
			c := e.registry.Child(id)
			needed = c != nil && c.HasChecks && (!c.Ended() || !c.Tidied)
		})
		if !needed && !kept {
			e.dropForSteps(id)
		}
	}, place.SetEnvironment(env)
}

// dropForSteps spares the environment if a landing has been asked for meanwhile, or is being.
func (e *environments) dropForSteps(id string) {
	unlock, _ := e.changing.lockName(context.Background(), id)
	defer unlock()
	needed := false
	e.withLock(func() {
		if needed = e.offers[id] > 0; e.registry.Child(id) != nil {
			t := e.registry.Task(e.registry.Child(id).LatestTask)
			needed = needed || t != nil && t.Land != nil && !t.State.Settled()
		}
	})
	if !needed {
		_ = e.host.Child(id).SetEnvironment(nil)
	}
}
