package holder

import (
	"errors"
	"os"
	"sync/atomic"

	"shepherd/pane/internal/frame"
	"shepherd/pane/internal/protocol"
)

// feed is the pipe through which a child reads what its waiter sends.
type feed struct {
	pipe    *os.File
	claimed atomic.Bool
}

// claim reports whether the caller is the first, and so the one to write the pipe and close it.
func (f *feed) claim() bool { return f.claimed.CompareAndSwap(false, true) }

// serveFeed passes frames on as fast as the child reads them. An empty one ends the input.
func (h *holder) serveFeed(frames *frame.Reader) error {
	if !h.spec.Fed || !h.feed.claim() {
		return errors.New("the child does not read its input from this caller")
	}
	for {
		kind, input, err := frames.Next()
		if err != nil || kind != protocol.KindInput {
			h.cutFeed()
			return err
		}
		// A write fails once the child wants no more.
		if _, err := h.feed.pipe.Write(input); err != nil || len(input) == 0 {
			_ = h.feed.pipe.Close()
			return nil
		}
	}
}

// cutFeed ends an input that is not whole. The child cannot tell, so its log and its exit say so.
func (h *holder) cutFeed() {
	var ended bool
	if h.locked(func() { ended, h.inputCut = h.childEnded, !h.childEnded }); !ended {
		h.takePiped([]byte("\nshepherd: the input ends here, as the run --wait that was sending it has gone\n"))
	}
	_ = h.feed.pipe.Close()
}
