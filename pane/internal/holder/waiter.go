package holder

import (
	"errors"
	"os"
	"sync"
	"syscall"

	"shepherd/pane/internal/frame"
)

// maxPending is how far the child may be ahead of its waiter before it is made to wait.
const maxPending = 128 << 10

// outputStage is how near a child's output is to its end.
type outputStage int

const (
	flowing  outputStage = iota
	draining             // the child has ended, and the rest is bounded
	drained
)

// waiter is the one caller that gets all of a child's output, at its own pace. The
// output waits for it from the first byte, so it may connect late. A nil waiter takes nothing.
type waiter struct {
	// gone closes once it has all the output, or never will.
	gone chan struct{}

	mu        sync.Mutex
	changed   sync.Cond
	pending   []byte // frames
	stage     outputStage
	left      bool
	connected bool
	blocked   int // the pumps that wait for room
}

func newWaiter() *waiter {
	w := &waiter{gone: make(chan struct{})}
	w.changed.L = &w.mu
	return w
}

// watchWaiter returns once the waiter's process has let go of its lock, which it does however it ends.
func (h *holder) watchWaiter() {
	if file, err := os.Open(string(h.spec.Waiter)); err == nil {
		for errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_SH), syscall.EINTR) {
			continue
		}
		_ = file.Close()
	}
	h.waiter.leave()
	if h.spec.Fed && h.feed.claim() {
		h.cutFeed()
	}
}

// put waits until there is room for more output.
func (w *waiter) put(kind frame.Kind, output []byte) {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for w.blocked++; len(w.pending) >= maxPending && w.stage == flowing; {
		w.changed.Wait()
	}
	if w.blocked--; !w.left {
		w.pending = frame.Append(w.pending, kind, output)
		w.changed.Broadcast()
	}
}

// behind reports whether output is being held back for it.
func (w *waiter) behind() bool {
	if w == nil {
		return false
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.blocked > 0
}

func (w *waiter) reach(stage outputStage) {
	if w != nil {
		w.change(func() { w.stage = stage })
	}
}

func (w *waiter) leave() {
	w.change(func() {
		if !w.left {
			w.left, w.pending = true, nil
			close(w.gone)
		}
	})
}

func (w *waiter) change(do func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	do()
	w.changed.Broadcast()
}

// serve sends the output, and then an answer to say that this was all.
func (w *waiter) serve(c *client) error {
	first := false
	if w != nil {
		w.change(func() { first, w.connected = !w.connected && !w.left, true })
	}
	if !first {
		return errors.New("the child's output is not kept for this caller; read it with shepherd logs")
	}
	defer w.leave()
	var frames []byte
	for last, left := false, false; !last; {
		w.change(func() {
			for len(w.pending) == 0 && w.stage != drained && !w.left {
				w.changed.Wait()
			}
			frames, w.pending, last, left = w.pending, frames[:0], w.stage == drained, w.left
		})
		if _, err := c.conn.Write(frames); err != nil || left {
			return err
		}
	}
	return answer(c, struct{}{}, nil)
}

// awaitWaiter keeps the holder, whose exit is recorded, until a slow waiter has the last of the output.
func (l *lifecycle) awaitWaiter() {
	if l.waiter == nil || l.evicted {
		return
	}
	select {
	case <-l.waiter.gone:
	case <-l.signals:
	}
}
