package stdio

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"shepherd/internal/text/plain"
)

const (
	maxQueued = 1024
	// No event says that a pipe has been emptied, so it is looked at, less often as time passes.
	shortestPause, longestPause = 200 * time.Microsecond, 20 * time.Millisecond
	// lingerTime is how long an answer may lie unread once the server is ending.
	lingerTime = time.Second
)

// reply is one line of output.
type reply struct {
	messages    [][]byte
	calls       []*Call
	missing     int
	batch, owed bool
}

// refuse adds an error. The SDK would leave out an unknown id, which must be null.
func (r *reply) refuse(id json.RawMessage, code int64, message string) {
	if len(id) == 0 || !bytes.ContainsAny(id[:1], `"-0123456789`) {
		id = json.RawMessage("null")
	}
	fault, _ := json.Marshal(jsonrpc.Error{Code: code, Message: message})
	r.messages = append(r.messages, fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":%s}`, bytes.ToValidUTF8(id, []byte("\ufffd")), fault))
}

func (r *reply) line() []byte {
	if r.batch {
		return plain.JSON(fmt.Appendf(nil, "[%s]\n", bytes.Join(r.messages, []byte(","))))
	}
	return append(plain.JSON(r.messages[0]), '\n')
}

func (c *Call) awaitsReading() bool { return c.OnRead != nil && c.Open.Err() == nil }

// output is standard output. Nothing is written behind a reply whose reading
// matters until it has been read, so an empty buffer is the proof of that.
type output struct {
	queue chan *reply
	// gaveUp says that the server is ending and the client does not read.
	gaveUp bool

	mu          sync.Mutex
	unconfirmed *reply
}

func (t *Transport) writeReplies() {
	for r := range t.output.queue {
		var err error
		if slices.ContainsFunc(r.calls, (*Call).awaitsReading) {
			err = t.deliver(r)
		} else {
			_, err = os.Stdout.Write(r.line())
		}
		if err != nil {
			t.stop(err)
		}
		t.finish(r)
	}
}

// deliver writes a reply, and returns once it has been read or will not be.
func (t *Transport) deliver(r *reply) error {
	out := &t.output
	// The lock spans the write, as the client's next call may come before that returns.
	out.mu.Lock()
	_, err := os.Stdout.Write(r.line())
	if err == nil {
		out.unconfirmed = r
	}
	out.mu.Unlock()
	if err != nil {
		return err
	}
	written := time.Now()
	for serving := written; unread() && !discarded() && !out.gaveUp; {
		time.Sleep(min(max(time.Since(written)/8, shortestPause), longestPause))
		if t.Ending.Err() == nil {
			serving = time.Now()
		}
		out.gaveUp = time.Since(serving) > lingerTime
	}
	t.input.catchUp() // a client that has cancelled a call still reads its answer, and drops it
	t.confirm()
	out.mu.Lock()
	defer out.mu.Unlock()
	out.unconfirmed = nil
	return nil
}

// confirm runs OnRead for the last reply, if the client has read it.
func (t *Transport) confirm() {
	out := &t.output
	out.mu.Lock()
	defer out.mu.Unlock()
	if out.unconfirmed == nil || unread() || discarded() || t.input.reset.Load() {
		return
	}
	for _, call := range out.unconfirmed.calls {
		if call.awaitsReading() {
			call.OnRead()
		}
	}
	out.unconfirmed = nil
}
