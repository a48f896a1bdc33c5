package worktree

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"
	"time"
)

// copyEntry copies a file or a link to a name that is free, and passes over other kinds.
// A file keeps its mode, and its time, by which build tools judge it.
func copyEntry(ctx context.Context, from, to string) error {
	info, err := os.Lstat(from)
	switch {
	case err != nil:
		return err
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		return os.Symlink(target, to)
	case !info.Mode().IsRegular():
		return nil
	}
	if err := cloneOrCopy(ctx, from, to); err != nil {
		return err
	}
	return errors.Join(os.Chmod(to, info.Mode().Perm()), os.Chtimes(to, time.Time{}, info.ModTime()))
}

func linkOrCopy(ctx context.Context, from, to string) error {
	// On macOS, a hard link to a symbolic link is one to its target.
	if info, err := os.Lstat(from); err == nil && info.Mode().IsRegular() && os.Link(from, to) == nil {
		return nil
	}
	return copyEntry(ctx, from, to)
}

// copyContent makes the file to, and fills it by clone or else piece by piece.
func copyContent(ctx context.Context, from, to string, clone func(target, source int) error) (err error) {
	source, err := openRegular(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, target.Close()) }()
	if clone != nil && clone(int(target.Fd()), int(source.Fd())) == nil {
		return nil
	}
	for ctx.Err() == nil {
		if _, err := io.CopyN(target, source, 16<<20); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return ctx.Err()
}

func openRegular(path string) (*os.File, error) {
	// A child that still runs may have just put a pipe or a link there.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		_ = file.Close()
		return nil, &fs.PathError{Op: "open", Path: path, Err: fs.ErrInvalid}
	}
	return file, nil
}
