package relay

import (
	"context"
	"encoding/json"
	"time"

	"shepherd/internal/host/link"
	"shepherd/mailbox"
)

// largeRequest is a size that may not fit in a new stream's first window.
const largeRequest = 128 << 10

// largeSends has a slot for each large request on its way. All at once, they could fill the
// daemon's buffers before one is whole, and it would cut the link at each try.
var largeSends = make(chan struct{}, 8)

// passOn takes a child's call to the daemon. The outbox removes the request once this returns, so without an answer it never does.
func (r *relay) passOn(callerWaits context.Context, child string, call mailbox.Call) {
	for !r.deliver(callerWaits, child, call) {
		time.Sleep(time.Second)
	}
}

func (r *relay) deliver(callerWaits context.Context, child string, call mailbox.Call) (answered bool) {
	posted := link.Posted{Request: call.Request, Gone: callerWaits.Err() != nil}
	var request struct{ SentAt time.Time }
	if call.Err != nil {
		posted.Unreadable = call.Err.Error()
	} else if json.Unmarshal(call.Request, &request) == nil && !request.SentAt.IsZero() {
		posted.Age = time.Since(request.SentAt)
	}
	s, err := r.post(child, posted)
	if err != nil {
		return false
	}
	defer s.Close()
	defer context.AfterFunc(callerWaits, func() { _ = link.Send(s, link.None{}) })()
	for {
		switch reply, err := link.Receive[link.Reply](s); {
		case err != nil:
			return answered
		case reply.Answer == nil:
			call.Yield()
		default:
			answered = true
			call.Answer(reply.Answer)
		}
	}
}

func (r *relay) post(child string, posted link.Posted) (*link.Stream, error) {
	if len(posted.Request) > largeRequest {
		largeSends <- struct{}{}
		defer func() { <-largeSends }()
	}
	conn, err := r.session.Open()
	if err != nil {
		return nil, err
	}
	return link.Begin(context.Background(), conn, link.Call, child, posted)
}
