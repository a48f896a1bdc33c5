// Package wire is the protocol between the daemon and its callers: one JSON
// request and one JSON response, over a connection or through an outbox. The
// command line, the outbox and MCP are three doors to the operations here.
package wire

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"shepherd/tasks"
)

// Version changes only when old and new could misread each other. A new
// operation or field needs no new version: the daemon refuses what it does not know.
const Version = 1

// MaxRequest is the size of the largest request. JSON may take six bytes for
// one of a 1 MiB text, and a launch also has an environment.
const MaxRequest = 16 << 20

// Exit statuses, other than 0.
const (
	StatusRefused = 1
	StatusUsage   = 2
	StatusNeeded  = 3
	StatusTimeout = 124
)

// Request is one call.
type Request struct {
	Version int `json:"version"`
	// ID makes a repeat of the request have no second effect.
	ID   string `json:"id"`
	Op   string `json:"op"`
	Herd string `json:"herd"`
	// HerdChosen means that the caller named the herd, and did not just inherit it.
	HerdChosen bool `json:"herdChosen,omitempty"`
	// Owner names an outside agent. The daemon ignores it for a child.
	Owner string `json:"owner,omitempty"`
	// Child is the one whose variables the caller has. It counts only for a
	// caller with no holder above it, such as a process that outlived its child.
	Child string `json:"child,omitempty"`
	// SentAt is when the caller first made the request, which may be long before a daemon reads it.
	SentAt time.Time `json:"sentAt,omitzero"`
	// Timeout is how long the operation may block; 0 is for ever.
	Timeout time.Duration   `json:"timeout,omitempty"`
	Body    json.RawMessage `json:"body"`
}

// Response has an error or a body. A new field must go before Body: see Receive.
type Response struct {
	Error *Error          `json:"error,omitempty"`
	Body  json.RawMessage `json:"body,omitempty"`
}

// Error is a failure with the exit status that it calls for.
type Error struct {
	Status  int    `json:"status"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Message }

// ErrShutDown ends the calls that a shutdown finds waiting.
var ErrShutDown error = &Error{Status: StatusRefused, Message: "shepherd was shut down"}

// Fail makes an Error.
func Fail(status int, format string, args ...any) *Error {
	return &Error{Status: status, Message: fmt.Sprintf(format, args...)}
}

// Misuse makes an Error that blames the command.
func Misuse(format string, args ...any) error { return Fail(StatusUsage, format, args...) }

// StatusOf is the exit status for an error.
func StatusOf(err error) int {
	if known, ok := errors.AsType[*Error](err); ok {
		return known.Status
	}
	if errors.Is(err, tasks.ErrUsage) {
		return StatusUsage
	}
	return StatusRefused
}

// Op is an operation that takes a Q and answers with an A.
type Op[Q, A any] struct {
	Name   string
	Traits Traits
}

// Traits say how an operation may be called.
type Traits int

const (
	// ByOutbox operations are open to a sandboxed child.
	ByOutbox Traits = 1 << iota
	// Reads operations change nothing, so a child may aim them at another herd.
	Reads
	// CreatesHome operations have work to do even in an unused home.
	CreatesHome
	// Blocks operations may wait for long, and do not restart a daemon that was stopped meanwhile.
	Blocks
	// BeatsDeadlines operations that were sent in time are heard before any deadline is judged.
	BeatsDeadlines
	// ByRelay operations are open to a child on another machine, beside those of the outbox.
	ByRelay
	// Defers operations succeed on another machine while its link is down, and are carried out later.
	Defers
)

// Has reports whether t includes trait.
func (t Traits) Has(trait Traits) bool { return t&trait != 0 }

// None is the body of a request or response that has nothing to say.
type None struct{}
