package worktree

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// writeFiles fills a new worktree, on every core unless the person's git says how many.
// That would write filtered files first, and a filter may need the others.
func (w Worktree) writeFiles(ctx context.Context, admin string) error {
	args := []string{"reset", "--hard", "--no-recurse-submodules", "--quiet"}
	if _, unset := w.Run(ctx, Call{}, "config", "--get-regexp", `^(checkout\.workers$|filter\.)`); unset != nil {
		args = append([]string{"-c", "checkout.workers=0"}, args...)
	}
	if _, err := w.Run(ctx, Call{}, args...); err != nil {
		return err
	}
	return w.ageFiles(ctx, admin)
}

// ageFiles dates the files that were written in the same second as the index to just before that second.
// git cannot trust the times of such files, so every look would read them all again, as a look leaves the index alone.
func (w Worktree) ageFiles(ctx context.Context, admin string) error {
	index, err := os.Stat(filepath.Join(admin, "index"))
	if err != nil {
		return err
	}
	second := index.ModTime().Truncate(time.Second)
	earlier := unix.NsecToTimespec(second.UnixNano() - 1)
	paths := make(chan string, 1024)
	var workers sync.WaitGroup
	for range runtime.NumCPU() {
		workers.Go(func() {
			for path := range paths {
				if info, err := os.Lstat(path); err == nil && !info.ModTime().Before(second) {
					_ = unix.UtimesNano(path, []unix.Timespec{earlier, earlier})
				}
			}
		})
	}
	_ = filepath.WalkDir(w.Path, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			paths <- path
		}
		return ctx.Err()
	})
	close(paths)
	workers.Wait()
	// If this fails, as with a broken filter, looks are only slower.
	_, _ = w.Run(ctx, Call{}, "update-index", "-q", "--refresh")
	return ctx.Err()
}
