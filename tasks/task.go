package tasks

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"
)

// State is where a task stands.
type State string

// The states of a task. It is Queued while something holds it back, and
// Created until it is handed over. The last five are outcomes.
const (
	Queued    State = "queued"
	Created   State = "created"
	Running   State = "running"
	Waiting   State = "waiting"
	Completed State = "completed"
	Failed    State = "failed"
	Blocked   State = "blocked"
	Cancelled State = "cancelled"
	TimedOut  State = "timed_out"
)

// Settled reports whether the state is an outcome.
func (s State) Settled() bool { return s != Queued && s != Created && s != Running && s != Waiting }

// Outcome is a task's state, and once it has settled, the rest of the story.
type Outcome struct {
	State    State  `json:"state"`
	Result   string `json:"result,omitempty"`
	Reason   string `json:"reason,omitempty"`
	ExitCode *int   `json:"exitCode,omitempty"`
	// BlockedBy is the dependency that did not complete.
	BlockedBy string `json:"blockedBy,omitempty"`
	// Lost means that the task failed because its child was lost.
	Lost bool `json:"lost,omitempty"`
}

// TaskSpec describes a piece of work.
type TaskSpec struct {
	Text    string        `json:"text"`
	Label   string        `json:"label"`
	Timeout time.Duration `json:"timeout,omitempty"`
	// After names the tasks that must complete first.
	After []string `json:"after,omitempty"`
	// StaleAfter is the age at which an episode gets its reminder, unless the
	// asker's own setting has at least this StaleRank.
	StaleAfter time.Duration `json:"staleAfter,omitempty"`
	StaleRank  int           `json:"staleRank,omitempty"`
	// ByExit lets the child's exit status settle the task.
	ByExit bool `json:"byExit,omitempty"`
	// AtLaunch makes the launch the handover; otherwise the task goes by mail.
	AtLaunch bool `json:"atLaunch,omitempty"`
	// Urgent tasks ignore the herd's limit.
	Urgent bool `json:"urgent,omitempty"`
}

// Episode is one unbroken stretch of waiting.
type Episode struct {
	Since   time.Time `json:"since"`
	StaleAt time.Time `json:"staleAt,omitzero"`
	Stale   bool      `json:"stale,omitempty"`
}

// Task is one tracked piece of work, with one child and one outcome.
type Task struct {
	ID     string `json:"id"`
	Serial uint64 `json:"serial"`
	Herd   string `json:"herd"`
	Child  string `json:"child"`
	Parent string `json:"parent"`
	TaskSpec
	Outcome
	CreatedAt time.Time `json:"createdAt"`
	StartedAt time.Time `json:"startedAt,omitzero"`
	EndedAt   time.Time `json:"endedAt,omitzero"`
	// Due is when the task times out.
	Due     time.Time `json:"due,omitzero"`
	Episode *Episode  `json:"episode,omitempty"`
	// Handover is the message that carries the task, and Notice the one that announced its outcome.
	Handover  string `json:"handover,omitempty"`
	Notice    string `json:"notice,omitempty"`
	Collected bool   `json:"collected,omitempty"`
	// Changes sums up the child's worktree as the task left it.
	Changes string `json:"changes,omitempty"`
	// Successor is the retry of this task.
	Successor string `json:"successor,omitempty"`
	// Lacks names a dependency that was cleared without having completed, which rules out a retry.
	Lacks string `json:"lacks,omitempty"`
	// Maker is the first Parent, which stays when that one ends.
	Maker    string   `json:"maker,omitempty"`
	Prodding prodding `json:"prodding,omitzero"`

	child *Child
}

// Run adds a child for one task, which the queue may hold back.
func (r *Registry) Run(now time.Time, caller Caller, child ChildSpec, spec TaskSpec) (*Task, error) {
	defer r.step(now)()
	if err := r.checkTask(caller, &spec); err != nil {
		return nil, err
	}
	if child.Name == "" {
		child.Name = r.unusedName(caller.Herd, child.NameHint)
	}
	if err := r.checkChild(caller, child); err != nil {
		return nil, err
	}
	c := r.addChild(caller, child)
	c.OneShot = true
	return r.addTask(caller.Party, c, spec), nil
}

// Delegate gives a lasting child a task, behind any that it has.
func (r *Registry) Delegate(now time.Time, caller Caller, ref string, spec TaskSpec) (*Task, error) {
	defer r.step(now)()
	c, err := r.FindChild(caller.Herd, ref)
	if err != nil {
		return nil, err
	}
	if err := checkReachable(c); err != nil {
		return nil, err
	}
	if c.OneShot {
		return nil, fmt.Errorf("%s was started by run, for one task; delegate to a child started by spawn", c.Name)
	}
	if err := r.checkTask(caller, &spec); err != nil {
		return nil, err
	}
	return r.addTask(caller.Party, c, spec), nil
}

func checkReachable(c *Child) error {
	switch {
	case c.Ended():
		return fmt.Errorf("%s has ended; bring it back with: shepherd resume %s", c.Name, c.Name)
	case c.Closing:
		return fmt.Errorf("%s is being closed", c.Name)
	}
	return nil
}

// checkTask also binds the spec's dependencies to ids.
func (r *Registry) checkTask(caller Caller, spec *TaskSpec) error {
	if err := CheckText("task", spec.Text); err != nil {
		return err
	}
	if spec.Timeout < 0 {
		return misuse("a timeout cannot be negative")
	}
	dependencies, err := r.FindTasks(caller.Herd, spec.After)
	spec.After = nil
	for _, dependency := range dependencies {
		spec.After = append(spec.After, dependency.ID)
	}
	return err
}

func (r *Registry) addTask(parent string, c *Child, spec TaskSpec) *Task {
	spec.Label = cmp.Or(excerpt(spec.Label, maxLabel), excerpt(spec.Text, defaultLabel))
	t := &Task{Herd: c.Herd, Child: c.ID, Parent: r.heir(parent), Maker: parent, TaskSpec: spec, Outcome: Outcome{State: Queued}, CreatedAt: r.now}
	t.ID, t.Serial = r.newID(taskPrefix)
	r.indexTask(t)
	r.advanceQueue()
	if t.State == Queued {
		r.taskEvent("task.queued", t)
	}
	return t
}

func (r *Registry) indexTask(t *Task) {
	r.tasks[t.ID] = t
	t.child = r.children[t.Child]
	t.child.tasks = append(t.child.tasks, t)
	if !t.State.Settled() {
		r.open, t.child.open = append(r.open, t), append(t.child.open, t)
	} else if t.Notice == "" && !t.Collected {
		r.unannounced = append(r.unannounced, t)
	}
	r.tally(t, 1)
}

// reindex makes a change to a task's parent, outcome, collection, dependencies or retry.
func (r *Registry) reindex(t *Task, change func()) {
	r.tally(t, -1)
	change()
	r.tally(t, 1)
	r.touch(t.ID)
}

func (r *Registry) tally(t *Task, by int) {
	enter(r.owned, ownership{Caller{Herd: t.Herd, Party: t.Parent}, t.Collected}, t, by)
	for _, id := range t.After {
		enter(r.referrers, id, t, by)
	}
	if t.Successor != "" {
		enter(r.referrers, t.Successor, t, by)
	}
	if !t.State.Settled() {
		if r.subtasks[t.Parent] += by; r.subtasks[t.Parent] == 0 {
			delete(r.subtasks, t.Parent)
		}
	} else if !t.Collected {
		r.outcomes[herdOutcome{t.Herd, t.State}] += by
	}
}

// enter adds a task to an index, or with a negative by, takes it out.
func enter[K comparable](index map[K]map[*Task]bool, key K, t *Task, by int) {
	if by > 0 {
		if index[key] == nil {
			index[key] = map[*Task]bool{}
		}
		index[key][t] = true
	} else if delete(index[key], t); len(index[key]) == 0 {
		delete(index, key)
	}
}

// Owned returns a parent's tasks, oldest first: those that were collected, or the rest.
func (r *Registry) Owned(parent Caller, collected bool) []*Task {
	return slices.SortedFunc(maps.Keys(r.owned[ownership{parent, collected}]), taskOrder)
}

// Tasks returns a herd's tasks, oldest first: the uncollected ones, and if asked the collected ones too.
func (r *Registry) Tasks(herd string, collectedToo bool) []*Task {
	var all []*Task
	for key, owned := range r.owned {
		if key.parent.Herd == herd && (collectedToo || !key.collected) {
			all = slices.AppendSeq(all, maps.Keys(owned))
		}
	}
	slices.SortFunc(all, taskOrder)
	return all
}

// Open returns the unsettled tasks of every herd, oldest first.
func (r *Registry) Open() []*Task { return r.open }

// Uncollected counts a herd's tasks that have this outcome and were not collected.
func (r *Registry) Uncollected(herd string, outcome State) int {
	return r.outcomes[herdOutcome{herd, outcome}]
}
