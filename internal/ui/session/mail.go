package session

import (
	"context"
	"time"

	"shepherd/internal/client"
	"shepherd/internal/wire"
	"shepherd/mailbox"
	"shepherd/tasks"
)

// Ask posts a question. With awaited, its reply is kept for a call of wire.AwaitReply.
func (s Session) Ask(ctx context.Context, letter tasks.Letter, deadline time.Duration, awaited bool) (wire.Message, error) {
	terms := tasks.Terms{Deadline: deadline, Wait: awaited, StaleAfter: s.Settings.StaleAfter, StaleRank: s.staleRank()}
	return client.Call(ctx, s.Client, wire.Ask, wire.AskRequest{Letter: letter, Terms: terms})
}

// Inbox passes show the caller's unread mail and open questions, which count as read only if show succeeds.
func (s Session) Inbox(ctx context.Context, request wire.InboxRequest, show func([]wire.Message) error) error {
	return client.Use(ctx, s.Client, wire.Inbox, request, func(mail []wire.Message) error {
		if err := show(mail); err != nil || request.Peek {
			return err
		}
		return s.MarkRead(ctx, mail...)
	})
}

// MarkRead acknowledges mail that has been shown.
func (s Session) MarkRead(ctx context.Context, mail ...wire.Message) error {
	var unread wire.Refs
	for _, m := range mail {
		if m.Delivery == mailbox.Queued {
			unread.Refs = append(unread.Refs, m.ID)
		}
	}
	if unread.Refs == nil {
		return nil
	}
	_, err := client.Call(ctx, s.Client, wire.Ack, unread)
	return err
}
