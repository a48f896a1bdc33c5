package launch

import "shepherd/tasks"

// StepKind names one of the things that run beside a child, each under a holder of its own.
type StepKind string

// The kinds, in the order of a worktree's life.
const (
	SetupStep    StepKind = "setup"
	CheckStep    StepKind = "check"
	LandingStep  StepKind = "landing"
	TeardownStep StepKind = "teardown"
)

// ArrivalStep is the part of a landing from another machine that runs on this one. It shows as part of that landing.
const ArrivalStep StepKind = "arrival"

// StepKinds lists those that a person can look at.
func StepKinds() []StepKind { return []StepKind{SetupStep, CheckStep, LandingStep, TeardownStep} }

// Step is one run of such a thing.
type Step struct {
	Kind StepKind `json:"kind"`
	// Run tells it from the others of its kind, and is fit for a file's name.
	Run string `json:"run"`
	// Command is the shell line. A landing's is its check, if it has one.
	Command string `json:"command,omitempty"`

	// The rest is a landing's. Task is the same for all its runs, and Undo only clears up after one that was cut off.
	Task     string         `json:"task,omitempty"`
	Land     tasks.LandSpec `json:"land,omitzero"`
	Mendable bool           `json:"mendable,omitempty"`
	Undo     bool           `json:"undo,omitempty"`
	// BaseLanded says that the target has the work which the worktree started from.
	BaseLanded bool `json:"baseLanded,omitempty"`
	// From is the target's tip at home, for a landing on another machine and its arrival. Commit is what arrives.
	From   string `json:"from,omitempty"`
	Commit string `json:"commit,omitempty"`
}
