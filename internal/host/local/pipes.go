package local

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"shepherd/internal/launch"
	"shepherd/internal/sys/disk"
	"shepherd/pane"
)

// inputFolder, in a child's folder, has a hard link to its input. So the file system counts the children that need one.
const inputFolder = "input"

func (m *machine) pipePath(key string) string { return filepath.Join(m.home.Pipes(), key) }

// newPipeFile makes a file that is locked for as long as it is open.
func (m *machine) newPipeFile() (key string, file *os.File, err error) {
	if err := m.home.Claim(); err != nil {
		return "", nil, err
	}
	if err := os.MkdirAll(m.home.Pipes(), 0o700); err != nil {
		return "", nil, err
	}
	key = rand.Text()
	file, err = disk.Lock(m.pipePath(key))
	return key, file, err
}

func (m *machine) AddWaiter() (key string, leave func(), err error) {
	key, file, err := m.newPipeFile()
	if err != nil {
		return "", nil, disk.Explain(err)
	}
	return key, func() {
		_ = os.Remove(file.Name())
		_ = file.Close()
	}, nil
}

func (m *machine) KeepInput(ctx context.Context, from io.Reader) (key string, done func(launched bool), err error) {
	key, file, err := m.newPipeFile()
	if err != nil {
		return "", nil, disk.Explain(err)
	}
	done = func(launched bool) {
		if _ = file.Close(); !launched {
			m.dropUnheldInput(key)
		}
	}
	// Nothing interrupts a read of a terminal or a pipe, so it may have to be left behind.
	copied := make(chan error, 1)
	go func() { copied <- copyInput(file, from) }()
	select {
	case err = <-copied:
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	if err != nil {
		done(false)
		return "", nil, disk.Explain(err)
	}
	return key, done, nil
}

// copyInput stops at half of the free space, so that an endless input cannot fill the disk.
func copyInput(to *os.File, from io.Reader) error {
	var volume syscall.Statfs_t
	if err := syscall.Statfs(to.Name(), &volume); err != nil {
		return err
	}
	room := int64(volume.Bavail) * int64(volume.Bsize) / 2 //nolint:unconvert // the type differs on macOS
	tooLarge := fmt.Errorf("it is over half of the disk's free space (%d MiB); with --wait and no --retries it is not stored", room>>20)
	if file, ok := from.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Size() > room {
			return tooLarge
		}
	}
	if _, err := io.CopyN(to, from, room+1); err == nil {
		return tooLarge
	} else if !errors.Is(err, io.EOF) {
		return err
	}
	return errors.Join(to.Chmod(0o400), to.Sync(), disk.Sync(filepath.Dir(to.Name())))
}

func (c child) HoldInput(key string) error {
	if _, err := os.Stat(c.pipePath(key)); err != nil {
		return fmt.Errorf("its input is no longer kept: %w", err)
	}
	if err := os.MkdirAll(filepath.Join(c.dir, inputFolder), 0o700); err != nil {
		return err
	}
	if err := os.Link(c.pipePath(key), filepath.Join(c.dir, inputFolder, key)); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func (m *machine) dropUnheldInput(key string) {
	if info, err := os.Stat(m.pipePath(key)); err == nil && info.Sys().(*syscall.Stat_t).Nlink == 1 {
		_ = os.Remove(m.pipePath(key))
	}
}

// inUse reports whether the caller that made a file still has it.
func (m *machine) inUse(key string) bool {
	file, err := os.Open(m.pipePath(key))
	if err != nil {
		return false
	}
	defer file.Close()
	return errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}

// dropDeadPipeFiles removes what killed callers have left. A new file may not have its lock yet.
func (m *machine) dropDeadPipeFiles(needed func(key string) bool) {
	for _, key := range namesIn(m.home.Pipes()) {
		if info, err := os.Stat(m.pipePath(key)); err == nil && time.Since(info.ModTime()) > time.Minute && !needed(key) && !m.inUse(key) {
			m.dropUnheldInput(key)
		}
	}
}

// connectPipes tells the holder of a plan's input and its waiter.
func (c child) connectPipes(plan launch.Plan) (pane.Spec, error) {
	spec := plan.Process
	if spec.NoTTY, spec.Fed = plan.NoTTY, plan.Fed(); plan.Waiter != "" && c.inUse(plan.Waiter) {
		spec.Waiter = c.pipePath(plan.Waiter)
	} else if spec.Fed {
		return spec, errors.New("its input was to come from a run --wait, and that has gone")
	}
	if plan.Input == "" {
		return spec, nil
	}
	spec.Stdin = c.pipePath(plan.Input)
	return spec, c.HoldInput(plan.Input)
}

func (c child) Output(ctx context.Context, stdout, stderr io.Writer) error {
	defer c.keep()()
	return pane.Output(ctx, c.dir, stdout, stderr)
}

func (c child) Feed(ctx context.Context, input io.Reader) error { return pane.Feed(ctx, c.dir, input) }
