package pane

import (
	"errors"
	"net"
	"os"
	"sync"
	"syscall"
	"time"

	"shepherd/pane/internal/folder"
	"shepherd/pane/internal/holder"
	"shepherd/pane/internal/proc"
)

// spareTime is how close together launches must come for a spare holder to be kept, and how long that waits.
const spareTime = 2 * time.Second

// Starter is Start for a process that starts many children. While launches come in quick succession,
// it has the next holder started ahead of need. That one leaves with this process. The zero value is ready.
type Starter struct {
	mu        sync.Mutex
	lastStart time.Time
	spare     *spare
}

// spare is a holder that waits for its folder.
type spare struct {
	holderProcess
	socket *net.UnixConn
	origin origin
}

// origin is all that could make a holder differ from one that was started earlier.
type origin struct {
	exe, path, inheritance string
	file                   [4]int64
	// A spare writes its folder's name over an argument of the same length.
	dirLength int
}

func originOf(f folder.Dir, exe string) (origin, error) {
	info, err := os.Stat(exe)
	if err != nil {
		return origin{}, err
	}
	file := [4]int64{int64(info.Sys().(*syscall.Stat_t).Ino), info.Size(), info.ModTime().UnixNano(), int64(info.Mode())}
	return origin{exe, os.Getenv("PATH"), proc.Inheritance(), file, len(f)}, nil
}

// Start is the function of that name.
func (s *Starter) Start(dir, exe string) error { return startWith(dir, exe, s.hold) }

func (s *Starter) hold(f folder.Dir, exe string, launchLock *os.File) error {
	wanted, missing := originOf(f, exe)
	s.mu.Lock()
	waiting, busy := s.spare, time.Since(s.lastStart) < spareTime
	s.spare, s.lastStart = nil, time.Now()
	s.mu.Unlock()
	if missing == nil && busy {
		// Any sooner, it would take a processor from this launch.
		defer func() { go s.addSpare(f, wanted) }()
	}
	if waiting != nil && waiting.origin != wanted {
		go waiting.dismiss()
	} else if waiting != nil {
		if err := waiting.launch(f, launchLock); !errors.Is(err, errHolderDied) || Started(string(f)) {
			return err
		}
	}
	return startHolder(f, exe, launchLock)
}

func (s *Starter) addSpare(like folder.Dir, from origin) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.spare != nil {
		return
	}
	ownEnd, holderEnd, err := socketPair()
	if err != nil {
		return
	}
	process, err := fork(from.exe, proc.SpareFolder(string(like)), ownEnd, holderEnd, nil)
	if err != nil {
		return
	}
	added := &spare{process, ownEnd, from}
	s.spare = added
	time.AfterFunc(spareTime, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.spare == added {
			s.spare = nil
			go added.dismiss()
		}
	})
}

func socketPair() (*net.UnixConn, *os.File, error) {
	// macOS has no flag that would keep these from a process that is being forked.
	syscall.ForkLock.RLock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(fds[0])
		syscall.CloseOnExec(fds[1])
	}
	if syscall.ForkLock.RUnlock(); err != nil {
		return nil, nil, err
	}
	ownEnd, holderEnd := os.NewFile(uintptr(fds[0]), "spare"), os.NewFile(uintptr(fds[1]), "spare")
	defer ownEnd.Close()
	conn, err := net.FileConn(ownEnd)
	if err != nil {
		return nil, nil, errors.Join(err, holderEnd.Close())
	}
	return conn.(*net.UnixConn), holderEnd, nil
}

// launch hands over the lock with the folder, so that it stays locked even if this process dies now.
func (h *spare) launch(f folder.Dir, launchLock *os.File) error {
	var greeting [1]byte
	_, _, err := h.socket.WriteMsgUnix([]byte(f), syscall.UnixRights(int(launchLock.Fd())), nil)
	if err == nil {
		_, err = h.socket.Read(greeting[:])
	}
	if err != nil || greeting[0] != holder.SpareGreeting {
		h.dismiss()
		return errHolderDied
	}
	return h.awaitLaunch()
}

func (h *spare) dismiss() {
	_ = syscall.Kill(h.pid, syscall.SIGKILL)
	h.reap()
}
