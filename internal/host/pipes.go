package host

import (
	"context"
	"io"
)

// Inputs is what a caller sets up on a host, before the launch, for a command's standard streams.
type Inputs interface {
	// KeepInput reads from to its end, and gives the key for a plan's Input. It stays
	// until the last child that holds it is removed, or until done is told that none was launched.
	KeepInput(ctx context.Context, from io.Reader) (key string, done func(launched bool), err error)
	// AddWaiter gives the key for a plan's Waiter. It holds until leave is called or this process ends.
	AddWaiter() (key string, leave func(), err error)
}

// Pipes are a command's standard streams, with the meanings of package pane.
type Pipes interface {
	// HoldInput keeps an input for as long as this child exists. It can be repeated.
	HoldInput(key string) error
	// Output and Feed are for the plan's Waiter.
	Output(ctx context.Context, stdout, stderr io.Writer) error
	Feed(ctx context.Context, input io.Reader) error
}
