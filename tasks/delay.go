package tasks

import (
	"fmt"
	"time"
)

// mustWait reports whether a queued task's time has yet to come.
func (r *Registry) mustWait(t *Task) bool { return !t.NotBefore.IsZero() }

func (r *Registry) whyWait(t *Task) (code, reason string) {
	return codeDelay, fmt.Sprintf("it is delayed by %s", t.Delay.Round(time.Millisecond))
}
