package tasks

import (
	"cmp"
	"fmt"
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
	Code     string `json:"code,omitempty"`
	ExitCode *int   `json:"exitCode,omitempty"`
	// ResultCut means that the result is only the end of a command's output.
	ResultCut bool `json:"resultCut,omitempty"`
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
	// AfterReady has the services that After named, which must be ready first.
	AfterReady []string `json:"afterReady,omitempty"`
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
	// A higher Priority leaves the queue first. Delay holds it there, and Retries is how often a failure puts it back.
	Priority int           `json:"priority,omitempty"`
	Delay    time.Duration `json:"delay,omitempty"`
	Retries  int           `json:"retries,omitempty"`
	// From is the dependency whose work its worktree starts from.
	From string `json:"from,omitempty"`
	// CheckCommand must pass before the task completes, and so must CheckIfEdited if it changed a worktree.
	CheckCommand  string `json:"checkCommand,omitempty"`
	CheckIfEdited string `json:"checkIfEdited,omitempty"`
	NoCheck       bool   `json:"noCheck,omitempty"`
	// CheckAttempts is 3 if it is 0. The check waits while MaxChecks others run, unless that is 0.
	CheckAttempts int       `json:"checkAttempts,omitempty"`
	MaxChecks     int       `json:"maxChecks,omitempty"`
	Land          *LandSpec `json:"land,omitempty"`
	// ErrorBackoff is the first pause after a passing error, and ErrorPatience how long such errors are waited out.
	ErrorBackoff  time.Duration `json:"errorBackoff,omitempty"`
	ErrorPatience time.Duration `json:"errorPatience,omitempty"`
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
	// NotBefore is the end of its delay, or of the pause after a failed attempt, until that has come.
	NotBefore time.Time `json:"notBefore,omitzero"`
	// Failures counts the attempts that were retried, and LastFailure is the reason of the latest.
	Failures    int    `json:"failures,omitempty"`
	LastFailure string `json:"lastFailure,omitempty"`
	// Due is when the task times out.
	Due     time.Time `json:"due,omitzero"`
	Episode *Episode  `json:"episode,omitempty"`
	// Claimed is the outcome that the child gave, while the task is finishing.
	Claimed *Outcome `json:"claimed,omitempty"`
	// TimeLeft is what remained of its timeout then, and Step what it now waits for.
	TimeLeft time.Duration `json:"timeLeft,omitempty"`
	Step     *Step         `json:"step,omitempty"`
	Check    *Check        `json:"check,omitempty"`
	// Work is its worktree as it completed, and Landed the commit that brought that to the target.
	Work           Work   `json:"work,omitzero"`
	Landed         string `json:"landed,omitempty"`
	ReachedLanding bool   `json:"reachedLanding,omitempty"`
	// Mendings counts the times that a landing has sent it back, Mending says why it last did, and Backup is the ref with the work from before.
	Mendings int    `json:"mendings,omitempty"`
	Mending  string `json:"mending,omitempty"`
	Backup   string `json:"backup,omitempty"`
	// SentBack is how it stood then, in case its agent exits before it has heard.
	SentBack *sentBack `json:"sentBack,omitempty"`
	// Handover is the message that carries the task, and Notice the one that announced its outcome.
	Handover  string `json:"handover,omitempty"`
	Notice    string `json:"notice,omitempty"`
	Collected bool   `json:"collected,omitempty"`
	// Changes sums up the child's worktree as the task left it.
	Changes string `json:"changes,omitempty"`
	// Overtook means that its priority put it ahead of an older task of its child's.
	Overtook bool `json:"overtook,omitempty"`
	// Successor is the retry of this task.
	Successor string `json:"successor,omitempty"`
	// Lacks names a dependency that was cleared without having completed, which rules out a retry.
	Lacks string `json:"lacks,omitempty"`
	// Maker is the first Parent, which stays when that one ends.
	Maker    string   `json:"maker,omitempty"`
	Prodding prodding `json:"prodding,omitzero"`
	Limit    *limit   `json:"limit,omitempty"`
	// Usage is what it had used when its Meter last stopped, and Size what it changed.
	Usage Usage `json:"usage,omitzero"`
	Meter meter `json:"meter,omitzero"`
	Size  *Size `json:"size,omitempty"`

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
	return r.assign(caller, c, spec), nil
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
	if spec.Land != nil {
		if err := r.permit(caller, landing, target{child: c}); err != nil {
			return nil, err
		}
	}
	return r.assign(caller, c, spec), nil
}

func (r *Registry) assign(caller Caller, c *Child, spec TaskSpec) *Task {
	spec.bindChecks(caller, c)
	t := r.addTask(caller.Party, c, spec)
	r.enqueue(t)
	return t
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
	if spec.Timeout < 0 || spec.Delay < 0 || spec.Retries < 0 {
		return misuse("a timeout, delay or number of retries cannot be negative")
	}
	if spec.Retries > maxRetries {
		return misuse("a task may have %d retries at most", maxRetries)
	}
	if spec.Priority > maxPriority || spec.Priority < -maxPriority {
		return misuse("a priority is from %d to %d", -maxPriority, maxPriority)
	}
	if err := firstError(r.permitNoCheck(caller, spec.NoCheck), checkSize("check", spec.CheckCommand)); err != nil {
		return err
	}
	if spec.From != "" {
		from, err := r.FindTask(caller.Herd, spec.From)
		if err == nil {
			err = r.permit(caller, startingFrom, target{child: from.child}) // as its work would land with this one's
		}
		if err != nil {
			return err
		}
		spec.From, spec.After = from.ID, append(slices.Clip(spec.After), from.ID)
	}
	var err error
	spec.After, spec.AfterReady, err = r.bindDependencies(caller.Herd, spec.After)
	return err
}

// addTask must be followed by enqueue.
func (r *Registry) addTask(parent string, c *Child, spec TaskSpec) *Task {
	spec.Label = cmp.Or(excerpt(spec.Label, maxLabel), excerpt(spec.Text, defaultLabel))
	t := &Task{Herd: c.Herd, Child: c.ID, Parent: r.heir(parent), Maker: parent, TaskSpec: spec, Outcome: Outcome{State: Queued}, CreatedAt: r.now}
	t.ID, t.Serial = r.newID(taskPrefix)
	if spec.Delay > 0 {
		t.NotBefore = r.now.Add(spec.Delay)
	}
	c.LatestTask, c.From = t.ID, cmp.Or(spec.From, c.From)
	c.HasChecks = c.HasChecks || spec.CheckCommand != "" || spec.Land != nil || spec.CheckIfEdited != "" && c.Worktree != nil
	if !spec.onlyLands() {
		c.ClearedFailure = ""
	}
	r.indexTask(t)
	r.touch(c.ID)
	r.touch(t.ID)
	return t
}

// enqueue releases those of the new tasks that can go, and tells of the rest.
func (r *Registry) enqueue(added ...*Task) {
	r.advanceQueue()
	for _, t := range added {
		if t.State == Queued {
			r.taskEvent("task.queued", t)
		}
	}
}

// indexTask reports false for a task whose child the archive cannot give.
func (r *Registry) indexTask(t *Task) bool {
	if t.child = r.Child(t.Child); t.child == nil {
		return false
	}
	r.tasks[t.ID] = t
	if !t.State.Settled() {
		r.open, t.child.open = append(r.open, t), append(t.child.open, t)
	} else if t.Notice == "" && !t.Collected {
		r.unannounced = append(r.unannounced, t)
	}
	return true
}
