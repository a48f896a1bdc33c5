package link

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"testing"

	"github.com/hashicorp/yamux"
)

func (h header) bytes() []byte {
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32([]byte{0, h.kind, 0, h.flags}, h.stream), h.length)
}

// hear has a pipe take in some frames.
func hear(l *listened, frames ...[]byte) error {
	var parts []io.Reader
	for _, part := range frames {
		parts = append(parts, bytes.NewReader(part))
	}
	l.ReadWriteCloser = struct {
		io.Reader
		io.WriteCloser
	}{Reader: io.MultiReader(parts...)}
	_, err := io.Copy(io.Discard, l)
	return err
}

func TestAHostsStreamsMayHold384MiB(t *testing.T) {
	l, data := listenTo(nil, maxBuffered), make([]byte, window-streamCost)
	for i := range uint32(384 / 2) {
		if err := hear(l, header{dataFrame, asking, 2 + 2*i, uint32(len(data))}.bytes(), data); err != nil {
			t.Fatalf("at stream %d: %v", i, err)
		}
	}
	if err := hear(l, header{dataFrame, 0, 1, 1}.bytes(), data[:1]); err != nil {
		t.Errorf("a byte on a stream of ours: %v", err)
	}
	if err := hear(l, header{windowFrame, resetting, 4, 0}.bytes(), header{dataFrame, asking, 4, uint32(len(data))}.bytes(), data); err != nil {
		t.Errorf("in the place of a stream that was reset: %v", err)
	}
	if err := hear(l, header{dataFrame, 0, 2, 1}.bytes(), data[:1]); !errors.Is(err, errBuffersFull) {
		t.Errorf("one byte more: %v", err)
	}
}

// sendUnread begins a stream that the daemon closes at once, and then sends on it.
func sendUnread(daemon, relay *Session, data []byte) (net.Conn, error) {
	sender, err := relay.Open()
	if err != nil {
		return nil, err
	}
	call, err := daemon.Accept()
	if err != nil {
		return nil, err
	}
	_ = call.Close()
	_, _ = io.Copy(io.Discard, sender)
	_, err = sender.Write(data)
	return sender, err
}

func TestStreamsThatAHostLeavesOpenEndTheLink(t *testing.T) {
	for name, data := range map[string][]byte{"full": make([]byte, window), "empty": nil} {
		t.Run(name, func(t *testing.T) {
			const fitting = 4
			ours, theirs := net.Pipe()
			daemon, relay := newSession(ours, yamux.Client, fitting*int64(streamCost+len(data))), NewRelayEnd(theirs)
			defer daemon.Close()
			for i := range 4 * fitting {
				sender, err := sendUnread(daemon, relay, data)
				if err != nil {
					t.Fatalf("after %d streams, of which %d are open: %v", i, max(i-3*fitting, 0), err)
				} else if i < 3*fitting {
					_ = sender.Close()
				}
			}
			if _, err := sendUnread(daemon, relay, data); !errors.Is(err, errBuffersFull) && !errors.Is(err, ErrBroken) {
				t.Errorf("one stream more: %v", err)
			}
		})
	}
}
