package watch

import (
	"path/filepath"
	"slices"

	"github.com/fsnotify/fsnotify"

	"shepherd/internal/sys/system"
)

type notifier struct{ inotify *fsnotify.Watcher }

func newNotifier() *notifier {
	inotify, err := fsnotify.NewWatcher()
	if err != nil {
		return nil
	}
	return &notifier{inotify}
}

func (n *notifier) add(path string) error { return n.inotify.Add(path) }
func (n *notifier) remove(path string)    { _ = n.inotify.Remove(path) }

// close does not wait, as the kernel takes milliseconds to let go of a watch.
func (n *notifier) close() { go n.inotify.Close() }

// listen reports each change until close, and anyPath if some were dropped.
func (n *notifier) listen(report func(path string)) {
	for {
		select {
		case event, open := <-n.inotify.Events:
			switch {
			case !open:
				return
			case !system.LikeMacOS:
				report(event.Name)
			case !event.Has(fsnotify.Write|fsnotify.Chmod) && n.watches(filepath.Dir(event.Name)):
				report(filepath.Dir(event.Name))
			case n.watches(event.Name) || event.Has(fsnotify.Remove|fsnotify.Rename):
				report(event.Name)
			}
		case err := <-n.inotify.Errors:
			if err != nil {
				report(anyPath)
			}
		}
	}
}

func (n *notifier) watches(path string) bool { return slices.Contains(n.inotify.WatchList(), path) }
