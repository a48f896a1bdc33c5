// Package stdio is an MCP transport over standard input and output. Unlike the
// SDK's, it survives bad lines, answers what was asked before the input ended,
// and tells a tool when the client has read its answer.
package stdio

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Call is a request of the client's.
type Call struct {
	// Open ends when the client cancels the call, or nothing more will come of its answer.
	Open context.Context
	// OnRead, if the tool sets it, runs once the client has read the answer, unless it cancelled the call.
	OnRead func()

	close    context.CancelFunc
	id       jsonrpc.ID
	extra    *mcp.RequestExtra
	reply    *reply
	answered bool
}

// Transport is also its one connection.
type Transport struct {
	// Ending ends with the input, with a failure of the output, or with the context given to New.
	Ending context.Context

	end      context.CancelFunc
	closed   context.Context
	close    context.CancelFunc
	input    input
	output   output
	requests chan *jsonrpc.Request
	// owed counts the lines of input whose replies are not finished.
	owed sync.WaitGroup

	mu      sync.Mutex
	byID    map[jsonrpc.ID]*Call
	byExtra map[*mcp.RequestExtra]*Call
	err     error
}

// New returns a transport that takes requests until ctx ends.
func New(ctx context.Context) *Transport {
	t := &Transport{requests: make(chan *jsonrpc.Request), byID: map[jsonrpc.ID]*Call{}, byExtra: map[*mcp.RequestExtra]*Call{}}
	t.output.queue = make(chan *reply, maxQueued)
	t.Ending, t.end = context.WithCancel(ctx)
	t.closed, t.close = context.WithCancel(context.Background())
	return t
}

// Connect implements mcp.Transport.
func (t *Transport) Connect(context.Context) (mcp.Connection, error) {
	go func() { t.stop(t.input.eachLine(t.accept)) }()
	go t.writeReplies()
	return t, nil
}

// Begin returns a tool's call, after running OnRead for every answer that the client read before it.
func (t *Transport) Begin(request *mcp.CallToolRequest) *Call {
	t.confirm()
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.byExtra[request.Extra]
}

// Drain returns once Ending has ended and the requests taken until then have been answered.
func (t *Transport) Drain() {
	<-t.Ending.Done()
	t.stop(nil) // orders this after a line that is being admitted
	t.owed.Wait()
}

func (t *Transport) stop(err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.end(); t.err == nil && !hungUp(err) {
		t.err = err
	}
}

// Close reports a failure of the input or output, other than the client's leaving.
func (t *Transport) Close() error {
	t.close()
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.err
}

// SessionID implements mcp.Connection.
func (t *Transport) SessionID() string { return "" }

// Read holds the end of input back until Close, as the SDK would drop the calls in progress.
func (t *Transport) Read(context.Context) (jsonrpc.Message, error) {
	select {
	case request := <-t.requests:
		return request, nil
	case <-t.closed.Done():
		return nil, io.EOF
	}
}

// Write queues a message, or holds it for the rest of its batch.
func (t *Transport) Write(_ context.Context, message jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	r := &reply{missing: 1}
	t.mu.Lock()
	if response, ok := message.(*jsonrpc.Response); ok && t.inUse(response.ID) {
		call := t.byID[response.ID]
		call.answered, r = true, call.reply
	}
	r.messages, r.missing = append(r.messages, data), r.missing-1
	complete := r.missing == 0
	t.mu.Unlock()
	if complete {
		t.output.queue <- r
	}
	return nil
}

func (t *Transport) inUse(id jsonrpc.ID) bool { return t.byID[id] != nil && !t.byID[id].answered }

// accept passes on the requests of one line, and answers its faults.
func (t *Transport) accept(line []byte) {
	requests, r := parse(line)
	t.mu.Lock()
	if t.Ending.Err() != nil {
		t.mu.Unlock()
		return
	}
	var admitted []*jsonrpc.Request
	for _, request := range requests {
		if t.admit(request, r) {
			admitted = append(admitted, request)
		}
	}
	onlyFaults := r.missing == 0 && len(r.messages) > 0
	if r.owed = onlyFaults || r.missing > 0; r.owed {
		t.owed.Add(1)
	}
	t.mu.Unlock()
	if onlyFaults {
		t.output.queue <- r
	}
	for _, request := range admitted {
		t.requests <- request
	}
}

func (t *Transport) admit(request *jsonrpc.Request, r *reply) bool {
	switch {
	case t.inUse(request.ID):
		id, _ := json.Marshal(request.ID.Raw())
		r.refuse(id, jsonrpc.CodeInvalidRequest, fmt.Sprintf("the id %s is in use", id))
		return false
	case request.Method == "subscriptions/listen":
		// It lasts as long as the connection, so nothing may wait for its answer.
	case request.IsCall():
		// Extra is all that the SDK passes from a request to its tool, so it serves as the key.
		call := &Call{id: request.ID, extra: new(mcp.RequestExtra), reply: r}
		call.Open, call.close = context.WithCancel(t.closed)
		request.Extra, t.byID[call.id], t.byExtra[call.extra] = call.extra, call, call
		r.calls, r.missing = append(r.calls, call), r.missing+1
	case request.Method == "notifications/cancelled":
		// The SDK forgets a call once it is answered, which may be long before the answer is read.
		var params mcp.CancelledParams
		_ = json.Unmarshal(request.Params, &params)
		if id, _ := jsonrpc.MakeID(params.RequestID); t.byID[id] != nil {
			t.byID[id].close()
		}
	}
	return true
}

// finish forgets the calls of a reply that was read, or never will be.
func (t *Transport) finish(r *reply) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, call := range r.calls {
		call.close()
		if delete(t.byExtra, call.extra); t.byID[call.id] == call {
			delete(t.byID, call.id)
		}
	}
	if r.owed {
		t.owed.Done()
	}
}
