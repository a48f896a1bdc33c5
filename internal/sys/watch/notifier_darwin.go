package watch

import (
	"errors"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// notifier takes a descriptor for each path. fsnotify would take one for each file in a folder too.
type notifier struct {
	queue int

	mu sync.Mutex
	// files is nil once the notifier is closed.
	files map[string]*os.File
}

func newNotifier() *notifier {
	queue, err := unix.Kqueue() // no child inherits one
	if err != nil {
		return nil
	}
	n := &notifier{queue: queue, files: map[string]*os.File{}}
	if n.change(unix.Kevent_t{Filter: unix.EVFILT_USER, Flags: unix.EV_ADD}) != nil {
		_ = unix.Close(queue)
		return nil
	}
	return n
}

func (n *notifier) change(event unix.Kevent_t) error {
	_, err := unix.Kevent(n.queue, []unix.Kevent_t{event}, nil, nil)
	return err
}

func (n *notifier) add(path string) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.files == nil {
		return os.ErrClosed
	}
	if old := n.files[path]; old != nil {
		then, _ := old.Stat()
		if now, _ := os.Stat(path); os.SameFile(then, now) {
			return nil
		}
		n.drop(path)
	}
	file, err := os.OpenFile(path, unix.O_EVTONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	n.files[path] = file
	err = n.change(unix.Kevent_t{
		Ident: uint64(file.Fd()), Filter: unix.EVFILT_VNODE, Flags: unix.EV_ADD | unix.EV_CLEAR,
		Fflags: unix.NOTE_WRITE | unix.NOTE_DELETE | unix.NOTE_RENAME | unix.NOTE_LINK,
	})
	if err != nil {
		n.drop(path)
	}
	return err
}

func (n *notifier) remove(path string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.drop(path)
}

func (n *notifier) drop(path string) {
	_ = n.files[path].Close()
	delete(n.files, path)
}

func (n *notifier) close() {
	n.mu.Lock()
	defer n.mu.Unlock()
	for path := range n.files {
		n.drop(path)
	}
	n.files = nil
	_ = n.change(unix.Kevent_t{Filter: unix.EVFILT_USER, Fflags: unix.NOTE_TRIGGER})
}

// listen reports each change until close.
func (n *notifier) listen(report func(path string)) {
	for event := make([]unix.Kevent_t, 1); ; {
		switch _, err := unix.Kevent(n.queue, nil, event, nil); {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return
		case event[0].Filter == unix.EVFILT_USER:
			_ = unix.Close(n.queue)
			return
		default:
			report(n.pathOf(uintptr(event[0].Ident)))
		}
	}
}

func (n *notifier) pathOf(fd uintptr) string {
	n.mu.Lock()
	defer n.mu.Unlock()
	for path, file := range n.files {
		if file.Fd() == fd {
			return path
		}
	}
	return anyPath
}
