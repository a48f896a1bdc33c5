package worktree

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// ownFiles sorts out which of a worktree's uncommitted paths are the child's own.
type ownFiles struct {
	edited, untracked, ignored, unchecked, submodules []string
	// stagedOnly is the edited files whose staged version is neither committed nor in the folder.
	stagedOnly []string
	listed     []string // all that git listed, whoever made it

	provided *provided
	checkout string
	err      error
}

func (w Worktree) findOwnFiles(ctx context.Context) (*ownFiles, error) {
	p, err := w.readProvided()
	if err != nil {
		return nil, err
	}
	unchecked, submodules, err := w.filesThatStatusMisses(ctx)
	if err != nil {
		return nil, err
	}
	// Status comes last, so that Remove deletes soon after it.
	found, err := w.status(ctx, Call{}, "--untracked-files=all", "--ignored=matching")
	if err != nil {
		return nil, err
	}
	o := &ownFiles{provided: p, checkout: w.Checkout(), listed: slices.Concat(unchecked, submodules)}
	o.unchecked = slices.DeleteFunc(unchecked, func(name string) bool { return p.unchanged(ctx, name) })
	o.submodules = slices.DeleteFunc(submodules, func(name string) bool { return !o.anyIn(ctx, name, false) })
	for _, c := range found.changes {
		o.listed = append(o.listed, c.name)
		switch {
		case c.kind == untracked:
			if o.anyIn(ctx, c.name, false) {
				o.untracked = append(o.untracked, c.name)
			}
		case c.kind == ignored:
			if o.anyIn(ctx, c.name, true) {
				o.ignored = append(o.ignored, c.name)
			}
		case !strings.Contains(c.states, "."):
			o.edited, o.stagedOnly = append(o.edited, c.name), append(o.stagedOnly, c.name)
		case !p.unchanged(ctx, c.name):
			o.edited = append(o.edited, c.name)
		}
	}
	return o, cmp.Or(ctx.Err(), o.err)
}

func (o *ownFiles) anyIn(ctx context.Context, name string, isIgnored bool) (found bool) {
	o.each(ctx, name, isIgnored, func(string, fs.FileInfo) bool { found = true; return false })
	return found
}

// each visits the child's own files and links at or below name, until visit returns false.
func (o *ownFiles) each(ctx context.Context, name string, isIgnored bool, visit func(name string, info fs.FileInfo) bool) {
	p, top := o.provided, strings.TrimSuffix(name, "/")
	root := p.path(top)
	o.err = cmp.Or(o.err, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil {
			info, err = entry.Info()
		}
		switch name := top + path[len(root):]; {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return err
		case info.IsDir() && p.inCache(name):
			return fs.SkipDir
		case info.Mode().Type()&^fs.ModeSymlink != 0, p.inCache(parent(name)), p.unchanged(ctx, name), isGitIndex(path):
		case isIgnored && sameFile(ctx, path, info, filepath.Join(o.checkout, name)):
		case !visit(name, info):
			return fs.SkipAll
		}
		return ctx.Err()
	}))
}

// isGitIndex finds a nested repository's index, which a mere `git status` rewrites.
func isGitIndex(path string) bool {
	dir, file := filepath.Split(path)
	return file == "index" && !missing(dir+"HEAD") && !missing(dir+"objects")
}

// sameFile reports whether other is a copy of the file or link at path.
func sameFile(ctx context.Context, path string, info fs.FileInfo, other string) bool {
	const kind = fs.ModeType | 0o100
	theirs, err := os.Lstat(other)
	switch {
	case err != nil || theirs.Mode()&kind != info.Mode()&kind || theirs.Size() != info.Size():
		return false
	case os.SameFile(info, theirs): // with one name only, a link in the checkout leads here
		return info.Sys().(*syscall.Stat_t).Nlink > 1
	case info.Mode().IsRegular():
		return sameContent(ctx, path, other, info.Size())
	default:
		return fingerprint(ctx, path) == fingerprint(ctx, other)
	}
}

func sameContent(ctx context.Context, path, other string, size int64) bool {
	a, errA := openRegular(path)
	b, errB := openRegular(other)
	defer a.Close()
	defer b.Close()
	partA, partB := make([]byte, min(size, 64<<10)), make([]byte, min(size, 64<<10))
	for size > 0 && cmp.Or(errA, errB, ctx.Err()) == nil && bytes.Equal(partA, partB) {
		n := min(size, int64(len(partA)))
		_, errA = io.ReadFull(a, partA[:n])
		_, errB = io.ReadFull(b, partB[:n])
		size -= n
	}
	return size == 0 && errA == nil && errB == nil && bytes.Equal(partA, partB)
}
