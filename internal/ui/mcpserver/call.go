package mcpserver

import (
	"context"
	"time"

	"shepherd/internal/client"
	"shepherd/internal/ui/mcpserver/stdio"
	"shepherd/internal/wire"
)

const (
	// longestBlock is under the shortest time-out of a known client, Codex's 60 s.
	longestBlock = 50 * time.Second
	// claimTime is how long mail in an answer that lies unread is kept from other readers.
	claimTime = time.Second
)

type callKey struct{}

// callOf is the call that a tool's context belongs to.
func callOf(ctx context.Context) *stdio.Call { return ctx.Value(callKey{}).(*stdio.Call) }

// block runs a wait that the client may cancel. Once the server is ending, it
// runs with no time to wait, and so gives what is ready or times out.
func (s *server) block(ctx context.Context, timeout time.Duration, wait func(context.Context, time.Duration) error) error {
	ending := s.transport.Ending
	waiting, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(callOf(ctx).Open, cancel)()
	defer context.AfterFunc(ending, cancel)()
	err := wait(waiting, timeout)
	if err != nil && ending.Err() != nil && !s.Home.Stopped() {
		return wait(ctx, time.Nanosecond)
	}
	return err
}

// useMail is client.Use for an answer that the client has yet to read. If show
// says so, the daemon keeps the mail from other readers until then.
func useMail[Q, A any](ctx context.Context, c client.Client, op wire.Op[Q, A], question Q, show func(A) (keep bool)) error {
	shown := make(chan error, 2)
	go func() {
		shown <- client.Use(ctx, c, op, question, func(answer A) error {
			if show(answer) {
				shown <- nil
				select {
				case <-callOf(ctx).Open.Done():
				case <-time.After(claimTime):
				}
			}
			return nil
		})
	}()
	return <-shown
}
