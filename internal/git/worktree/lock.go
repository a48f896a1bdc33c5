package worktree

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"shepherd/internal/sys/disk"
)

// withWorktreeLock runs one change to this worktree at a time, however long it
// takes. The repository's lock is only ever taken inside it.
func (w *Worktree) withWorktreeLock(ctx context.Context, change func(admin string) error) error {
	path := filepath.Join(w.GitDir, fmt.Sprintf("shepherd-%.8x.lock", sha256.Sum256([]byte(w.Path))))
	return w.withLock(ctx, path, func() error {
		defer os.Remove(path)
		// An older Shepherd's git may still be at work here, under the repository's lock alone.
		var admin string
		if err := w.withRepoLock(ctx, func() error { admin = w.AdminDir(); return nil }); err != nil {
			return err
		}
		return change(admin)
	})
}

// withRepoLock runs one short change to a repository's list of worktrees at a
// time: git fails when it meets an entry that is half made.
func (w *Worktree) withRepoLock(ctx context.Context, change func() error) error {
	return w.withLock(ctx, filepath.Join(w.GitDir, "shepherd.lock"), change)
}

func (w *Worktree) withLock(ctx context.Context, path string, change func() error) error {
	lock, err := awaitLock(ctx, path)
	if err != nil {
		return err
	}
	defer lock.Close()
	outer := w.locks
	w.locks = append(w.locks, lock)
	defer func() { w.locks = outer }()
	// Closing is not enough if git has left a helper running.
	return errors.Join(change(), syscall.Flock(int(lock.Fd()), syscall.LOCK_UN))
}

// awaitLock polls, as a blocking flock cannot be cancelled.
func awaitLock(ctx context.Context, path string) (*os.File, error) {
	ctx, cancel := context.WithTimeout(ctx, gitLimit)
	defer cancel()
	for pause := time.Millisecond; ctx.Err() == nil; pause = min(2*pause, 25*time.Millisecond) {
		lock, err := disk.TryLock(path)
		if err == nil {
			// Its last holder may have deleted the file just after we opened it.
			if held, err := lock.Stat(); err == nil && isAt(path, held) {
				return lock, nil
			}
			_ = lock.Close()
		} else if !errors.Is(err, disk.ErrLocked) {
			return nil, err
		}
		time.Sleep(pause)
	}
	return nil, fmt.Errorf("waiting for %s: %w", path, ctx.Err())
}

func isAt(path string, file os.FileInfo) bool {
	found, err := os.Stat(path)
	return err == nil && os.SameFile(found, file)
}
