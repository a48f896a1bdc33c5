// Package host says all that the daemon and the surfaces know about where a
// child runs. Nothing above it opens a child's folder, worktree or transcript,
// or speaks to its holder. Package local is the host of this machine, and remote adds the others.
package host

import (
	"context"
	"io"
	"os"
	"regexp"
	"time"

	"shepherd/internal/git/review"
	"shepherd/internal/launch"
	"shepherd/internal/launch/harness"
	"shepherd/mailbox"
	"shepherd/pane"
	"shepherd/tasks"
)

// Host is a machine that runs children.
type Host interface {
	// Plan checks a request and works it out, with a stand-in for the child's id. It changes nothing.
	Plan(ctx context.Context, request launch.Request, who Identity, env launch.Words) (launch.Plan, error)
	// Replan checks an ended child's plan, for a child that takes its place.
	Replan(plan launch.Plan, env launch.Words) (launch.Plan, error)
	// HasProgram reports whether a child would find the program.
	HasProgram(name, dir string, env launch.Words) bool
	// FirstProgram is the index of the first of them that the child of a request would find, or -1.
	FirstProgram(ctx context.Context, names []string, request launch.Request, env launch.Words) (int, error)

	// KeepEnvironment holds one until its children have started. It survives
	// the daemon at once, and a power cut after SyncEnvironment.
	KeepEnvironment(env launch.Words) (key string, err error)
	SyncEnvironment(key string) error
	KeptEnvironment(key string) (env launch.Words, kept bool)
	DropEnvironment(key string)
	// Recover removes what a crash has left, but for the environments and inputs that are needed.
	Recover(needed func(key string) bool)

	Inputs

	Child(id string) Child
	// Children names those of which it has any trace.
	Children() []string
	// ChildAbove names the child that a process of this machine descends from, if any.
	ChildAbove(pid int) string
	// ServeOutboxes says who is to answer the calls that Process.Hear finds.
	ServeOutboxes(serve func(ctx context.Context, child string, call mailbox.Call))
}

// Identity is what a child is told of itself as it starts.
type Identity struct {
	Name, Herd string
	// Prompt is an agent's first message.
	Prompt string
}

// Child is one child's place on a host, whether or not it has started or ended.
type Child interface {
	Process
	Terminal
	Pipes
	Worktree
	Review
	Steps
	Conversation
}

// Process is a child's life. Its errors are those of package pane.
type Process interface {
	// AwaitReach returns once its machine can be reached.
	AwaitReach(ctx context.Context) error
	// Start runs the child once, however often it is called or interrupted. It
	// first passes save a plan that has gained what must be stored.
	Start(plan launch.Plan, who Identity, save func(launch.Plan)) error
	// Adopt takes over a child that an earlier daemon launched, and reports whether it has had a holder.
	Adopt(plan launch.Plan) (started bool)
	// Abandon removes what was prepared for a child that will never start.
	Abandon()
	// Remove removes every trace, once nobody reads the log.
	Remove() error

	Link() (Link, error)
	// Probe asks the holder once.
	Probe(ctx context.Context) (pane.Status, error)
	// AwaitPort returns once a port of its machine takes connections.
	AwaitPort(ctx context.Context, port int) error
	// Wake continues a holder that was stopped by a signal.
	Wake() error
	End() error
	// Leftovers gives the pids of the processes that outlive an ended child. A lost child's own may be one.
	Leftovers() []int
	EndLeftovers(ctx context.Context, grace time.Duration) error

	// Hear serves the outbox from now on, and returns once the calls that are there have had their turn.
	Hear()
	// Drain serves the last of them.
	Drain()

	// ReadTranscript adds what an agent's transcript has gained.
	ReadTranscript(name harness.Name, activity tasks.Activity) (tasks.Activity, error)
	// WatchTranscript tells of each change to it until ctx ends, for a harness that has no hooks.
	WatchTranscript(ctx context.Context, plan launch.Plan, changed func(harness.Event))
}

// Link follows a holder, as a pane.Link does.
type Link interface {
	Next() (pane.Status, error)
	Confirm()
	Close() error
}

// View is how a multiplexer's pane shows a child.
type View struct {
	Exe string
	On  pane.Terminal
	// ByPerson means that the person asked for it. One that a child asked for lends nobody their ssh agent.
	ByPerson bool
	// MayRunAgain means that it must not close before a daemon has said whether another run follows.
	MayRunAgain bool
}

// Terminal is a child's screen and keyboard, with the meanings of package pane.
type Terminal interface {
	Read(lines int) (string, error)
	Picture() ([]string, error)
	LastLine() (string, error)
	Changes(ctx context.Context) (<-chan struct{}, error)
	Logs(ctx context.Context, to io.Writer, follow bool) error
	ReadLog(ctx context.Context, to io.Writer, options pane.LogOptions) error
	AwaitOutput(ctx context.Context, pattern *regexp.Regexp) (string, error)

	Tell(state pane.State, text string) (pane.Report, error)
	Press(keys pane.Keys) error
	Type(ctx context.Context, typing pane.Typing) (pane.Typed, error)

	Attach(ctx context.Context, in, out *os.File, header <-chan string) error
	Open(ctx context.Context, on pane.Terminal, in, out *os.File) error
	// ViewCommand is what a multiplexer's pane runs to open it.
	ViewCommand(view View) []string
	// LendSSHAgent gives the child the calling person's agent if its own is gone, or goes before ctx ends. Open does that too.
	LendSSHAgent(ctx context.Context)
	// FollowFolder changes the working folder of the whole process, so Open leaves it to a caller that does nothing else.
	FollowFolder() (stop func())
	InSight() (seen, viewed bool, err error)
	// IsCaller reports whether this process runs on that very terminal.
	IsCaller() bool
}

// Worktree is a child's checkout, for a plan that has one.
type Worktree interface {
	// MakeWorktree can be repeated, and brings back one that was removed.
	MakeWorktree(ctx context.Context, plan launch.Plan, name string) (launch.Plan, error)
	// InspectWorktree sums up what has changed since the child's task before this one.
	InspectWorktree(ctx context.Context, plan launch.Plan, task string) (summary string)
	// StartWorktreeFrom moves the base of one that is yet to be made.
	StartWorktreeFrom(ctx context.Context, plan launch.Plan, origin Origin) (launch.Plan, error)
	// FindVisitor fails if a process that is not the child's own, or of the children that go with it, is at work in it.
	FindVisitor(plan launch.Plan, going ...string) error
	HasWorktree(plan launch.Plan) bool
	IsSetUp(plan launch.Plan) bool
	// CheckRemoval says why that run of the tear-down must not begin, unless it has. landed is as for RetireWorktree, or nil.
	CheckRemoval(ctx context.Context, plan launch.Plan, landed *tasks.Work, run string) error
	// RetireWorktree removes one whose work has landed, and its branch. The note names the files that it saved.
	RetireWorktree(ctx context.Context, plan launch.Plan, landed tasks.Work) (note string, err error)
	// RemoveWorktree fails with worktree.ErrHoldsWork rather than lose any, unless it is forced.
	RemoveWorktree(ctx context.Context, plan launch.Plan, force bool) error
}

// Origin is where a worktree starts: from another's Work, committed with Message, or else from the tip of its target.
type Origin struct {
	Work    *tasks.Work
	Message string
	// Landed is a commit to start from if the target lacks it.
	Landed string
}

// Review reads a child's worktree, and touches neither its index nor its files.
type Review interface {
	LookAtWorktree(ctx context.Context, plan launch.Plan) (tasks.Work, error)
	FindConflicts(ctx context.Context, plan launch.Plan, work tasks.Work, siblings []Sibling) ([]tasks.Conflict, error)
	ChangedFiles(ctx context.Context, plan launch.Plan, work tasks.Work, paths []string) ([]review.File, error)
	WriteDiff(ctx context.Context, plan launch.Plan, work tasks.Work, to io.Writer, stat bool, paths []string) error
	// ShowDiff writes to this process's standard output, through git's pager on a terminal.
	ShowDiff(ctx context.Context, plan launch.Plan, work tasks.Work, env launch.Words, stat bool, paths []string) error
}

// Sibling is another child's work for the same target.
type Sibling struct {
	ID, Name string
	Work     tasks.Work
}

// Steps are a child's set-up, checks, landings and tear-down.
type Steps interface {
	// Environment is the one that they run in: what SetEnvironment was last given, or until the child starts, its launch's.
	Environment(plan launch.Plan) (env launch.Words, kept bool)
	// SetEnvironment drops it if env is nil. Calls for one child must not overlap.
	SetEnvironment(env launch.Words) error
	// RunStep runs one once, however often it is called, and returns when it has ended. If ctx ends, so does the step.
	// The link is nil, or must be confirmed once the verdict is recorded.
	RunStep(ctx context.Context, plan launch.Plan, who Identity, step launch.Step, started func()) (tasks.Verdict, Link)
	HasRun(kind launch.StepKind) bool
	// Step is the terminal of the latest of a kind, or with none the child's own.
	Step(kind launch.StepKind) Terminal
}
