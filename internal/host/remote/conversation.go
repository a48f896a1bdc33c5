package remote

import (
	"context"
	"iter"

	"shepherd/internal/host/link"
	"shepherd/internal/launch"
	"shepherd/internal/launch/harness"
	"shepherd/tasks"
)

// A transcript's path is the host's word, so it goes only back to that host.

func (c child) ReadTranscript(name harness.Name, activity tasks.Activity) (tasks.Activity, error) {
	return askBriefly(c, link.ReadTranscript, link.Transcript{Harness: name, Activity: activity})
}

func (c child) WatchTranscript(ctx context.Context, plan launch.Plan, changed func(harness.Event)) {
	if plan.Harness() != "" {
		follow(ctx, c, link.WatchTranscript, link.None{}, changed)
	}
}

func (c child) ReadConversation(ctx context.Context, name harness.Name, activity tasks.Activity, reading harness.Reading) iter.Seq2[harness.Entry, error] {
	return func(yield func(harness.Entry, error) bool) {
		question := link.Transcript{Harness: name, Activity: activity, Reading: reading}
		if err := converse(ctx, c, link.ReadConversation, question, func(s *link.Stream) error { return passEntries(s, yield) }); err != nil {
			yield(harness.Entry{}, err)
		}
	}
}

func passEntries(s *link.Stream, yield func(harness.Entry, error) bool) error {
	for {
		batch, err := link.Receive[[]link.Entry](s)
		if len(batch) == 0 {
			return err
		}
		for _, sent := range batch {
			if sent.Entry.Place = sent.Place; !yield(sent.Entry, nil) {
				return nil
			}
		}
		_ = link.Send(s, link.None{})
	}
}
