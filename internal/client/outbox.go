package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"shepherd/internal/wire"
	"shepherd/mailbox"
)

// outboxPatience is how long a call that does not block waits on the outbox.
const outboxPatience = 30 * time.Second

var errDeferred = errors.New("the link is down")

// linkPatience is how long a call that can be carried out later waits for its answer. A cut takes a while to be noticed.
func (c Client) linkPatience() time.Duration {
	if !c.Home.HasRelay() {
		return 0
	}
	return 2 * time.Second
}

// fallBack tries the outbox, as the socket failed with cause.
func (c Client) fallBack(ctx context.Context, request wire.Request, traits wire.Traits, cause error) (response wire.Response, _ io.Closer, err error) {
	if ctx.Err() != nil {
		return response, nil, context.Cause(ctx)
	}
	if _, known := errors.AsType[*wire.Error](cause); known {
		return response, nil, cause
	}
	child := c.Home.OwnChild()
	if child == "" {
		return response, nil, fmt.Errorf("cannot reach the daemon: %w", cause)
	}
	data, err := json.Marshal(request)
	if err != nil {
		return response, nil, err
	}
	posted, err := mailbox.Post(c.Home.Outbox(child), data)
	if err != nil {
		return response, nil, fmt.Errorf("cannot reach the daemon by its socket (%w) or the outbox (%w)", cause, err)
	}
	guest := c.Home.IsGuest()
	if guest && traits.Has(wire.Defers) {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, c.linkPatience(), errDeferred)
		defer cancel()
	} else if !traits.Has(wire.Blocks) && (!guest || !c.waits) {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, outboxPatience,
			errors.New("the daemon does not answer; the request stays in the outbox and is carried out once it runs"))
		defer cancel()
	}
	if data, err = posted.Answer(ctx); err == nil {
		err = json.Unmarshal(data, &response)
	}
	if errors.Is(err, errDeferred) {
		if c.Deferred != nil {
			c.Deferred()
		}
		return wire.Response{Body: json.RawMessage("null")}, io.NopCloser(nil), posted.Close()
	} else if err != nil {
		_ = posted.Close()
		return response, nil, err
	}
	return response, posted, nil
}
