package tasks

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"shepherd/mailbox"
)

const defaultChecks = "400"

// TestMain fixes the seed; -rapid.seed and -rapid.checks explore further.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.steps": "80", "rapid.checks": defaultChecks, "rapid.nofailfile": "true"} {
		_ = flag.Set(name, value)
	}
	os.Exit(m.Run())
}

func TestRulesHoldAfterAnyCommands(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// Without a thumb on the scale, few children would live to ask anything.
		explore(t, (*world).commands, "start", "ask", "delegate", "read", "run")
	})
}

// explore gives a world random commands, the favoured ones more often, and checks the rules after each.
func explore(t *rapid.T, commands func(*world) map[string]func(*rapid.T) error, favoured ...string) *world {
	w, twin := newWorld(false), newWorld(true)
	actions, twinCommands := map[string]func(*rapid.T){"": w.checkRules}, commands(twin)
	for name, command := range commands(w) {
		actions[name] = func(t *rapid.T) {
			tape.choices, tape.replaying = nil, false
			err := command(t)
			changes := w.save(t)
			if err != nil && !changes.Empty() {
				t.Fatalf("refused (%v), yet changed %+v", err, changes)
			}
			// The twin has no finished record in memory, and must not be told apart.
			tape.replaying, twin.history = true, w.history
			twinErr := twinCommands[name](t)
			twinChanges := twin.save(t)
			if (err == nil) != (twinErr == nil) || w.seen != twin.seen || !slices.Equal(changes.Events, twinChanges.Events) || !reflect.DeepEqual(w.disk, twin.disk) {
				t.Fatalf("with an archive it went otherwise:\n%v %s %+v\n%v %s %+v", err, w.seen, changes, twinErr, twin.seen, twinChanges)
			}
		}
	}
	for i, name := range favoured {
		actions[fmt.Sprint(name, " again ", i)] = actions[name]
	}
	t.Repeat(actions)
	return w
}

// history is what has happened so far, for the rules that span commands.
type history struct {
	states   map[string]State
	outcomes map[string]Outcome
	// earned holds the tasks for which done was called, or whose command exited with 0.
	earned, reminded, announced, delivered map[string]bool
	// passed holds the tasks for which a check passed or was waived, and stopped those whose cancel was taken during a step.
	passed, stopped, landed map[string]bool
}

func newHistory() history {
	return history{
		states: map[string]State{}, outcomes: map[string]Outcome{},
		earned: map[string]bool{}, reminded: map[string]bool{}, announced: map[string]bool{}, delivered: map[string]bool{},
		passed: map[string]bool{}, stopped: map[string]bool{}, landed: map[string]bool{},
	}
}

// reachedFrom lists the states that each event may follow; "" is before the first.
var reachedFrom = map[string][]State{
	"task.queued": {""}, "task.created": {"", Queued}, "task.started": {Created}, "task.waiting": {Running},
	"task.finishing": {Running}, "task.stale": {Waiting}, "task.resumed": {Waiting}, "task.settled": {"", Queued, Created, Running, Waiting},
	"task.checking": {Running}, "task.checked": {Running}, "task.landing": {Running}, "task.landed": {Running}, "task.returned": {Running},
	"task.cleared": {Completed, Failed, Blocked, Cancelled, TimedOut},
}

func (h history) add(t *rapid.T, r *Registry, changes Changes) {
	for _, event := range changes.Events {
		if from, known := reachedFrom[event.Type]; known {
			// A retry or a restart puts a task back.
			again := event.Type == "task.queued" && !h.states[event.Task].Settled() && (r.Task(event.Task).Failures > 0 || r.Task(event.Task).child.Replaces != "")
			if !again && !slices.Contains(from, h.states[event.Task]) {
				t.Fatalf("%s came when the task was %q", event.Type, h.states[event.Task])
			}
			h.states[event.Task] = State(event.State)
		}
		switch event.Type {
		case "task.waiting":
			h.reminded[event.Task] = false
		case "task.stale":
			once(t, h.reminded, event.Task, "reminded in one episode")
		case "message.delivered":
			once(t, h.delivered, event.Message, "delivered")
		case "task.landed":
			once(t, h.landed, event.Task, "landed")
		case "task.returned", "task.landing":
			if h.stopped[event.Task] {
				t.Fatalf("%s came after %s was cancelled", event.Type, event.Task)
			}
		case "task.settled":
			h.outcomes[event.Task] = r.tasks[event.Task].Outcome
		case "message.sent":
			for _, id := range r.messages[event.Message].Outcomes {
				if once(t, h.announced, id, "announced"); r.tasks[id].Collected {
					t.Fatalf("%s was announced after it was collected", id)
				}
			}
		}
	}
}

func once(t *rapid.T, seen map[string]bool, id, what string) {
	if seen[id] {
		t.Fatalf("%s was %s twice", id, what)
	}
	seen[id] = true
}

func (w *world) checkRules(t *rapid.T) {
	for _, task := range w.allTasks() {
		w.checkTask(t, task)
	}
	for _, c := range w.allChildren() {
		w.checkChild(t, c)
	}
	for _, m := range w.messages {
		w.checkMessage(t, m)
	}
	w.checkSteps(t)
	w.checkStored(t)
}

func (w *world) checkTask(t *rapid.T, task *Task) {
	asking := slices.ContainsFunc(w.pending, func(q *mailbox.Message) bool { return q.Task == task.ID })
	failed, unsettled := w.dependencies(task)
	limit := w.Herd(task.Herd).Limit()
	for rule, holds := range map[string]bool{
		"the events tell its state":                    w.history.states[task.ID] == task.State,
		"it waits exactly while a question is pending": (task.State == Waiting) == asking,
		"it has an episode exactly while it waits":     (task.State == Waiting) == (task.Episode != nil),
		"its first outcome stands":                     !task.State.Settled() || reflect.DeepEqual(task.Outcome, w.history.outcomes[task.ID]),
		"idle is not done":                             task.State != Completed || w.history.earned[task.ID] || task.onlyLands(),
		"only an outcome is collected":                 !task.Collected || task.State.Settled(),
		"it starts only after its dependencies":        task.StartedAt.IsZero() || task.State.Settled() || failed == nil && unsettled == nil,
		"a cleared failure is remembered": task.BlockedBy == "" || task.Lacks != "" ||
			!slices.ContainsFunc(task.After, func(id string) bool { return w.tasks[id] == nil && id == task.BlockedBy }),
		"it fails for good only as often as it may": task.Failures <= task.Retries,
		"a failed dependency blocks it":             failed == nil || task.State.Settled(),
		"it finishes only while it runs":            task.Claimed == nil || task.State == Running && (task.Due.IsZero() || task.Step != nil && task.Step.Run != 0),
		"a child has one task in hand":              task.State.Settled() || task.State == Queued || task.child.OpenTask() == task,
		"its parent has not ended":                  w.heir(task.Parent) == task.Parent,
		"it is queued only for a reason": task.State != Queued || !task.child.OneShot || unsettled != nil || w.mustWait(task) || task.onlyLands() || w.accountHolder(task) != nil ||
			w.paused(task) || !task.Urgent && limit > 0 && w.placesTaken()[task.Herd] >= limit,
	} {
		if !holds {
			t.Fatalf("broken: %s: %+v", rule, task)
		}
	}
}

func (w *world) checkChild(t *rapid.T, c *Child) {
	needsChild := func(task *Task) bool { return task.Claimed == nil && !task.awaitsLanding() }
	for rule, holds := range map[string]bool{
		"an ended or closing child has no open task": !c.Ended() && !c.Closing || !slices.ContainsFunc(c.open, needsChild),
		"a live child's name means that child":       c.Ended() || c.Closing && c.Successor != "" || w.LookUpChild(c.Herd, c.Name) == c,
		"a live child's parent has not ended":        c.Ended() || w.heir(c.Parent) == c.Parent,
		"it does not run while it is queued":         c.PID == 0 || c.Admitted,
		"it never runs beside its earlier run":       !c.Admitted || !w.awaitsEarlierRun(c),
		"a service runs, will, or is down":           !c.standsAsService() || !c.Ended() || c.Down(),
		"a service is held only for a reason":        !c.standsAsService() || c.Ended() || c.Admitted || c.Service.Paused || w.holderOf(c) != nil || w.awaitsEarlierRun(c),
		"one service stands under a name":            !c.standsAsService() || w.LookUpChild(c.Herd, c.Name) == c,
		"silence is not idleness":                    c.State != Idle || c.Report.State == Idle || len(w.waits[c.ID]) > 0,
	} {
		if !holds {
			t.Fatalf("broken: %s: %s with %s", rule, encode(c), encode(c.open))
		}
	}
}

func (w *world) checkMessage(t *rapid.T, m *mailbox.Message) {
	from, to := w.children[m.From], w.children[m.To]
	for rule, holds := range map[string]bool{
		"mail stays in its herd":                 (from == nil || from.Herd == m.Herd) && (to == nil || to.Herd == m.Herd),
		"unread mail is in its inbox":            m.Unread() == slices.Contains(w.Unread(m.Recipient()), m),
		"an inbox is in order":                   slices.IsSortedFunc(w.Unread(m.Recipient()), messageOrder),
		"a question ends with either party":      !m.Pending() || w.heir(m.From) == m.From && w.heir(m.To) == m.To,
		"a settled task is not left to be taken": m.Kind != mailbox.Task || m.Delivery != mailbox.Queued || !w.tasks[m.Task].State.Settled(),
	} {
		if !holds {
			t.Fatalf("broken: %s: %+v", rule, m)
		}
	}
}

// checkStored holds Flush to reporting every change, and the indexes to what the records alone would give.
func (w *world) checkStored(t *rapid.T) {
	inMemory := asStored(Records{
		Herds: slices.Collect(maps.Values(w.herds)), Children: w.allChildren(), Tasks: w.allTasks(), Messages: slices.Collect(maps.Values(w.messages)),
	})
	for id, record := range inMemory {
		if !reflect.DeepEqual(record, w.disk[id]) {
			t.Fatalf("a change was not flushed:\n%s\n%s", record.data, w.disk[id].data)
		}
	}
	rebuilt := New(Records{Children: clones(w.allChildren()), Tasks: clones(w.allTasks()), Messages: clones(slices.Collect(maps.Values(w.messages)))})
	maps.DeleteFunc(w.Registry.totals, func(_ string, n int) bool { return n == 0 })
	if len(inMemory) != len(w.disk) || !maps.Equal(w.Registry.totals, rebuilt.totals) || !reflect.DeepEqual(w.Registry.lists, rebuilt.lists) ||
		len(w.open) != len(rebuilt.open) || len(w.live) != len(rebuilt.live) || len(w.unannounced) != len(rebuilt.unannounced) {
		t.Fatalf("the indexes differ from the records:\n%+v\n%+v", w.Registry, rebuilt)
	}
}

func clones[V any](records []*V) (copies []*V) {
	for _, record := range records {
		copies = append(copies, new(*record))
	}
	return copies
}
