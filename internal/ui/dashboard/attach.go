package dashboard

import (
	"context"
	"os"
	"time"

	"shepherd/internal/launch"
	"shepherd/internal/launch/harness"
	"shepherd/internal/ui/present"
	"shepherd/internal/ui/session"
	"shepherd/internal/wire"
	"shepherd/pane"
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
	if step == "" && child.Harness != "" && child.Activity != nil {
		return s.Host.Child(child.ID).AttachWith(ctx, os.Stdin, os.Stdout, header, scrollback(ctx, s, child.ID))
	}
	return terminal.Attach(ctx, os.Stdin, os.Stdout, header)
}

// scrollback ends where the conversation cannot be read, which leaves the view its screen and history.
func scrollback(ctx context.Context, s session.Session, id string) pane.Scrollback {
	var conversation *session.Conversation
	// The agent may begin another transcript at any time. A daemon that was stopped is not waited for.
	refresh := func() {
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		if latest, err := s.Conversation(ctx, id); err == nil {
			conversation = &latest
		}
	}
	refresh()
	return func(ctx context.Context, from string, older bool) (text, mark string) {
		if from == "" {
			refresh()
		}
		if conversation == nil {
			return "", ""
		}
		entry := neighbour(ctx, conversation, harness.Place(from), older)
		if entry.Place == "" {
			return "", ""
		}
		return present.Passage(neighbour(ctx, conversation, entry.Place, true), entry, os.Getenv("NO_COLOR") == ""), string(entry.Place)
	}
}

// neighbour is the entry before or after a place, or zero if there is none.
func neighbour(ctx context.Context, conversation *session.Conversation, of harness.Place, older bool) harness.Entry {
	for entry, err := range conversation.Read(ctx, harness.Reading{From: of, Backwards: older}) {
		if err == nil && entry.Place != of {
			return entry
		}
	}
	return harness.Entry{}
}

func offer[T any](ctx context.Context, to chan<- T, value T) (taken bool) {
	select {
	case to <- value:
		return true
	case <-ctx.Done():
		return false
	}
}
