// Package watch tells of changes to files and folders. Where the system has
// no watch left to give, as at inotify's limits, it looks at intervals instead.
package watch

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"
)

const interval = 100 * time.Millisecond

// anyPath is a notifier's word for a change whose path it does not know.
const anyPath = ""

// Watcher watches a set of paths.
type Watcher struct {
	// notifier is nil if the system refused one.
	notifier *notifier
	ticker   *time.Ticker
	closed   chan struct{}

	mu sync.Mutex
	// paths says of each whether the system refused to watch it.
	paths map[string]bool
}

// New returns a watcher that calls changed, from one goroutine, with the path
// of what changed. Where it cannot know, it gives the path that was added.
func New(changed func(path string)) *Watcher {
	w := &Watcher{ticker: time.NewTicker(time.Hour), closed: make(chan struct{}), paths: map[string]bool{}}
	w.ticker.Stop()
	w.notifier = newNotifier()
	go w.listen(changed)
	return w
}

// Add watches a file, or the names in a folder. Only Linux also tells of writes to a folder's files.
func (w *Watcher) Add(path string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.paths[path] = w.notifier == nil || w.notifier.add(path) != nil; w.paths[path] {
		w.ticker.Reset(interval)
	}
}

// Remove undoes Add.
func (w *Watcher) Remove(path string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.paths[path] && w.notifier != nil {
		w.notifier.remove(path)
	}
	if delete(w.paths, path); !slices.Contains(slices.Collect(maps.Values(w.paths)), true) {
		w.ticker.Stop()
	}
}

// Close ends the watch.
func (w *Watcher) Close() {
	close(w.closed)
	w.ticker.Stop()
	if w.notifier != nil {
		w.notifier.close()
	}
}

func (w *Watcher) listen(changed func(string)) {
	events := make(chan string)
	if w.notifier != nil {
		go w.notifier.listen(func(path string) {
			select {
			case events <- path:
			case <-w.closed:
			}
		})
	}
	for {
		var suspects []string
		select {
		case path := <-events:
			if suspects = []string{path}; path == anyPath {
				suspects = w.list(false)
			}
		case <-w.ticker.C:
			suspects = w.list(true)
		case <-w.closed:
			return
		}
		for _, path := range suspects {
			changed(path)
		}
	}
}

func (w *Watcher) list(refusedOnly bool) (paths []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for path, refused := range w.paths {
		if refused || !refusedOnly {
			paths = append(paths, path)
		}
	}
	return paths
}

// Until calls done now and after each change to the paths, until it says so.
func Until(ctx context.Context, done func() bool, paths ...string) error {
	if done() {
		return nil
	}
	news := make(chan struct{}, 1)
	w := New(func(string) {
		select {
		case news <- struct{}{}:
		default:
		}
	})
	defer w.Close()
	for _, path := range paths {
		w.Add(path)
	}
	for !done() {
		select {
		case <-news:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}
