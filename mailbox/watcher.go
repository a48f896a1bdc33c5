package mailbox

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"shepherd/internal/sys/watch"
)

const (
	// maxCalls bounds the calls that one outbox has open; later ones wait their turn.
	maxCalls = 64
	// answerPause is the wait before an answer that the disk refused is written again.
	answerPause = time.Second
)

// Call is a request found in an outbox. The next one there is not served
// until this one has been answered, or has yielded.
type Call struct {
	// Outbox is the folder, which says who calls.
	Outbox  string
	Request []byte
	// Err says why the file could not be taken as a request.
	Err error
	// Answer writes the answer, and tries again for as long as the caller waits.
	Answer func([]byte)
	// Yield lets later calls go ahead of one that may block.
	Yield func()
}

// Watcher serves the requests that appear in outboxes. Their contents are
// untrusted: it follows no link, opens nothing but regular files and reads a
// bounded amount.
type Watcher struct {
	changes *watch.Watcher
	limit   int64
	serve   func(context.Context, Call)

	mu       sync.Mutex
	outboxes map[string]*outbox
}

type outbox struct {
	dir string
	// open ends when the outbox is drained, and its callers then count as gone.
	open  context.Context
	drain context.CancelFunc
	// calls has, for each request that was taken, a channel that closes once it is over.
	calls map[string]<-chan struct{}
	// turn closes once the latest call has been answered or has yielded.
	turn    <-chan struct{}
	backlog bool
}

// NewWatcher returns a watcher that calls serve, in a goroutine of its own,
// for each request of at most limit bytes. The context ends when the caller
// has gone, and serve must then return.
func NewWatcher(limit int64, serve func(context.Context, Call)) *Watcher {
	w := &Watcher{limit: limit, serve: serve, outboxes: map[string]*outbox{}}
	w.changes = watch.New(w.notice)
	return w
}

// Add starts to serve the outbox at dir. It returns once the requests that
// were already there have had their turn.
func (w *Watcher) Add(dir string) {
	w.changes.Add(dir)
	w.mu.Lock()
	box := w.outboxes[dir]
	if box == nil {
		first := make(chan struct{})
		close(first)
		box = &outbox{dir: dir, calls: map[string]<-chan struct{}{}, turn: first}
		box.open, box.drain = context.WithCancel(context.Background())
		w.outboxes[dir] = box
	}
	w.scan(box)
	turn, backlog := box.turn, box.backlog
	w.mu.Unlock()
	if <-turn; backlog {
		w.awaitBacklog(box)
	}
}

// awaitBacklog gives up on one that does not move, as when every open call blocks, and on one that only grows.
func (w *Watcher) awaitBacklog(box *outbox) {
	const pause, patience = 10 * time.Millisecond, 100
	var last <-chan struct{}
	for left, still := len(requestsIn(box.dir)), 0; left >= 0 && still < patience; still++ {
		w.mu.Lock()
		turn, backlog := box.turn, box.backlog
		w.mu.Unlock()
		if <-turn; !backlog {
			return
		} else if turn != last {
			last, left, still = turn, left-1, 0
		}
		time.Sleep(pause)
	}
}

// Drain stops watching dir, and returns once every request there is served.
func (w *Watcher) Drain(dir string) {
	w.changes.Remove(dir)
	w.mu.Lock()
	box := w.outboxes[dir]
	delete(w.outboxes, dir)
	w.mu.Unlock()
	if box == nil {
		return
	}
	box.drain()
	for _, over := range box.calls {
		<-over
	}
	for _, stem := range requestsIn(dir) {
		if box.calls[stem] == nil {
			w.take(box, stem, func() {})
		}
	}
}

func (w *Watcher) notice(path string) {
	if strings.HasSuffix(path, requestSuffix) {
		path = filepath.Dir(path)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if box := w.outboxes[path]; box != nil && !box.backlog {
		w.scan(box)
	}
}

func (w *Watcher) scan(box *outbox) {
	box.backlog = false
	for _, stem := range requestsIn(box.dir) {
		if box.calls[stem] != nil {
			continue
		}
		if len(box.calls) == maxCalls {
			box.backlog = true
			return
		}
		ahead, turn, over := box.turn, make(chan struct{}), make(chan struct{})
		box.calls[stem], box.turn = over, turn
		go func() {
			defer close(over)
			yield := sync.OnceFunc(func() { close(turn) })
			defer yield()
			<-ahead
			if w.take(box, stem, yield) {
				w.forget(box, stem)
			}
		}()
	}
}

func (w *Watcher) forget(box *outbox, stem string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.outboxes[box.dir] == box {
		if delete(box.calls, stem); box.backlog {
			w.scan(box)
		}
	}
}

// take serves one request, waits for its caller to go, and removes its files.
func (w *Watcher) take(box *outbox, stem string, yield func()) (removed bool) {
	root, err := openOutbox(box.dir)
	if err != nil {
		return false
	}
	defer root.Close()
	ctx, callerGone := context.WithCancel(box.open)
	defer callerGone()
	call := Call{Outbox: box.dir, Yield: yield, Answer: func(answer []byte) {
		yield()
		for writeAnswer(root, stem, answer) != nil && ctx.Err() == nil {
			select {
			case <-time.After(answerPause):
			case <-ctx.Done():
			}
		}
	}}

	file, err := openRequest(root, stem+requestSuffix)
	if call.Err = err; err == nil {
		call.Request, call.Err = readRequest(file, w.limit)
		go func() {
			_ = syscall.Flock(int(file.Fd()), syscall.LOCK_SH)
			_ = file.Close()
			callerGone()
		}()
	} else {
		callerGone()
	}
	if _, err := root.Lstat(stem + answerSuffix); err != nil {
		w.serve(ctx, call)
	}
	yield()
	<-ctx.Done()
	err = root.Remove(stem + requestSuffix)
	if call.Err == nil {
		_, _ = root.Remove(stem+answerSuffix), root.Remove(stem+answerSuffix+draftSuffix)
	}
	return err == nil || errors.Is(err, fs.ErrNotExist)
}
