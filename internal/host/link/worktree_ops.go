package link

import (
	"shepherd/internal/launch"
	"shepherd/tasks"
)

// A child's worktree. But for the first two, each has the meaning of its namesake in package host, and can be repeated.
var (
	// Supply brings the copy of the repository up to date. If its answer Lacks, it takes the bytes of a pack, and answers again.
	Supply = Op[Supplies, Stock]{"supply"}
	// Export answers with the bytes of a pack.
	Export = Op[InWorktree[Wanted], None]{"export"}

	MakeWorktree    = Op[InWorktree[string], Checkout]{"make-worktree"}
	InspectWorktree = Op[InWorktree[string], string]{"inspect-worktree"}
	LookAtWorktree  = Op[InWorktree[None], tasks.Work]{"look-at-worktree"}
	FindVisitor     = Op[InWorktree[None], None]{"find-visitor"}
	HasWorktree     = Op[InWorktree[None], bool]{"has-worktree"}
	IsSetUp         = Op[InWorktree[None], bool]{"is-set-up"}
	CheckRemoval    = Op[InWorktree[Removal], None]{"check-removal"}
	RetireWorktree  = Op[InWorktree[Removal], string]{"retire-worktree"}
	RemoveWorktree  = Op[InWorktree[Removal], None]{"remove-worktree"}

	// RunStep answers with nil once the step runs, and then with its verdict. A None stops it, and a cut does not.
	RunStep = Op[InWorktree[StepOrder], *tasks.Verdict]{"run-step"}
)

// InWorktree is a question with the launch that it is about.
type InWorktree[Q any] struct {
	Launch   Launch `json:"launch"`
	Question Q      `json:"question"`
}

// Checkout is a worktree as both ends know it.
type Checkout struct {
	// Repository tells it from the person's others, and Project is their checkout, as for a plan's There.
	Repository string `json:"repository"`
	Project    string `json:"project"`
	Subdir     string `json:"subdir,omitempty"`
	Base       string `json:"base"`
	Branch     string `json:"branch"`
	Target     string `json:"target,omitempty"`
	Path       string `json:"path,omitempty"`
	Port       int    `json:"port,omitempty"`
}

// Supplies are what the copy of a repository must have.
type Supplies struct {
	Repository string `json:"repository"`
	Base       string `json:"base"`
	// Branch is to be at Tip, if both are set.
	Branch string `json:"branch,omitempty"`
	Tip    string `json:"tip,omitempty"`
	// Shallow are the commits whose parents the person's repository lacks.
	Shallow []string `json:"shallow,omitempty"`
	// Name and Email, if set, are the person's, for commits.
	Name  string `json:"name,omitempty"`
	Email string `json:"email,omitempty"`
}

// Stock says whether a copy lacks some of that, and if so which commits it has.
type Stock struct {
	Lacks bool     `json:"lacks,omitempty"`
	Has   []string `json:"has,omitempty"`
}

// Wanted are objects, and those that the asker has.
type Wanted struct {
	Objects []string `json:"objects"`
	Has     []string `json:"has"`
}

// Removal says how a worktree is to go.
type Removal struct {
	Force  bool        `json:"force,omitempty"`
	Landed *tasks.Work `json:"landed,omitempty"`
	Run    string      `json:"run,omitempty"`
}

// StepOrder is a step, which with Stop must not begin.
type StepOrder struct {
	launch.Step
	Stop bool `json:"stop,omitempty"`
}
