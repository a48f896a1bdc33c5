package mailbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/fsnotify/fsnotify"
)

// maxCalls bounds the calls that one outbox has open; later ones wait their turn.
const maxCalls = 64

// Call is a request found in an outbox.
type Call struct {
	// Outbox is the folder, which says who calls.
	Outbox  string
	Request []byte
	// Err says why the file could not be taken as a request.
	Err error
	// Answer writes the answer.
	Answer func([]byte) error
}

// Watcher serves the requests that appear in outboxes. Their contents are
// untrusted: it follows no link, opens nothing but regular files and reads a
// bounded amount.
type Watcher struct {
	notifier *fsnotify.Watcher
	limit    int64
	serve    func(context.Context, Call)

	mu       sync.Mutex
	outboxes map[string]*outbox
}

type outbox struct {
	dir     string
	calls   map[string]*openCall
	backlog bool
}

type openCall struct{ gone, served chan struct{} }

// NewWatcher returns a watcher that calls serve, in a goroutine of its own,
// for each request of at most limit bytes. The context ends when the caller
// has gone, and serve must then return.
func NewWatcher(limit int64, serve func(context.Context, Call)) (*Watcher, error) {
	notifier, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, err
	}
	w := &Watcher{notifier: notifier, limit: limit, serve: serve, outboxes: map[string]*outbox{}}
	go w.listen()
	return w, nil
}

// Add starts to serve the outbox at dir, with the requests that it already holds.
func (w *Watcher) Add(dir string) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.outboxes[dir] == nil {
		w.outboxes[dir] = &outbox{dir: dir, calls: map[string]*openCall{}}
	}
	err := w.notifier.Add(dir)
	w.scan(w.outboxes[dir])
	return err
}

// Drain stops watching dir, and returns once every request there is served.
func (w *Watcher) Drain(dir string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	box := w.outboxes[dir]
	if box == nil {
		return
	}
	_ = w.notifier.Remove(dir)
	delete(w.outboxes, dir)
	for {
		w.scan(box)
		calls := box.calls
		box.calls = map[string]*openCall{}
		w.mu.Unlock()
		for _, call := range calls {
			close(call.gone)
			<-call.served
		}
		w.mu.Lock()
		if !box.backlog {
			return
		}
	}
}

// Close stops watching. Requests that are open stay for the next watcher.
func (w *Watcher) Close() error { return w.notifier.Close() }

func (w *Watcher) listen() {
	for {
		select {
		case event, open := <-w.notifier.Events:
			if !open {
				return
			}
			if event.Has(fsnotify.Create) && strings.HasSuffix(event.Name, requestSuffix) {
				w.rescan(filepath.Dir(event.Name))
			}
		case _, open := <-w.notifier.Errors:
			if !open {
				return
			}
			// Events were dropped, so any outbox may hold news.
			w.rescan(w.notifier.WatchList()...)
		}
	}
}

func (w *Watcher) rescan(dirs ...string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, dir := range dirs {
		if box := w.outboxes[dir]; box != nil {
			w.scan(box)
		}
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
		call := &openCall{gone: make(chan struct{}), served: make(chan struct{})}
		box.calls[stem] = call
		go func() {
			removed := w.take(box.dir, stem, call.gone)
			close(call.served)
			w.mu.Lock()
			defer w.mu.Unlock()
			if removed && w.outboxes[box.dir] == box {
				delete(box.calls, stem)
				if box.backlog {
					w.scan(box)
				}
			}
		}()
	}
}

// requestsIn names the requests in dir, oldest first.
func requestsIn(dir string) (stems []string) {
	entries, _ := os.ReadDir(dir)
	var requests []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && !info.IsDir() && strings.HasSuffix(info.Name(), requestSuffix) {
			requests = append(requests, info)
		}
	}
	slices.SortFunc(requests, func(a, b fs.FileInfo) int {
		return cmp.Or(a.ModTime().Compare(b.ModTime()), cmp.Compare(a.Name(), b.Name()))
	})
	for _, info := range requests {
		stems = append(stems, strings.TrimSuffix(info.Name(), requestSuffix))
	}
	return stems
}

// take serves one request, waits for its caller to go, and removes its files.
func (w *Watcher) take(dir, stem string, drained <-chan struct{}) (removed bool) {
	root, err := openOutbox(dir)
	if err != nil {
		return false
	}
	defer root.Close()
	ctx, callerGone := context.WithCancel(context.Background())
	defer callerGone()
	call := Call{Outbox: dir, Answer: func(answer []byte) error { return writeAnswer(root, stem, answer) }}

	file, err := w.openRequest(root, stem+requestSuffix)
	if call.Err = err; err == nil {
		call.Request, call.Err = w.read(file)
		go func() {
			_ = syscall.Flock(int(file.Fd()), syscall.LOCK_SH)
			_ = file.Close()
			callerGone()
		}()
	} else {
		callerGone()
	}
	go func() {
		select {
		case <-drained:
			callerGone()
		case <-ctx.Done():
		}
	}()
	if _, err := root.Lstat(stem + answerSuffix); err != nil {
		w.serve(ctx, call)
	}
	<-ctx.Done()
	removed = root.Remove(stem+requestSuffix) == nil
	if call.Err == nil {
		_ = root.Remove(stem + answerSuffix)
	}
	return removed
}

// openOutbox refuses a folder that its child has swapped for a link.
func openOutbox(dir string) (*os.Root, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	opened, openedErr := root.Stat(".")
	named, namedErr := os.Lstat(dir)
	if errors.Join(openedErr, namedErr) != nil || !os.SameFile(opened, named) {
		return nil, errors.Join(fmt.Errorf("%s is not a folder", dir), root.Close())
	}
	return root, nil
}

var errIrregular = errors.New("a request must be a regular file, not a link or a pipe")

func (w *Watcher) openRequest(root *os.Root, name string) (*os.File, error) {
	named, err := root.Lstat(name)
	if err != nil {
		return nil, err
	}
	if !named.Mode().IsRegular() || named.Sys().(*syscall.Stat_t).Nlink != 1 {
		return nil, errIrregular
	}
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if opened, err := file.Stat(); err != nil || !os.SameFile(named, opened) {
		return nil, errors.Join(errIrregular, file.Close())
	}
	return file, nil
}

func (w *Watcher) read(file *os.File) ([]byte, error) {
	request, err := io.ReadAll(io.LimitReader(file, w.limit+1))
	if int64(len(request)) > w.limit {
		return nil, fmt.Errorf("a request may have %d MiB at most", w.limit>>20)
	}
	return request, err
}

func writeAnswer(root *os.Root, stem string, answer []byte) error {
	draft := stem + answerSuffix + draftSuffix
	_ = root.Remove(draft)
	file, err := root.OpenFile(draft, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(answer)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return root.Rename(draft, stem+answerSuffix)
}
