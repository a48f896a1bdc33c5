package home

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// Hosts has a folder for each other machine that has been used.
func (h Home) Hosts() string { return h.file("hosts") }

// Links is the socket through which commands use the daemon's links to those.
func (h Home) Links() string { return h.file("links.sock") }

// ForGuest is the home of the children that another machine's daemon has on this one. It never has a daemon.
func ForGuest(name string) (Home, error) {
	user, err := os.UserHomeDir()
	return Home(filepath.Join(user, ".local", "state", "shepherd-guests", name)), err
}

// Machine has the name of the machine on which a guest's home is in use.
func (h Home) Machine() string { return h.file("machine") }

// Repositories has a bare copy of each of the person's, in a guest's home.
func (h Home) Repositories() string { return h.file("repositories") }

// relayLock has the machine's name in it, as others may share the folder and a lock names a process.
func (h Home) relayLock() string {
	machine, _ := os.Hostname()
	return h.file("relay-" + machine + ".lock")
}

// IsGuest reports whether the home's daemon is on another machine.
func (h Home) IsGuest() bool {
	_, err := os.Stat(h.Machine())
	return err == nil
}

// HasRelay reports whether another process serves a guest's home now.
func (h Home) HasRelay() bool {
	file, err := os.Open(h.relayLock())
	if err != nil {
		return false
	}
	defer file.Close()
	lock := syscall.Flock_t{Type: syscall.F_WRLCK}
	return syscall.FcntlFlock(file.Fd(), syscall.F_GETLK, &lock) == nil && lock.Type != syscall.F_UNLCK
}

// DisplaceRelay makes this process the relay until it exits. One whose link was cut may not have noticed, and is killed.
func (h Home) DisplaceRelay() error {
	// A bare descriptor is never closed behind our back, which would release the lock.
	fd, err := syscall.Open(h.relayLock(), syscall.O_CREAT|syscall.O_RDWR|syscall.O_CLOEXEC, 0o600)
	if err != nil {
		return &os.PathError{Op: "open", Path: h.relayLock(), Err: err}
	}
	const tries, pause = 500, 10 * time.Millisecond
	for range tries {
		lock := syscall.Flock_t{Type: syscall.F_WRLCK}
		if err = syscall.FcntlFlock(uintptr(fd), syscall.F_SETLK, &lock); err == nil {
			return nil
		}
		// Unlike a file's content, the lock cannot name a process that has gone.
		if syscall.FcntlFlock(uintptr(fd), syscall.F_GETLK, &lock) == nil && lock.Type != syscall.F_UNLCK && lock.Pid > 0 {
			_ = syscall.Kill(int(lock.Pid), syscall.SIGKILL)
		}
		time.Sleep(pause)
	}
	return fmt.Errorf("cannot lock %s: %w", h.relayLock(), err)
}
