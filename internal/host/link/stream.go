package link

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http/httputil"
	"sync"
	"time"
)

// MaxFrame is the size of the largest frame. A child's largest request fits, in base64.
const MaxFrame = 24 << 20

// ErrBroken means that a stream ended before its operation did.
var ErrBroken = errors.New("the link broke")

// Stream carries one operation: frames of JSON, a line each, and after them perhaps plain bytes.
type Stream struct {
	conn    net.Conn
	reader  *bufio.Reader
	ctx     context.Context
	unwatch func() bool
	sending sync.Mutex
}

type frame struct {
	Fault *fault          `json:"fault,omitempty"`
	Body  json.RawMessage `json:"body,omitempty"`
}

// NewStream takes over a connection, and closes it when ctx ends.
func NewStream(ctx context.Context, conn net.Conn) *Stream {
	s := &Stream{conn: conn, reader: bufio.NewReader(conn), ctx: ctx}
	s.unwatch = context.AfterFunc(ctx, s.hangUp)
	return s
}

// hangUp sets a deadline too, as closing a multiplexed stream ends only our half.
func (s *Stream) hangUp() {
	_ = s.conn.SetDeadline(time.Unix(1, 0))
	_ = s.conn.Close()
}

// Close makes a waiting Read or Receive fail.
func (s *Stream) Close() error {
	s.unwatch()
	s.hangUp()
	return nil
}

func (s *Stream) Read(p []byte) (int, error)  { return s.reader.Read(p) }
func (s *Stream) Write(p []byte) (int, error) { return s.conn.Write(p) }

func (s *Stream) broken() error {
	if s.ctx.Err() != nil {
		return context.Cause(s.ctx)
	}
	return ErrBroken
}

func (s *Stream) send(f frame) error {
	line, err := json.Marshal(f)
	if err != nil {
		return err
	} else if len(line) >= MaxFrame {
		return fmt.Errorf("that is over the link's limit of %d MiB", MaxFrame>>20)
	}
	s.sending.Lock()
	defer s.sending.Unlock()
	if _, err := s.conn.Write(append(line, '\n')); err != nil {
		return s.broken()
	}
	return nil
}

// Send writes a frame. Several goroutines may.
func Send[V any](s *Stream, value V) error {
	body, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return s.send(frame{Body: body})
}

// Fail makes the other end's Receive give err.
func (s *Stream) Fail(err error) { _ = s.send(frame{Fault: faultOf(err)}) }

// Receive reads a frame.
func Receive[V any](s *Stream) (value V, err error) {
	var line []byte
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var part []byte
		part, err = s.reader.ReadSlice('\n')
		if line = append(line, part...); len(line) > MaxFrame {
			return value, fmt.Errorf("the other machine sent more than the link's limit of %d MiB", MaxFrame>>20)
		}
	}
	if err != nil {
		return value, s.broken()
	}
	var f frame
	if err = json.Unmarshal(line, &f); err == nil && f.Fault != nil {
		return value, f.Fault.harmless()
	} else if err == nil {
		err = json.Unmarshal(f.Body, &value)
	}
	if err != nil {
		return value, errors.New("the other machine sent something unreadable")
	}
	return value, nil
}

// SendBytes sends what write writes, however much, and then whether it failed.
func (s *Stream) SendBytes(write func(io.Writer) error) error {
	chunks := httputil.NewChunkedWriter(s)
	err := write(chunks)
	if s.ctx.Err() != nil || chunks.Close() != nil {
		return s.broken()
	} else if err != nil {
		s.Fail(err)
		return err
	}
	return Send(s, None{})
}

// ReceiveBytes gives read what SendBytes sent.
func (s *Stream) ReceiveBytes(read func(io.Reader) error) error {
	const mostLeft = 1 << 20
	chunks := httputil.NewChunkedReader(s.reader)
	err := read(chunks)
	if s.ctx.Err() != nil {
		return s.broken()
	}
	switch _, rest := io.CopyN(io.Discard, chunks, mostLeft); {
	case rest == nil:
		return cmp.Or(err, errors.New("the other machine sent more than was wanted"))
	case !errors.Is(rest, io.EOF):
		return s.broken()
	}
	_, theirs := Receive[None](s)
	return cmp.Or(theirs, err)
}

// Context ends when the stream is given up.
func (s *Stream) Context() context.Context { return s.ctx }

// Join copies between two connections until either ends, and closes both.
func Join(a, b io.ReadWriteCloser) {
	over := make(chan struct{}, 2)
	pass := func(to io.Writer, from io.Reader) {
		_, _ = io.Copy(to, from)
		over <- struct{}{}
	}
	go pass(a, b)
	go pass(b, a)
	<-over
	_, _ = a.Close(), b.Close()
}
