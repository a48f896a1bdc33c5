package session

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"shepherd/internal/client"
	"shepherd/internal/host"
	"shepherd/internal/launch/harness"
	"shepherd/internal/wire"
)

// Conversation is all that an agent has been told and has said, across resumes.
type Conversation struct {
	reviewed wire.Reviewed
	host     host.Conversation
}

// Conversation finds a child's, by name or id.
func (s Session) Conversation(ctx context.Context, ref string) (Conversation, error) {
	reviewed, err := client.Call(ctx, s.Client, wire.Review, wire.ReviewRequest{Ref: ref})
	if name := reviewed.Child.Name; err == nil && reviewed.Plan.Harness() == "" {
		err = wire.Fail(wire.StatusRefused, "%s has no conversation, as it was not launched as an agent; see its output with: shepherd logs %s", name, name)
	} else if err == nil && reviewed.Plan.Driver().Description != nil {
		err = wire.Fail(wire.StatusRefused, "Shepherd cannot read the conversations of %s; see its screen with: shepherd read %s", reviewed.Child.Harness, name)
	}
	if err != nil {
		return Conversation{}, err
	}
	return Conversation{reviewed, s.Host.Child(reviewed.Child.ID)}, nil
}

// Child is the agent, as it stood when the conversation was found.
func (c Conversation) Child() wire.Child { return c.reviewed.Child }

// Read gives entries one at a time, and stops after an error.
func (c Conversation) Read(ctx context.Context, reading harness.Reading) iter.Seq2[harness.Entry, error] {
	return func(yield func(harness.Entry, error) bool) {
		for entry, err := range c.host.ReadConversation(ctx, c.reviewed.Plan.Harness(), c.reviewed.Activity, reading) {
			if !yield(entry, c.explain(err)) {
				return
			}
		}
	}
}

// Last gives the last n entries, oldest first. It goes over them twice rather than hold them all.
func (c Conversation) Last(ctx context.Context, n int) iter.Seq2[harness.Entry, error] {
	return func(yield func(harness.Entry, error) bool) {
		var first harness.Place
		found := 0
		for entry, err := range c.Read(ctx, harness.Reading{Backwards: true}) {
			if err != nil {
				yield(entry, err)
				return
			} else if found == n {
				break
			}
			first, found = entry.Place, found+1
		}
		for entry, err := range c.Read(ctx, harness.Reading{From: first}) {
			if found--; found < 0 || !yield(entry, err) {
				return
			}
		}
	}
}

func (c Conversation) explain(err error) error {
	name, activity := c.reviewed.Child.Name, c.reviewed.Activity
	switch {
	case err == nil:
		return nil
	case !errors.Is(err, harness.ErrNoTranscript):
		return fmt.Errorf("cannot read %s's conversation: %w", name, err)
	case activity.Turns != nil && *activity.Turns > 0:
		return wire.Fail(wire.StatusRefused, "%s's transcript was removed, or %s did not save it; see its screen with: shepherd read %s", name, c.reviewed.Plan.Harness(), name)
	default:
		return wire.Fail(wire.StatusRefused, "%s has no transcript, as Shepherd has seen no turn of it; see its screen with: shepherd read %s", name, name)
	}
}
