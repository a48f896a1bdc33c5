package holder

import (
	"fmt"
	"os"
	"sync"
	"syscall"
	"time"

	"shepherd/pane/internal/direct"
	"shepherd/pane/internal/frame"
	"shepherd/pane/internal/protocol"
)

const (
	pipeRead = 64 << 10
	// maxInPipe is as much as a program can make a pipe hold. More can only come from a process left in the background.
	maxInPipe = 1 << 20
)

// outputPipe is the holder's end of a child's standard output or error.
type outputPipe struct {
	*os.File
	kind frame.Kind
}

// openStreams returns the child's standard input, output and error. The terminal stays
// its controlling one whatever they are, as it does for a command in a shell's pipeline.
func (h *holder) openStreams() (streams [3]*os.File, err error) {
	streams = [3]*os.File{h.pty.Child, h.pty.Child, h.pty.Child}
	switch {
	case h.spec.Fed:
		streams[0], h.feed.pipe, err = os.Pipe()
	case len(h.spec.Stdin) > 0:
		streams[0], err = os.Open(string(h.spec.Stdin))
	case h.spec.NoTTY:
		streams[0], err = os.Open(os.DevNull)
	}
	if err != nil {
		return streams, fmt.Errorf("cannot open its input: %w", err)
	}
	if !h.spec.NoTTY {
		return streams, nil
	}
	if streams[1], err = h.addPipe(protocol.KindData); err == nil && h.waiter != nil {
		streams[2], err = h.addPipe(protocol.KindStderr)
	} else {
		streams[2] = streams[1] // nobody needs them apart, and one pipe keeps their order
	}
	return streams, err
}

func (h *holder) addPipe(kind frame.Kind) (childEnd *os.File, err error) {
	ownEnd, childEnd, err := os.Pipe()
	if err != nil {
		return nil, fmt.Errorf("cannot open a pipe: %w", err)
	}
	h.pipes = append(h.pipes, outputPipe{ownEnd, kind})
	return childEnd, nil
}

// startPumps takes the child's output until stop is called, and then what is left of it.
func (h *holder) startPumps() (stop func()) {
	var pumps sync.WaitGroup
	pumps.Go(func() {
		h.pty.Pump(func(p []byte) {
			if h.takeOutput(p); !h.spec.NoTTY {
				h.waiter.put(protocol.KindData, p)
			}
		})
	})
	for _, pipe := range h.pipes {
		pumps.Go(func() {
			pipe.pump(func(p []byte) {
				h.takePiped(p)
				h.waiter.put(pipe.kind, p)
			})
		})
	}
	return func() {
		// A waiter that has stalled must not hold up the exit.
		h.waiter.reach(draining)
		h.pty.StopPump()
		for _, pipe := range h.pipes {
			_ = pipe.SetReadDeadline(time.Unix(1, 0))
		}
		pumps.Wait()
		h.waiter.reach(drained)
	}
}

func (o outputPipe) pump(take func([]byte)) {
	defer o.Close()
	buffer, stream := make([]byte, pipeRead), direct.NewStream(o)
	for {
		n, err := stream.Read(buffer)
		if err != nil {
			break
		}
		take(buffer[:n])
	}
	raw, _ := o.SyscallConn()
	_ = raw.Control(func(fd uintptr) {
		for left := maxInPipe; left > 0; {
			n, _ := syscall.Read(int(fd), buffer)
			if n <= 0 {
				return
			}
			take(buffer[:n])
			left -= n
		}
	})
}
