package link

import (
	"time"

	"shepherd/internal/host"
	"shepherd/internal/launch"
	"shepherd/internal/launch/harness"
	"shepherd/pane"
	"shepherd/tasks"
)

// Version changes only when old and new could misread each other.
const Version = 1

// A child's life. Each has the meaning of its namesake in package host, and can be repeated.
var (
	// Hello is a link's first operation. Both ends give their Version.
	Hello = Op[int, int]{"hello"}
	Plan  = Op[Launch, Worked]{"plan"}
	// Replan is Plan for a child that takes another's place.
	Replan     = Op[Launch, Worked]{"replan"}
	HasProgram = Op[[]string, []bool]{"has-program"}
	Start      = Op[Launch, Worked]{"start"}
	// Follow answers now, and again after each None. One after an exit confirms that.
	Follow       = Op[None, Status]{"follow"}
	Probe        = Op[None, Status]{"probe"}
	Wake         = Op[None, None]{"wake"}
	End          = Op[None, None]{"end"}
	Leftovers    = Op[None, []int]{"leftovers"}
	EndLeftovers = Op[time.Duration, None]{"end-leftovers"}
	AwaitPort    = Op[int, None]{"await-port"}
	Remove       = Op[None, None]{"remove"}
	Hear         = Op[None, None]{"hear"}
	Drain        = Op[None, None]{"drain"}

	// AwaitJob answers whenever a job has changed, until it can be followed, or if it is asked so, until it is over.
	AwaitJob = Op[bool, Job]{"await-job"}

	ReadTranscript = Op[Transcript, tasks.Activity]{"read-transcript"}
	// WatchTranscript answers for each change.
	WatchTranscript = Op[None, harness.Event]{"watch-transcript"}
)

// Call is the one operation that a relay may begin. The asker sends a None once
// the child's command has gone, and the stream ends when the daemon is done with it.
var Call = Op[Posted, Reply]{"call"}

// Launch has nothing of the caller's machine but what was asked to go.
type Launch struct {
	Plan launch.Plan   `json:"plan"`
	Who  host.Identity `json:"who"`
	// Env is added to the account's login environment.
	Env      launch.Words `json:"env"`
	Checkout *Checkout    `json:"checkout,omitempty"`
	// Terminal is what is remembered of the person's.
	Terminal []byte `json:"terminal,omitempty"`
}

// Worked is what a relay has worked out of a launch.
type Worked struct {
	Dir   string   `json:"dir"`
	Path  string   `json:"path"`
	Cols  int      `json:"cols"`
	Rows  int      `json:"rows"`
	Notes []string `json:"notes,omitempty"`
	// Command and Added are for a dry run to show.
	Command      launch.Words    `json:"command,omitempty"`
	Added        []string        `json:"added,omitempty"`
	Begun        string          `json:"begun,omitempty"`
	Conversation string          `json:"conversation,omitempty"`
	Resumed      *launch.Resumed `json:"resumed,omitempty"`
	// Running is how a child stands that a Start has left running, which saves its launch a round trip.
	Running *Status `json:"running,omitempty"`
}

// Status has the age of an exit in place of its time, as the two clocks may differ.
type Status struct {
	pane.Status
	Exiting bool           `json:"exiting,omitempty"`
	Age     *time.Duration `json:"age,omitempty"`
}

// Job is how a child stands with Slurm. Last marks the last answer.
type Job struct {
	tasks.Job
	Last bool `json:"last,omitempty"`
}

// Transcript names an agent's.
type Transcript struct {
	Harness  harness.Name    `json:"harness"`
	Activity tasks.Activity  `json:"activity"`
	Reading  harness.Reading `json:"reading,omitzero"`
}

// Posted is a request from a child's outbox, and how long ago it was made.
type Posted struct {
	Request []byte        `json:"request"`
	Age     time.Duration `json:"age"`
	// Unreadable says why there is no Request, and Gone that its command no longer waits.
	Unreadable string `json:"unreadable,omitempty"`
	Gone       bool   `json:"gone,omitempty"`
}

// Reply is the answer to a call, or else leave for later calls to go ahead of it.
type Reply struct {
	Answer []byte `json:"answer,omitempty"`
}
