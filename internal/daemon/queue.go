package daemon

import (
	"maps"
	"time"

	"shepherd/internal/wire"
	"shepherd/tasks"
)

// batchGap is the longest time between two tasks of one batch.
const batchGap = 10 * time.Second

// queueDesk answers the requests that show and change a herd's queue.
type queueDesk struct {
	*ledger
	view views
	// held is when each kind of task was last found to be held as it was made.
	held map[heldTask]time.Time
}

type heldTask struct{ herd, parent, reason string }

func (k queueDesk) routes() []route {
	return []route{
		on(wire.ShowQueue, k.show),
		on(wire.Steer, k.steer),
		on(wire.Paused, k.paused),
		on(wire.AwaitPause, k.awaitPause),
		on(wire.IsNews, k.isNews),
	}
}

func (k queueDesk) show(c *call, q wire.QueueRequest) (queue wire.Queue, err error) {
	var ids []string
	k.withLock(func() {
		herd := k.registry.Herd(c.caller.Herd)
		if !queueInUse(k.registry, herd.Name) {
			herd.MaxRunning = q.MaxRunning
		}
		queue = wire.Queue{Limit: herd.Limit(), LimitSet: herd.HasOwnLimit, Paused: herd.Paused}
		for _, t := range k.registry.Queue(herd.Name) {
			ids = append(ids, t.ID)
		}
	})
	queue.Tasks, err = readEach(k.ledger, ids, func(id string) (view wire.Task, stillQueued bool, _ error) {
		if t := k.registry.Task(id); t != nil && t.State == tasks.Queued {
			return k.view.task(t), true, nil
		}
		return view, false, nil
	})
	return queue, err
}

func (k queueDesk) steer(c *call, change tasks.Steering) (wire.None, error) {
	return commit(k.ledger, c, func(now time.Time) (wire.None, error) { return wire.None{}, k.registry.Steer(now, c.caller, change) })
}

func (k queueDesk) paused(c *call, scope wire.Scope) ([]string, error) {
	return read(k.ledger, func() ([]string, error) { return pausedAmong(k.registry, c.herds(k.registry, scope)...), nil })
}

func pausedAmong(registry *tasks.Registry, herds ...string) (paused []string) {
	for _, herd := range herds {
		if registry.Herd(herd).Paused {
			paused = append(paused, herd)
		}
	}
	return paused
}

func (k queueDesk) awaitPause(c *call, q wire.Refs) (wire.None, error) {
	return wire.None{}, k.await(c.ctx, herdTopic(c.caller.Herd), func() (bool, error) { return k.registry.HeldByPause(c.caller.Herd, q.Refs), nil })
}

// isNews lets a batch of launches say once why its tasks wait.
func (k queueDesk) isNews(c *call, q wire.Ref) (bool, error) {
	return read(k.ledger, func() (bool, error) {
		t := k.registry.LookUpTask(c.caller.Herd, q.Ref)
		if t == nil || t.State.Settled() {
			return true, nil
		}
		kind := heldTask{t.Herd, t.Parent, k.registry.Hold(t)}
		if k.registry.Child(t.Child).OpenTask() != t {
			kind.reason = t.Child // as the words would differ by its number in line
		}
		maps.DeleteFunc(k.held, func(_ heldTask, at time.Time) bool { return time.Since(at) > batchGap })
		_, told := k.held[kind]
		k.held[kind] = time.Now()
		return !told && t.State == tasks.Queued, nil
	})
}
