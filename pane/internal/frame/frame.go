// Package frame cuts a byte stream into bounded messages: a kind byte, a
// big-endian 32-bit length, and that many bytes.
package frame

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
)

// MaxSize bounds a frame's payload.
const MaxSize = 4 << 20

const headerSize = 5

// Kind says what a payload means.
type Kind byte

// ErrTooLarge means that a frame is, or claims to be, over MaxSize.
var ErrTooLarge error = tooLarge{}

type tooLarge struct{}

func (tooLarge) Error() string {
	return fmt.Sprintf("a message is over the limit of %d MiB", MaxSize>>20)
}

// Append adds one frame to dst. The payload must not be over MaxSize.
func Append(dst []byte, kind Kind, payload []byte) []byte {
	dst = binary.BigEndian.AppendUint32(append(dst, byte(kind)), uint32(len(payload)))
	return append(dst, payload...)
}

// AppendStream adds data of any length to dst, as however many frames it takes.
func AppendStream(dst []byte, kind Kind, data []byte) []byte {
	for piece := range slices.Chunk(data, MaxSize) {
		dst = Append(dst, kind, piece)
	}
	return dst
}

// Reader reads frames.
type Reader struct {
	stream  *bufio.Reader
	header  [headerSize]byte
	payload []byte
}

// NewReader reads frames from stream.
func NewReader(stream io.Reader) *Reader { return &Reader{stream: bufio.NewReaderSize(stream, 512)} }

// Next returns the next frame. Its payload is valid until the following call.
func (r *Reader) Next() (Kind, []byte, error) {
	if _, err := io.ReadFull(r.stream, r.header[:]); err != nil {
		return 0, nil, err
	}
	size := binary.BigEndian.Uint32(r.header[1:])
	if size > MaxSize {
		return 0, nil, ErrTooLarge
	}
	r.payload = slices.Grow(r.payload[:0], int(size))[:size]
	if _, err := io.ReadFull(r.stream, r.payload); err != nil {
		return 0, nil, err
	}
	return Kind(r.header[0]), r.payload, nil
}
