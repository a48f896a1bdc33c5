package worktree

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// copier copies from one folder to the same names in another. It replaces
// nothing, and writes through no link.
type copier struct {
	from, to string
	folders  map[string]bool // whether each one in to is a real folder
}

func newCopier(from, to string) copier { return copier{from, to, map[string]bool{"": true}} }

// copyAll copies a file, a link or a folder, and passes over what is gone meanwhile.
func (c copier) copyAll(ctx context.Context, name string) error {
	name = filepath.Clean(name)
	root := filepath.Join(c.from, name)
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil {
			err = c.copyOne(ctx, name+path[len(root):], entry.IsDir())
		}
		if err != nil && !missing(path) {
			return err
		}
		return ctx.Err()
	})
}

func (c copier) copyOne(ctx context.Context, name string, isDir bool) error {
	if isDir {
		_, err := c.makeFolder(name)
		return err
	}
	to := filepath.Join(c.to, name)
	if usable, err := c.makeFolder(parent(name)); err != nil || !usable || !missing(to) {
		return err
	}
	return copyEntry(ctx, filepath.Join(c.from, name), to)
}

// makeFolder reports false if a file or a link is in the way.
func (c copier) makeFolder(name string) (usable bool, err error) {
	if usable, known := c.folders[name]; known {
		return usable, nil
	}
	if usable, err := c.makeFolder(parent(name)); err != nil || !usable {
		return false, err
	}
	to := filepath.Join(c.to, name)
	if missing(to) {
		info, err := os.Stat(filepath.Join(c.from, name))
		if err != nil {
			return false, err
		}
		if err := errors.Join(os.Mkdir(to, 0o700), os.Chmod(to, info.Mode()&(fs.ModePerm|fs.ModeSetgid)|0o700)); err != nil {
			return false, err
		}
	}
	c.folders[name] = isFolder(to)
	return c.folders[name], nil
}
