// Package disk replaces files atomically and locks them between processes.
package disk

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
)

// ErrLocked means that another process holds the lock.
var ErrLocked = errors.New("locked by another process")

const draftPrefix = ".draft-"

// Replace puts data at path in one step: a reader sees the old file or the new.
func Replace(path string, data []byte) error {
	return replace(path, data, func(*os.File) error { return nil })
}

// ReplaceDurably is Replace for data that must survive a power cut.
func ReplaceDurably(path string, data []byte) error {
	if err := replace(path, data, (*os.File).Sync); err != nil {
		return err
	}
	return Sync(filepath.Dir(path))
}

// RemoveDrafts removes from a folder what a crash in mid-Replace has left.
func RemoveDrafts(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), draftPrefix) {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

// Sync makes a file, or the names in a folder, survive a power cut.
func Sync(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

func replace(path string, data []byte, flush func(*os.File) error) error {
	draft, err := os.CreateTemp(filepath.Dir(path), draftPrefix)
	if err != nil {
		return err
	}
	_, err = draft.Write(data)
	if err = errors.Join(err, flush(draft), draft.Close()); err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		_ = os.Remove(draft.Name())
	}
	return err
}

// Lock waits for the lock on path, which it creates if need be. Closing the
// file, or dying, releases it.
func Lock(path string) (*os.File, error) { return lock(path, syscall.LOCK_EX) }

// TryLock is Lock, but fails with ErrLocked where Lock would wait.
func TryLock(path string) (*os.File, error) { return lock(path, syscall.LOCK_EX|syscall.LOCK_NB) }

func lock(path string, how int) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), how); err != nil {
		_ = file.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, ErrLocked
		}
		return nil, &os.PathError{Op: "lock", Path: path, Err: err}
	}
	return file, nil
}

// Explain words the error of a write that was given up whole, if the disk is full.
func Explain(err error) error {
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return errors.New("the disk is full, so nothing was changed; free some space and try again")
	}
	return err
}

// CallersUmask returns the mask that this process was started with. From the
// first call on, the process's own mask leaves the owner every right, as
// Shepherd must be able to use the folders that it makes.
var CallersUmask = sync.OnceValue(func() int {
	mask := syscall.Umask(0o077)
	syscall.Umask(mask &^ 0o700)
	return mask
})
