package session

import (
	"context"
	"time"

	"shepherd/internal/client"
	"shepherd/internal/wire"
)

// History lists the tasks that have settled within a span, or with 0 all that are kept, oldest first.
func (s Session) History(ctx context.Context, within time.Duration) ([]wire.Task, error) {
	all, request := []wire.Task{}, wire.HistoryRequest{}
	if within > 0 {
		request.Since = time.Now().Add(-within)
	}
	for {
		page, err := client.Call(ctx, s.Client, wire.History, request)
		if err != nil || len(page) == 0 {
			return all, err
		}
		all, request = append(all, page...), wire.HistoryRequest{Since: page[len(page)-1].EndedAt, After: page[len(page)-1].ID}
	}
}

// Saw records that the person is looking at a child. Looking must work without it, so a failure is ignored.
func (s Session) Saw(ctx context.Context, child wire.Child) {
	if s.Herd, s.HerdChosen = child.Herd, true; child.Unseen {
		_, _ = client.Call(ctx, s.Client, wire.Seen, wire.Ref{Ref: child.ID})
	}
}
