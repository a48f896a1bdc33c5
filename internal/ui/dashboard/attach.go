package dashboard

import (
	"context"
	"os"
	"time"

	"shepherd/internal/launch"
	"shepherd/internal/ui/present"
	"shepherd/internal/ui/session"
	"shepherd/internal/wire"
)

// Attach shows a child, or one of its steps, read-only on the process's terminal, under a header that follows its state.
func Attach(ctx context.Context, s session.Session, child wire.Child, step launch.StepKind) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s.Herd, s.HerdChosen, s.Passive = child.Herd, true, true
	terminal := s.Host.Child(child.ID).Step(step)
	header, changes := make(chan string, 1), make(chan wire.Child)
	header <- present.Headline(child, time.Now(), s.Settings.ASCII)
	go func() {
		_ = s.Follow(ctx, child.ID, func(now wire.Child) bool { return !offer(ctx, changes, now) })
	}()
	go func(child wire.Child) {
		for {
			// The header counts the minutes of a wait.
			var nextMinute <-chan time.Time
			if t := child.Task; t != nil && t.Waiting != nil {
				nextMinute = time.After(time.Minute - time.Since(t.Since)%time.Minute)
			}
			select {
			case child = <-changes:
			case <-nextMinute:
			case <-ctx.Done():
			}
			if !offer(ctx, header, present.Headline(child, time.Now(), s.Settings.ASCII)) {
				return
			}
		}
	}(child)
	return terminal.Attach(ctx, os.Stdin, os.Stdout, header)
}

func offer[T any](ctx context.Context, to chan<- T, value T) (taken bool) {
	select {
	case to <- value:
		return true
	case <-ctx.Done():
		return false
	}
}
