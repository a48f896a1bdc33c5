package session

import (
	"context"
	"fmt"
	"time"

	"shepherd/internal/client"
	"shepherd/internal/ui/present"
	"shepherd/internal/wire"
)

// Wait is a wait for tasks as the caller words it.
type Wait struct {
	// Refs are tasks' ids or children's names. None means all of the caller's uncollected tasks.
	Refs                   []string
	Any, Patient, FailFast bool
	// Timeout is 0 for none.
	Timeout time.Duration
	// Progress, if set, is called with the tasks' ids as the waiting begins, and its result as that ends.
	Progress func(ids []string) (stop func())
}

// Waited is how a wait ended.
type Waited struct {
	wire.Waited
	// IDs are the tasks that were awaited, even if the wait failed. There are none if there was nothing to wait for.
	IDs []string
}

// Totals sums up the outcomes in a line, and counts the tasks that the wait has left.
func (w Waited) Totals() string {
	line := present.Totals(w.Tasks)
	if left := len(w.IDs) - len(w.Tasks); left > 0 {
		line += fmt.Sprintf("; %d not settled yet", left)
	}
	return line
}

// Wait binds names to tasks once, so that a name that is reused meanwhile changes nothing, and waits for those.
// Pass the outcomes to Collect once the reader has them.
func (s Session) Wait(ctx context.Context, w Wait) (Waited, error) {
	timed := s.Within(w.Timeout)
	bound, err := client.Call(ctx, timed, wire.Bind, wire.Refs{Refs: w.Refs})
	if err != nil || len(bound.Refs) == 0 {
		return Waited{}, err
	}
	if w.Progress != nil {
		defer w.Progress(bound.Refs)()
	}
	waited, err := client.Call(ctx, timed, wire.Wait, wire.WaitRequest{Tasks: bound.Refs, Any: w.Any, Patient: w.Patient, FailFast: w.FailFast})
	return Waited{waited, bound.Refs}, err
}
