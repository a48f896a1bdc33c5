package link

import (
	"encoding/binary"
	"errors"
	"io"
	"iter"
	"sync"
	"sync/atomic"
)

const (
	// maxUnanswered is how many pings of the other end's may wait for their answers.
	maxUnanswered = 1000
	// maxBuffered bounds what a relay's streams may take of yamux's buffers. It is twice what the daemon reads of open calls.
	maxBuffered = 384 << 20
	// streamCost is counted for a stream's own records, so that empty ones are bounded too.
	streamCost = 4 << 10
)

var (
	errPingsUnread = errors.New("the other machine pings, and reads no answers")
	errBuffersFull = errors.New("the other machine has left too much in streams that it does not close")
)

// listened is a link's pipe. It follows yamux's frames, to bound what yamux itself would keep without limit.
type listened struct {
	io.ReadWriteCloser
	// heard is set by any bytes, as a ping may wait behind a flood.
	heard atomic.Bool

	mu      sync.Mutex
	in, out frames
	// unanswered counts pings, as yamux keeps a goroutine for each until its answer is written.
	unanswered int
	// theirs are the streams that the other end has begun, and room is what is left for them.
	theirs map[uint32]*buffer
	room   int64
}

// buffer is what yamux keeps for a stream until both ends have closed it, or one resets it. Reading does not shrink it.
type buffer struct {
	size                     int64
	closedHere, closedByThem bool
}

func listenTo(pipe io.ReadWriteCloser, room int64) *listened {
	return &listened{ReadWriteCloser: pipe, theirs: map[uint32]*buffer{}, room: room}
}

func (l *listened) Read(p []byte) (int, error) {
	n, err := l.ReadWriteCloser.Read(p)
	l.heard.Store(true)
	l.mu.Lock()
	defer l.mu.Unlock()
	for h := range l.in.headers(p[:n]) {
		switch l.received(h); {
		case l.unanswered > maxUnanswered:
			return 0, errPingsUnread
		case l.room < 0:
			return 0, errBuffersFull
		}
	}
	return n, err
}

func (l *listened) Write(p []byte) (int, error) {
	l.mu.Lock()
	for h := range l.out.headers(p) {
		l.sent(h)
	}
	l.mu.Unlock()
	return l.ReadWriteCloser.Write(p)
}

func (l *listened) received(h header) {
	if h.kind == pingFrame && h.has(asking) {
		l.unanswered++
	}
	if !h.isOfStream() {
		return
	}
	if h.has(asking) && l.theirs[h.stream] == nil {
		l.theirs[h.stream], l.room = &buffer{}, l.room-streamCost
	}
	if b := l.theirs[h.stream]; b != nil {
		if h.kind == dataFrame {
			grown := min(int64(h.length), window-b.size)
			b.size, l.room = b.size+grown, l.room-grown
		}
		b.closedByThem = b.closedByThem || h.has(closing)
		l.freeIfOver(h, b)
	}
}

func (l *listened) sent(h header) {
	if h.kind == pingFrame && h.has(answering) {
		l.unanswered--
	} else if b := l.theirs[h.stream]; b != nil && h.isOfStream() {
		b.closedHere = b.closedHere || h.has(closing)
		l.freeIfOver(h, b)
	}
}

func (l *listened) freeIfOver(h header, b *buffer) {
	if h.has(resetting) || b.closedHere && b.closedByThem {
		delete(l.theirs, h.stream)
		l.room += streamCost + b.size
	}
}

// The kinds and flags of yamux's frames.
const (
	dataFrame, windowFrame, pingFrame     = 0, 1, 2
	asking, answering, closing, resetting = 1, 2, 4, 8
)

type header struct {
	kind, flags    byte
	stream, length uint32
}

func (h header) has(flag byte) bool { return h.flags&flag != 0 }
func (h header) isOfStream() bool   { return h.kind == dataFrame || h.kind == windowFrame }

// frames follows one direction of a session. A header has a version, a kind, flags, a stream and a length.
type frames struct {
	partial  [12]byte
	filled   int
	dataLeft int64
}

// headers gives those that end in the next bytes.
func (f *frames) headers(p []byte) iter.Seq[header] {
	return func(yield func(header) bool) {
		for {
			skipped := min(f.dataLeft, int64(len(p)))
			copied := copy(f.partial[f.filled:], p[skipped:])
			p, f.dataLeft = p[int(skipped)+copied:], f.dataLeft-skipped
			if f.filled += copied; f.filled < len(f.partial) {
				return
			}
			h := header{f.partial[1], f.partial[3], binary.BigEndian.Uint32(f.partial[4:]), binary.BigEndian.Uint32(f.partial[8:])}
			if f.filled = 0; h.kind == dataFrame {
				f.dataLeft = int64(h.length)
			}
			if !yield(h) {
				return
			}
		}
	}
}
