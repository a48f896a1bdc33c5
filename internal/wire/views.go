package wire

import (
	"time"

	"shepherd/internal/launch"
	"shepherd/internal/launch/harness"
	"shepherd/mailbox"
	"shepherd/statusline"
	"shepherd/tasks"
)

// The types here are also what --json prints, so their fields are promises.

// Child is a child as every surface shows it.
type Child struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	Label    string `json:"label,omitempty"`
	Herd     string `json:"herd"`
	Parent   string `json:"parent"`
	ParentID string `json:"parentId,omitempty"`
	PID      int    `json:"pid,omitempty"`

	State tasks.ProcessState `json:"state"`
	// Source is where the state came from, and Detail what the child said with it.
	Source    string    `json:"source,omitempty"`
	Detail    string    `json:"detail,omitempty"`
	Since     time.Time `json:"since"`
	CreatedAt time.Time `json:"createdAt"`
	Dialog    *Dialog   `json:"dialog,omitempty"`
	// Stalled says why an idle agent needs a person.
	Stalled  string `json:"stalled,omitempty"`
	Closing  bool   `json:"closing,omitempty"`
	ExitCode *int   `json:"exitCode,omitempty"`
	// Closed means that it has ended, and was asked to.
	Closed bool `json:"closed,omitempty"`
	// NeverRan marks a child that ended without a process.
	NeverRan bool `json:"neverRan,omitempty"`
	// Leftovers counts the processes that outlive it. Only Status looks for them.
	Leftovers int `json:"leftovers,omitempty"`

	Task *OpenTask `json:"task,omitempty"`
	// LastTask is the latest outcome, with one line of its result, while no task is open.
	LastTask *Task `json:"lastTask,omitempty"`
	// Question is the oldest of the child's questions that is pending.
	Question *Message  `json:"question,omitempty"`
	Mail     *HeldMail `json:"mail,omitempty"`

	Harness  string    `json:"harness,omitempty"`
	Agent    string    `json:"agent,omitempty"`
	Activity *Activity `json:"activity,omitempty"`
	Worktree string    `json:"worktree,omitempty"`
	Branch   string    `json:"branch,omitempty"`
	// Target is the branch that its work is for, and Repository the person's checkout.
	Target     string     `json:"target,omitempty"`
	Repository string     `json:"repository,omitempty"`
	Conflicts  []Conflict `json:"conflicts,omitempty"`
	Dir        string     `json:"cwd,omitempty"`
	Command    []string   `json:"command,omitempty"`
	// Changed sums up its diff, as of the end of its last turn or task.
	Changed *tasks.Size `json:"changed,omitempty"`
	// Step is the set-up, check, landing or tear-down that runs now, or the set-up that failed.
	Step launch.StepKind `json:"step,omitempty"`
	// OwnTurn is the turn of a prompt that a person typed, if no task is later, and Unseen means that one ended out of sight.
	OwnTurn *OwnTurn `json:"ownTurn,omitempty"`
	Unseen  bool     `json:"unseen,omitempty"`
	// Error is what ended its last turn.
	Error string `json:"error,omitempty"`
	// Host is the other machine on which it runs, and UnreachableSince is set while the link to that is down.
	Host             string    `json:"host,omitempty"`
	UnreachableSince time.Time `json:"unreachableSince,omitzero"`
	// Job is the id of its Slurm job.
	Job string `json:"job,omitempty"`
	// Service is set for a child that is meant to keep running.
	Service *Service `json:"service,omitempty"`
	// ReplacedBy is the id of the child that a retry, resume or restart made of this one.
	ReplacedBy string `json:"replacedBy,omitempty"`
	// Replaces is the id of its run before this one, if that has not been cleared.
	Replaces string `json:"replaces,omitempty"`
}

// Service is how a service stands.
type Service struct {
	Ready bool `json:"ready"`
	// Restarts counts those that Shepherd has made by itself.
	Restarts int `json:"restarts"`
	// Down means that it ended unasked, and does not run yet again. RestartAt is when it will, if Shepherd has not given up.
	Down      bool      `json:"down,omitempty"`
	RestartAt time.Time `json:"restartAt,omitzero"`
	// Reason says why it is down, or what its start waits for.
	Reason string `json:"reason,omitempty"`
	// Port is its --ready-port, or the PORT that up gave it as an entry of the Procfile.
	Port     int    `json:"port,omitempty"`
	Procfile string `json:"procfile,omitempty"`
}

// OwnTurn is a turn that a person asked for.
type OwnTurn struct {
	BeganAt time.Time `json:"beganAt"`
	EndedAt time.Time `json:"endedAt,omitzero"`
}

// Conflict names a sibling or the target branch, and the files that would not merge with it.
type Conflict struct {
	With  string   `json:"with"`
	Files []string `json:"files"`
}

// Check is how a task's check has gone. Voided means that it passed, but not on the files as they are now.
type Check struct {
	Passed   bool   `json:"passed"`
	Attempts int    `json:"attempts"`
	Output   string `json:"output"`
	Voided   bool   `json:"voided,omitempty"`
}

// Reviewed is a child with a worktree, its latest task, and what a host needs to show its work.
type Reviewed struct {
	Child   Child       `json:"child"`
	Task    *Task       `json:"task,omitempty"`
	Plan    launch.Plan `json:"plan"`
	Work    tasks.Work  `json:"work"`
	Removed bool        `json:"removed,omitempty"`
	// StartedFrom names the child whose work it started from, until that has landed.
	StartedFrom string `json:"startedFrom,omitempty"`
	// Activity leads to its conversation.
	Activity tasks.Activity `json:"activity,omitzero"`
}

// Ended reports whether the child's process is gone for good.
func (c Child) Ended() bool { return c.State == tasks.Exited || c.State == tasks.Lost }

// Started reports whether the child has, or has had, a process and a screen.
func (c Child) Started() bool { return c.State != tasks.Starting && !c.NeverRan }

// NeedsPerson reports whether the child cannot go on until a person acts.
func (c Child) NeedsPerson() bool {
	return !c.Closing && (c.State == tasks.NeedsInput || c.Stalled != "")
}

// IsIn reports whether the child counts as in a state. A stalled one is idle, and needs input too.
func (c Child) IsIn(state tasks.ProcessState) bool {
	return c.State == state || state == tasks.NeedsInput && c.NeedsPerson() ||
		c.Service != nil && (state == Ready && c.Service.Ready || state == Down && c.Service.Down)
}

// Ready and Down choose services wherever a process state would, though no process is in them.
const (
	Ready tasks.ProcessState = "ready"
	Down  tasks.ProcessState = "down"
)

// Dialog is a prompt that a person must answer.
type Dialog struct {
	ID   string `json:"id"`
	Kind string `json:"kind"`
	Text string `json:"text"`
}

// HeldMail sums up a child's unread mail.
type HeldMail struct {
	Unread int    `json:"unread"`
	Reason string `json:"reason"`
}

// Activity is what an agent's harness tells. What it cannot tell is absent.
type Activity struct {
	Turns          *int     `json:"turns,omitempty"`
	ToolUses       *int     `json:"toolUses,omitempty"`
	ActiveTools    []string `json:"activeTools,omitempty"`
	Response       string   `json:"response,omitempty"`
	Tokens         *int     `json:"tokens,omitempty"`
	ContextPercent *int     `json:"contextPercent,omitempty"`
	Compactions    *int     `json:"compactions,omitempty"`
	Conversation   string   `json:"conversation,omitempty"`
	CostUSD        *float64 `json:"costUsd,omitempty"`
}

// OpenTask is the task that a child has not settled.
type OpenTask struct {
	ID    string      `json:"id"`
	State tasks.State `json:"state"`
	Phase tasks.Phase `json:"phase,omitempty"`
	// Description is the start of the task's text.
	Description string    `json:"description"`
	Label       string    `json:"label"`
	CreatedAt   time.Time `json:"createdAt"`
	StartedAt   time.Time `json:"startedAt,omitzero"`
	// Reason and Code say why it is queued, or why its check or landing is.
	Reason  string    `json:"reason,omitempty"`
	Code    string    `json:"code,omitempty"`
	Check   *Check    `json:"check,omitempty"`
	RetryAt time.Time `json:"retryAt,omitzero"`
	// NotBefore is the end of its delay, or of the pause after the last of the attempts that were Retried.
	NotBefore time.Time `json:"notBefore,omitzero"`
	Retried   int       `json:"retried,omitempty"`
	*Waiting
}

// Waiting describes the episode of a task that waits.
type Waiting struct {
	Since          time.Time `json:"waitingSince"`
	Milliseconds   int64     `json:"waitingMs"`
	PendingRequest string    `json:"pendingRequest"`
	On             string    `json:"waitingOn"`
	Stale          bool      `json:"stale"`
}

// Task is a task and, once it has settled, its outcome.
type Task struct {
	ID        string      `json:"id"`
	Child     string      `json:"child"`
	ChildID   string      `json:"childId"`
	Parent    string      `json:"parent"`
	Label     string      `json:"label"`
	State     tasks.State `json:"state"`
	Phase     tasks.Phase `json:"phase,omitempty"`
	After     []string    `json:"after,omitempty"`
	Priority  int         `json:"priority,omitempty"`
	CreatedAt time.Time   `json:"createdAt"`
	StartedAt time.Time   `json:"startedAt,omitzero"`
	EndedAt   time.Time   `json:"endedAt,omitzero"`
	Result    string      `json:"result,omitempty"`
	// ResultCut means that the result is only the end of a command's output.
	ResultCut bool `json:"resultCut,omitempty"`
	// Code and Reason say why the task did not complete, or why it is queued.
	Code   string `json:"code,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Advice is given by delegate alone, if the child may never take the task.
	Advice    string `json:"advice,omitempty"`
	ExitCode  *int   `json:"exitCode,omitempty"`
	Collected bool   `json:"collected,omitempty"`
	Worktree  string `json:"worktree,omitempty"`
	Branch    string `json:"branch,omitempty"`
	Changes   string `json:"changes,omitempty"`
	Check     *Check `json:"check,omitempty"`
	// Landed is the commit that brought its work to the target, and RetriedAs the task that is its retry.
	Landed    string    `json:"landed,omitempty"`
	RetriedAs string    `json:"retriedAs,omitempty"`
	RetryAt   time.Time `json:"retryAt,omitzero"`
	Harness   string    `json:"harness,omitempty"`
	// Host is the other machine on which it ran, and so whose word its check is.
	Host      string    `json:"host,omitempty"`
	NotBefore time.Time `json:"notBefore,omitzero"`
	Retried   int       `json:"retried,omitempty"`
	tasks.Usage
	*tasks.Size
}

// Message is a piece of mail, or its receipt.
type Message struct {
	ID      string       `json:"id"`
	Kind    mailbox.Kind `json:"kind"`
	Herd    string       `json:"herd"`
	From    string       `json:"from"`
	To      string       `json:"to"`
	Text    string       `json:"text"`
	SentAt  time.Time    `json:"sentAt"`
	Task    string       `json:"task,omitempty"`
	ReplyTo string       `json:"replyTo,omitempty"`
	// Delivery is queued, delivered, unconfirmed or withdrawn, and Reason says why.
	Delivery mailbox.Delivery `json:"delivery"`
	Reason   string           `json:"reason,omitempty"`
	// Pending marks a question that still expects a reply.
	Pending bool `json:"pending,omitempty"`
}

// Mail is a page of an inbox, and how many unread messages follow it.
type Mail struct {
	Messages []Message `json:"messages"`
	More     int       `json:"more,omitempty"`
}

// Answer is how a question ended. Reply is set if there is a message to acknowledge.
type Answer struct {
	State mailbox.InquiryState `json:"state"`
	Reply *Message             `json:"reply,omitempty"`
}

// Handover is a message as an agent is given it.
type Handover struct {
	ID string `json:"id"`
	harness.Mail
}

// Snapshot is a herd, or all of them, at one moment.
type Snapshot struct {
	Version uint64 `json:"version"`
	// Children are oldest first.
	Children []Child           `json:"children"`
	Counts   statusline.Counts `json:"counts"`
	// Older counts the ended children that were left out.
	Older int `json:"older,omitempty"`
	// Paused names those of its herds whose queue is paused.
	Paused []string `json:"paused,omitempty"`
}

// Launched is a new child and its task, if it has one.
type Launched struct {
	Child Child `json:"child"`
	Task  *Task `json:"task,omitempty"`
	// Warning says what went wrong that did not stop the child.
	Warning string `json:"warning,omitempty"`
}

// Reran lists what a retry or a resume made.
type Reran struct {
	Children []Child `json:"children"`
	Tasks    []Task  `json:"tasks"`
	// Skipped says why each child that was left lost could not be brought back.
	Skipped []string `json:"skipped,omitempty"`
	// Notes tell the caller of what it may not have expected.
	Notes []string `json:"notes,omitempty"`
}

// Waited is how a wait ended: with the outcomes, or else with the caller needed.
type Waited struct {
	Tasks  []Task `json:"tasks"`
	Needed string `json:"needed,omitempty"`
}

// Cleared lists what was forgotten, by id, and says what was kept.
type Cleared struct {
	Tasks    []string `json:"tasks"`
	Children []string `json:"children"`
	Kept     []string `json:"kept,omitempty"`
}

// Identity is who the daemon takes the caller for.
type Identity struct {
	Name string `json:"name"`
	Herd string `json:"herd"`
	// Child is the caller's id if it is a child, and the rest is how it was launched.
	Child    string `json:"child,omitempty"`
	Lead     bool   `json:"lead,omitempty"`
	Harness  string `json:"harness,omitempty"`
	Model    string `json:"model,omitempty"`
	Thinking string `json:"thinking,omitempty"`
}

// ChildPane is a pane that shows a child.
type ChildPane struct {
	Child string `json:"child"`
	Pane  string `json:"pane"`
}

// Examination names the children whose holders do not answer, and says what is wrong with the store.
type Examination struct {
	Silent []string `json:"silent,omitempty"`
	Damage string   `json:"damage,omitempty"`
	// NoKeychain means that the daemon runs in a remote login of macOS.
	NoKeychain bool `json:"no_keychain,omitempty"`
}

// Daemon describes the running daemon.
type Daemon struct {
	PID      int    `json:"pid"`
	Home     string `json:"home"`
	Protocol int    `json:"protocol"`
	Children int    `json:"children"`
}
