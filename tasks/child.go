package tasks

import (
	"fmt"
	"strings"
	"time"
)

// ProcessState is what a child's process is doing.
type ProcessState string

// The states of a process. A child is Lost when its holder vanished.
const (
	Starting   ProcessState = "starting"
	Working    ProcessState = "working"
	Idle       ProcessState = "idle"
	NeedsInput ProcessState = "needs_input"
	Exited     ProcessState = "exited"
	Lost       ProcessState = "lost"
)

// Profile is what a child is launched as.
type Profile struct {
	Label string `json:"label,omitempty"`
	// Harness names the agent program, if the child is one that Shepherd knows.
	Harness string `json:"harness,omitempty"`
	// Alias is the harness file that extends it, if any. Described says that only a file describes it, so it tells nothing but its state.
	Alias     string `json:"alias,omitempty"`
	Described bool   `json:"described,omitempty"`
	// Agent is the definition that the child was made from.
	Agent string `json:"agent,omitempty"`
	// Account differs between two of the harness's accounts, and Zone is the child's TZ.
	Account string `json:"account,omitempty"`
	Zone    string `json:"zone,omitempty"`
	// Typed children are given their mail; the others pull it.
	Typed bool `json:"typed,omitempty"`
	// Wake lets notices be typed too.
	Wake       bool `json:"wake,omitempty"`
	MaxTurns   int  `json:"maxTurns,omitempty"`
	GraceTurns int  `json:"graceTurns,omitempty"`
	// RoleCheck is its definition's check, and ProjectCheck the setting for the person's checkout at Project.
	RoleCheck    string `json:"roleCheck,omitempty"`
	ProjectCheck string `json:"projectCheck,omitempty"`
	Project      string `json:"project,omitempty"`
	// Dir, Checkout and Command, in which a zero byte parts the words, say what runs where.
	Dir      string `json:"dir,omitempty"`
	Checkout string `json:"checkout,omitempty"`
	Command  string `json:"command,omitempty"`
	// Host is the other machine on which it runs, if any.
	Host string `json:"host,omitempty"`
}

// Child is one supervised program.
type Child struct {
	ID     string `json:"id"`
	Serial uint64 `json:"serial"`
	Herd   string `json:"herd"`
	Name   string `json:"name"`
	Parent string `json:"parent"`
	// Maker is the first Parent, which stays when that one ends.
	Maker string `json:"maker,omitempty"`
	Depth int    `json:"depth"`
	Profile
	// OneShot children are made for one task; the others last.
	OneShot   bool      `json:"oneShot,omitempty"`
	CreatedAt time.Time `json:"createdAt"`
	// Admitted means that the queue no longer holds the child back.
	Admitted bool `json:"admitted,omitempty"`
	// Started means that its process has run. PID is only for people to read.
	Started          bool         `json:"started,omitempty"`
	PID              int          `json:"pid,omitempty"`
	State            ProcessState `json:"state"`
	Since            time.Time    `json:"since"`
	Report           Report       `json:"report,omitzero"`
	Activity         Activity     `json:"activity,omitzero"`
	Job              Job          `json:"job,omitzero"`
	UnreachableSince time.Time    `json:"unreachableSince,omitzero"`
	// Closing means that the process must be ended.
	Closing  bool `json:"closing,omitempty"`
	ExitCode *int `json:"exitCode,omitempty"`
	// Failure says why the child could not be started.
	Failure string `json:"failure,omitempty"`
	// SettingUp lasts from the start of its worktree's set-up until the child runs or ends.
	SettingUp    bool      `json:"settingUp,omitempty"`
	SetupFailure string    `json:"setupFailure,omitempty"`
	Worktree     *Worktree `json:"worktree,omitempty"`
	// From is the task whose work its worktree starts from.
	From string `json:"from,omitempty"`
	// ClearedFailure says how its last task ended, if that did not complete and has been cleared.
	ClearedFailure string `json:"clearedFailure,omitempty"`
	// Conflicts are those that the last look found, and Warned the files that a notice has named.
	Conflicts []Conflict `json:"conflicts,omitempty"`
	Warned    []string   `json:"warned,omitempty"`
	// HasChecks means that it has had a check or a landing, so its environment is kept.
	HasChecks bool `json:"hasChecks,omitempty"`
	// Retiring means that its work has landed, and its worktree and branch are to go.
	Retiring bool `json:"retiring,omitempty"`
	// Tidied means that what was kept for the ended child has been dealt with: its worktree and its environment.
	Tidied bool `json:"tidied,omitempty"`
	// Successor is the child that a retry or a resume made of this one.
	Successor        string `json:"successor,omitempty"`
	SuccessorCleared bool   `json:"successorCleared,omitempty"`
	// Replaces is the run before this one, if a restart or a task's retries made it. Restarted marks a lasting one of those.
	Replaces  string   `json:"replaces,omitempty"`
	Restarted bool     `json:"restarted,omitempty"`
	Service   *Service `json:"service,omitempty"`
	// LatestTask is the id of the newest of its tasks that are not cleared.
	LatestTask string  `json:"latestTask,omitempty"`
	Watch      watch   `json:"watch,omitzero"`
	OwnTurn    ownTurn `json:"ownTurn,omitzero"`

	registry *Registry
	open     []*Task
}

// Ended reports whether the child's process is gone for good.
func (c *Child) Ended() bool { return c.State == Exited || c.State == Lost }

// Untidy reports whether the child has ended, and its worktree or environment is yet to be dealt with.
func (c *Child) Untidy() bool { return c.Ended() && (c.Worktree != nil || c.HasChecks) && !c.Tidied }

// OpenTask is the first of the child's tasks that has not settled, or nil.
func (c *Child) OpenTask() *Task {
	if len(c.open) == 0 {
		return nil
	}
	return c.open[0]
}

// Tasks returns the child's tasks, oldest first.
func (c *Child) Tasks() []*Task {
	if c.registry == nil {
		return nil
	}
	return c.registry.allTasks(tasksOf(c.ID))
}

// Replaced reports whether a Successor stands in the child's place.
func (c *Child) Replaced() bool { return c.Successor != "" && !c.SuccessorCleared }

func (c *Child) address() Caller { return Caller{Herd: c.Herd, Party: c.ID} }

func (c *Child) isAgent() bool { return c.Harness != "" || c.Agent != "" }

// ChildSpec describes a child to be made.
type ChildSpec struct {
	Name string
	// NameHint is the stem of the name that a child without one gets.
	NameHint string
	Profile
	// MaxDepth limits how deep children may nest; 0 is no limit.
	MaxDepth int
	// Service is for Spawn alone. Its After names tasks and services.
	Service *Service
}

// Spawn adds a lasting child with no task.
func (r *Registry) Spawn(now time.Time, caller Caller, spec ChildSpec) (*Child, error) {
	defer r.step(now)()
	if spec.Name == "" && spec.NameHint != "" {
		spec.Name = r.unusedName(caller.Herd, spec.NameHint)
	}
	if err := r.checkChild(caller, spec); err != nil {
		return nil, err
	}
	service, err := r.checkService(caller.Herd, spec)
	if err != nil {
		return nil, err
	}
	earlier := r.LookUpChild(caller.Herd, spec.Name)
	c := r.addChild(caller, spec)
	c.Service, c.Admitted = service, service == nil
	r.followEntry(earlier, c)
	return c, nil
}

// SpawnWith adds a lasting child with its first task. It starts once the queue lets that task go.
func (r *Registry) SpawnWith(now time.Time, caller Caller, child ChildSpec, spec TaskSpec) (*Task, error) {
	defer r.step(now)()
	if err := firstError(r.checkTask(caller, &spec), r.checkChild(caller, child)); err != nil {
		return nil, err
	}
	return r.assign(caller, r.addChild(caller, child), spec), nil
}

func (r *Registry) checkChild(caller Caller, spec ChildSpec) error {
	if err := CheckName(spec.Name); err != nil {
		return err
	}
	if err := r.checkNameFree(caller.Herd, spec.Name); err != nil {
		return err
	}
	// A new bearer of its name closes a service that is down.
	if c := r.LookUpChild(caller.Herd, spec.Name); c != nil && c.Name == spec.Name && c.Down() && !r.may(caller, closing, target{child: c}) {
		return fmt.Errorf("the name %q belongs to a service that is down, which is not yours to close; choose another", spec.Name)
	}
	if parent := r.Child(caller.Party); parent != nil && spec.MaxDepth > 0 && parent.Depth >= spec.MaxDepth {
		return fmt.Errorf("%s is nested %d deep, which is the limit; do the work here, or raise max_depth", parent.Name, parent.Depth)
	}
	return nil
}

func (r *Registry) checkNameFree(herd, name string) error {
	if r.liveBearer(herd, name) != nil {
		return fmt.Errorf("the name %q is in use in herd %s; choose another, or run: shepherd close %s", name, herd, name)
	}
	return nil
}

func (r *Registry) addChild(parent Caller, spec ChildSpec) *Child {
	for _, namesake := range r.Services() {
		if namesake.Herd == parent.Herd && namesake.Name == spec.Name {
			r.giveUpService(namesake)
		}
	}
	c := &Child{
		Herd: parent.Herd, Name: spec.Name, Parent: r.heir(parent.Party), Maker: parent.Party, Depth: 1, Profile: spec.Profile,
		CreatedAt: r.now, State: Starting, Since: r.now,
	}
	c.ID, c.Serial = r.newID(childPrefix)
	c.Label, c.HasChecks = excerpt(c.Label, maxLabel), c.RoleCheck != ""
	if len(c.Command) > maxResponse {
		c.Command = strings.ToValidUTF8(c.Command[:maxResponse], "") + "…"
	}
	if above := r.Child(parent.Party); above != nil {
		c.Depth = above.Depth + 1
		c.inheritCheck(above)
	}
	r.indexChild(c)
	r.childEvent("child.spawned", c)
	return c
}

func (r *Registry) indexChild(c *Child) {
	r.children[c.ID], c.registry, c.open = c, r, nil
	if !c.Ended() {
		r.live = append(r.live, c)
	}
}

// Below returns the live children and the services that the caller may end, but for itself.
func (r *Registry) Below(caller Caller) []*Child {
	return filter(append(filter(r.Services(), (*Child).Ended), r.live...), func(c *Child) bool {
		return c.Herd == caller.Herd && c.ID != caller.Party && r.may(caller, closing, target{child: c})
	})
}

// heir is the party itself, or if it has ended, whoever took over from it.
func (r *Registry) heir(party string) string {
	for {
		c := r.Child(party)
		switch {
		case c != nil && c.Ended():
			party = c.Parent
		case c == nil && party == fullID(childPrefix, party):
			return Person
		default:
			return party
		}
	}
}
