package link

import (
	"shepherd/internal/launch"
	"shepherd/internal/launch/harness"
	"shepherd/pane"
)

// A child's screen and keyboard. Each has the meaning of its namesake in package host.
var (
	// Holder has no answer. The stream goes to pane.Relay.
	Holder      = Op[AtStep[None], None]{"holder"}
	Read        = Op[AtStep[int], string]{"read"}
	AwaitOutput = Op[AtStep[string], string]{"await-output"}
	Type        = Op[pane.Typing, Typed]{"type"}
	// LastLines answers whenever the last line has changed, but not often.
	LastLines = Op[AtStep[None], string]{"last-lines"}
	// ReadConversation answers with some entries, and with more after each None. It ends with none.
	ReadConversation = Op[Transcript, []Entry]{"read-conversation"}

	// KeepInput answers whether it lacks the input, and if so takes its bytes and answers again.
	KeepInput = Op[None, bool]{"keep-input"}
	// AddWaiter gives a key that holds until the stream ends.
	AddWaiter = Op[None, string]{"add-waiter"}
)

// AtStep puts a question to the terminal of a child's latest step of a kind, or with none to its own.
type AtStep[Q any] struct {
	Step     launch.StepKind `json:"step,omitempty"`
	Question Q               `json:"question"`
}

// Typed has an error beside its outcome, as that says whether anything was typed.
type Typed struct {
	pane.Typed
	Failure string `json:"failure,omitempty"`
}

// Entry has its place, which a harness.Entry leaves out of JSON.
type Entry struct {
	harness.Entry
	Place harness.Place `json:"place"`
}
