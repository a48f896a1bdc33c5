package stdio

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sys/unix"
)

const (
	maxLine  = mcp.DefaultMaxLineLength
	maxBatch = 1000
	// catchUpTime bounds the wait for input that does not let up.
	catchUpTime = 100 * time.Millisecond
)

// input is standard input.
type input struct {
	// idle says that all that was read has been dealt with.
	idle, ended atomic.Bool
	// reset remembers a socket's error, which reading clears. The socket may be the output too.
	reset atomic.Bool
}

func (in *input) Read(p []byte) (int, error) {
	in.idle.Store(true)
	if poll(unix.Stdin, unix.POLLIN, -1)&unix.POLLERR != 0 {
		in.reset.Store(true)
	}
	in.idle.Store(false)
	return os.Stdin.Read(p)
}

// catchUp waits until the lines that the client has written so far have been dealt with.
func (in *input) catchUp() {
	for began := time.Now(); time.Since(began) < catchUpTime; time.Sleep(shortestPause) {
		if poll(unix.Stdin, unix.POLLIN, 0) == 0 && in.idle.Load() || in.ended.Load() {
			return
		}
	}
}

// eachLine passes on lines without their ends, and of one that is over maxLine only enough to tell so.
func (in *input) eachLine(accept func([]byte)) error {
	defer in.ended.Store(true)
	reader := bufio.NewReaderSize(in, 64<<10)
	var line []byte
	for {
		part, more, err := reader.ReadLine()
		if len(line) <= maxLine {
			line = append(line, part...)
		}
		if !more {
			accept(line)
			line = nil
		}
		if err != nil {
			return err
		}
	}
}

// parse returns a line's requests, and a reply that holds an error for each fault.
func parse(line []byte) (requests []*jsonrpc.Request, r *reply) {
	r = new(reply)
	text := bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
	var messages []json.RawMessage
	switch {
	case len(line) > maxLine:
		r.refuse(nil, jsonrpc.CodeInvalidRequest, fmt.Sprintf("a line may have %d MiB at most", maxLine>>20))
	case len(text) == 0:
	case !json.Valid(text):
		r.refuse(nil, jsonrpc.CodeParseError, "the line is not JSON; send one message on each line")
	case text[0] != '[':
		messages = append(messages, text)
	default:
		var batch [maxBatch + 1]json.RawMessage // an array, so that the excess takes no memory
		_ = json.Unmarshal(text, &batch)
		if r.batch = batch[0] != nil && batch[maxBatch] == nil; r.batch {
			messages = slices.DeleteFunc(batch[:], func(m json.RawMessage) bool { return m == nil })
		} else {
			r.refuse(nil, jsonrpc.CodeInvalidRequest, fmt.Sprintf("a batch holds from 1 to %d messages", maxBatch))
		}
	}
	for _, message := range messages {
		var fields struct{ ID, Method, Result, Error json.RawMessage }
		_ = json.Unmarshal(message, &fields)
		decoded, _ := jsonrpc.DecodeMessage(message)
		switch request, ok := decoded.(*jsonrpc.Request); {
		case ok && request.IsCall() == (fields.ID != nil):
			requests = append(requests, request)
		case fields.Method == nil && (fields.Result != nil || fields.Error != nil):
			// The server asks nothing, and to answer an answer could go on for ever.
		default:
			r.refuse(fields.ID, jsonrpc.CodeInvalidRequest, `a request is an object with "jsonrpc":"2.0", a method, and a string or number as any id`)
		}
	}
	return requests, r
}

// hungUp reports whether an error only means that the client has gone.
func hungUp(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, unix.EPIPE) || errors.Is(err, unix.ECONNRESET)
}

// poll returns the events on a descriptor. A timeout of -1 waits for one.
func poll(fd int, events int16, timeout int) int16 {
	fds := []unix.PollFd{{Fd: int32(fd), Events: events}}
	for {
		if _, err := unix.Poll(fds, timeout); !errors.Is(err, unix.EINTR) {
			return fds[0].Revents
		}
	}
}
