package wire

import (
	"shepherd/internal/launch"
	"shepherd/internal/launch/harness"
	"shepherd/mailbox"
	"shepherd/pane"
	"shepherd/pane/mux"
	"shepherd/statusline"
	"shepherd/tasks"
)

// Children and tasks.
var (
	Launch   = Op[LaunchRequest, Launched]{"launch", CreatesHome}
	Delegate = Op[DelegateRequest, Task]{"delegate", 0}
	Done     = Op[tasks.Completion, Task]{"done", ByOutbox | Defers | BeatsDeadlines}
	Report   = Op[ReportRequest, None]{"report", ByOutbox | Defers}
	Cancel   = Op[Refs, []Task]{"cancel", 0}
	Close    = Op[Selection, []Child]{"close", 0}
	Clear    = Op[ClearRequest, Cleared]{"clear", 0}
	Retry    = Op[RerunRequest, Reran]{"retry", 0}
	Resume   = Op[RerunRequest, Reran]{"resume", 0}
	Restart  = Op[RerunRequest, Reran]{"restart", 0}
	// Collect marks outcomes, by id, once they are printed.
	Collect = Op[Refs, None]{"collect", 0}
	// Bind resolves tasks to ids; with no references, the caller's uncollected ones.
	Bind = Op[Refs, Refs]{"bind", Reads}
	Wait = Op[WaitRequest, Waited]{"wait", Reads | Blocks}
	// AwaitState blocks until a child, by id, is in one of the states or has ended.
	AwaitState = Op[StateRequest, Child]{"await-state", Reads | Blocks}
	OpenPane   = Op[PaneRequest, None]{"open-pane", 0}
	// Leave passes an owner's children and results to the person.
	Leave = Op[None, None]{"leave", 0}
	// Seen says that the person is looking at a child, by id.
	Seen         = Op[Ref, None]{"seen", 0}
	ClearHistory = Op[None, None]{"clear-history", 0}
	// Permit fails if the caller may not do what it is about to do by itself.
	Permit = Op[PermitRequest, None]{"permit", Reads}
)

// From a worktree to its target.
var (
	Review = Op[ReviewRequest, Reviewed]{"review", Reads}
	Accept = Op[AcceptRequest, Task]{"accept", 0}
	// Land returns the tasks that are the landings, without waiting for them.
	Land = Op[LandRequest, []Task]{"land", 0}
)

// Mail. What Recv, Inbox, AwaitReply, Hook and Feed return is kept from other
// readers while the call is held open, and is read only once Ack says so.
var (
	Send       = Op[tasks.Letter, Message]{"send", ByOutbox | Defers | CreatesHome}
	Ask        = Op[AskRequest, Message]{"ask", ByOutbox}
	Reply      = Op[tasks.Letter, Message]{"reply", ByOutbox | Defers | BeatsDeadlines}
	AwaitReply = Op[Ref, Answer]{"await-reply", ByOutbox | Blocks}
	Recv       = Op[RecvRequest, Message]{"recv", ByOutbox | CreatesHome | Blocks}
	Inbox      = Op[InboxRequest, []Message]{"inbox", ByOutbox}
	InboxPage  = Op[InboxPageRequest, Mail]{"inbox-page", ByOutbox}
	Ack        = Op[Refs, None]{"ack", ByOutbox | Defers}
	Sent       = Op[Refs, []Message]{"sent", ByOutbox | Reads}
	Hook       = Op[harness.Event, []Handover]{"hook", ByRelay | Defers}
	Feed       = Op[None, []Handover]{"feed", ByRelay | Blocks}
)

// Looking.
var (
	Status = Op[Ref, Child]{"status", ByOutbox | Reads}
	List   = Op[ListRequest, Snapshot]{"list", ByOutbox | Reads}
	// ChildPage and TaskPage list all that is not cleared, oldest first, a page at a time.
	ChildPage = Op[PageRequest, Page[Child]]{"child-page", ByOutbox | Reads}
	TaskPage  = Op[PageRequest, Page[Task]]{"task-page", Reads}
	// Rows is List as ls prints it.
	Rows = Op[RowsRequest, []string]{"rows", ByOutbox | Reads}
	// Watch is a recent List, once the version differs from the one given.
	Watch  = Op[WatchRequest, Snapshot]{"watch", Reads | CreatesHome | Blocks}
	Counts = Op[Scope, statusline.Counts]{"counts", Reads}
	Tasks  = Op[TasksRequest, []Task]{"tasks", Reads}
	// Result returns a task whether or not it has settled.
	Result  = Op[Ref, Task]{"result", Reads}
	Why     = Op[Ref, tasks.Explanation]{"why", Reads}
	History = Op[HistoryRequest, []Task]{"history", Reads}
	// Events returns a batch of events, and FollowEvents blocks until there is one.
	Events       = Op[EventsRequest, []tasks.Event]{"events", Reads}
	FollowEvents = Op[EventsRequest, []tasks.Event]{"follow-events", Reads | CreatesHome | Blocks}
	WhoAmI       = Op[None, Identity]{"who-am-i", ByOutbox | Reads}
	// Panes lists the panes that Shepherd opened, for doctor alone.
	Panes = Op[None, []ChildPane]{"panes", Reads}
	// Examine checks the whole store, and asks every holder.
	Examine = Op[None, Examination]{"examine", Reads}
)

// The daemon. Ping and Stop work across versions.
var (
	Ping     = Op[None, Daemon]{"ping", Reads}
	Stop     = Op[None, Daemon]{"stop", 0}
	Shutdown = Op[None, Daemon]{"shutdown", 0}
	Publish  = Op[Bar, None]{"publish", CreatesHome}
)

// Ref names one child, task or message.
type Ref struct {
	Ref string `json:"ref"`
}

// Refs names several.
type Refs struct {
	Refs []string `json:"refs"`
}

// Selection is some things by name, or all.
type Selection struct {
	Refs []string `json:"refs"`
	All  bool     `json:"all,omitempty"`
	// States chooses the caller's tasks that are in one of them, for Clear.
	States []tasks.State `json:"states,omitempty"`
}

// Scope widens a look to every herd.
type Scope struct {
	AllHerds bool `json:"allHerds,omitempty"`
}

// Limits are the caller's settings for its herd.
type Limits struct {
	MaxRunning int    `json:"maxRunning"`
	Notify     string `json:"notify,omitempty"`
	// NotifyEnv and NotifyDir are the caller's, if it has a Notify. They are never stored.
	NotifyEnv launch.Words `json:"notifyEnv,omitempty"`
	NotifyDir string       `json:"notifyDir,omitempty"`
	// Queues means that the command adds to the queue, and FromFlag that MaxRunning was given as one.
	Queues   bool `json:"queues,omitempty"`
	FromFlag bool `json:"firm,omitempty"`
	// Rank is the layer of the settings that MaxRunning came from.
	Rank int `json:"rank,omitempty"`
}

// LaunchRequest spawns a child, or with a task, runs one.
type LaunchRequest struct {
	Child  tasks.ChildSpec `json:"child"`
	Task   *tasks.TaskSpec `json:"task,omitempty"`
	Plan   launch.Plan     `json:"plan"`
	Env    launch.Words    `json:"env"`
	Limits Limits          `json:"limits"`
	// Lasting keeps the child after its task.
	Lasting bool `json:"lasting,omitempty"`
}

// DelegateRequest gives a task to a lasting child.
type DelegateRequest struct {
	Child  string         `json:"child"`
	Task   tasks.TaskSpec `json:"task"`
	Limits Limits         `json:"limits"`
	// Env is for the task's check or landing, if the child's own was not kept.
	Env launch.Words `json:"env,omitempty"`
}

// ReviewRequest asks how a child's worktree stands: as last seen, or with Fresh, now.
type ReviewRequest struct {
	Ref   string `json:"ref"`
	Fresh bool   `json:"fresh,omitempty"`
}

// AcceptRequest says done for a child.
type AcceptRequest struct {
	Child   string `json:"child"`
	Result  string `json:"result,omitempty"`
	NoCheck bool   `json:"noCheck,omitempty"`
}

// LandRequest lands children's work, in the caller's environment.
type LandRequest struct {
	Orders []tasks.LandOrder `json:"orders"`
	Env    launch.Words      `json:"env"`
	Limits Limits            `json:"limits"`
}

// ReportRequest is a child's word on its process.
type ReportRequest struct {
	State tasks.ProcessState `json:"state"`
	Text  string             `json:"text,omitempty"`
}

// ClearRequest forgets settled tasks.
type ClearRequest struct {
	Selection
	Force bool `json:"force,omitempty"`
}

// RerunRequest retries tasks, or resumes or restarts children, in the caller's environment.
type RerunRequest struct {
	Selection
	Revive   bool          `json:"revive,omitempty"`
	Terminal pane.Terminal `json:"terminal,omitzero"`
	// Task is the new task of a resumed child, if it has text.
	Task tasks.TaskSpec `json:"task"`
	Exe  string         `json:"exe"`
	Env  launch.Words   `json:"env"`
	// Overrides are the KEY=VALUE of --env.
	Overrides launch.Words `json:"overrides"`
	Limits    Limits       `json:"limits"`
	MaxDepth  int          `json:"maxDepth,omitempty"`
	// Target is where its pane goes, if not where it was.
	Target *mux.Target `json:"target,omitempty"`
}

// PermitRequest names an act, and by its id the child that it is done to, if any.
type PermitRequest struct {
	Act   tasks.Act `json:"act"`
	Child string    `json:"child,omitempty"`
}

// WaitRequest waits for tasks, by id.
type WaitRequest struct {
	Tasks   []string `json:"tasks"`
	Any     bool     `json:"any,omitempty"`
	Patient bool     `json:"patient,omitempty"`
	// FailFast ends the wait with the first that does not complete.
	FailFast bool `json:"failFast,omitempty"`
}

// StateRequest waits for a process state.
type StateRequest struct {
	Child  string               `json:"child"`
	States []tasks.ProcessState `json:"states"`
}

// PaneRequest shows a child in a multiplexer.
type PaneRequest struct {
	Child    string        `json:"child"`
	Target   mux.Target    `json:"target"`
	Exe      string        `json:"exe"`
	Terminal pane.Terminal `json:"terminal,omitzero"`
}

// AskRequest is a question.
type AskRequest struct {
	tasks.Letter
	tasks.Terms
}

// RecvRequest waits for the next message, of one kind if it is given.
type RecvRequest struct {
	Kind mailbox.Kind `json:"kind,omitempty"`
}

// InboxRequest asks for unread mail and open questions.
type InboxRequest struct {
	Scope
	Peek bool `json:"peek,omitempty"`
}

// InboxPageRequest asks for unread mail until it passes Size bytes, and for the start of each open question.
type InboxPageRequest struct {
	InboxRequest
	Size int `json:"size"`
}

// ListRequest lists children.
type ListRequest struct {
	Scope
	// Recent leaves out those that have ended and are not among the latest.
	Recent bool `json:"recent,omitempty"`
}

// RowsRequest says how to draw a list. A Width of 0 is no limit.
type RowsRequest struct {
	Scope
	Width  int               `json:"width"`
	Format statusline.Format `json:"format"`
	ASCII  bool              `json:"ascii,omitempty"`
	// Ended is how many ended children to show of each herd, if not as many as a recent List has.
	Ended int `json:"ended,omitempty"`
	// Whole asks for nil rather than a list that leaves any out.
	Whole bool `json:"whole,omitempty"`
}

// WatchRequest waits for a snapshot that is newer than Version.
type WatchRequest struct {
	Scope
	Version uint64 `json:"version"`
	// Child narrows the snapshot to one child, by id.
	Child string `json:"child,omitempty"`
	// Tasks narrows it to the children of these tasks, by id.
	Tasks []string `json:"tasks,omitempty"`
}

// TasksRequest lists tasks.
type TasksRequest struct {
	// Only names the tasks by id, in place of all.
	Only        []string `json:"only,omitempty"`
	Uncollected bool     `json:"uncollected,omitempty"`
	// Child, an id, asks for that child's alone.
	Child string `json:"child,omitempty"`
}

// EventsRequest asks for the events after Since.
type EventsRequest struct {
	Since uint64 `json:"since"`
}

// Bar is a tmux server whose status options are kept current.
type Bar struct {
	Server mux.Server `json:"server"`
	// Herd is the one on the main line, unless that sums up AllHerds.
	Herd string `json:"herd"`
	Scope
	ASCII bool `json:"ascii,omitempty"`
}
