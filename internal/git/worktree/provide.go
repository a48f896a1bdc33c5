package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"shepherd/internal/sys/disk"
)

// Now gives a time, by the file system's clock, that is after every change made
// to the worktree so far and not after any that is still to come.
func Now(w Worktree) (time.Time, error) {
	// A deletion leaves no time behind, so Provide compares with this list.
	deleted, err := w.Run(context.Background(), Call{}, "ls-files", "-z", "--deleted")
	if err == nil {
		err = disk.Replace(filepath.Join(w.AdminDir(), deletedFile), []byte(deleted))
	}
	if err != nil {
		return time.Time{}, err
	}
	return w.nextTick()
}

// nextTick waits for the file system's clock, which moves in steps of up to two seconds.
func (w Worktree) nextTick() (time.Time, error) {
	link := filepath.Join(w.Path, ".git")
	var first int64
	for start := time.Now(); time.Since(start) < 5*time.Second; time.Sleep(time.Millisecond) {
		var stat unix.Stat_t
		if err := errors.Join(os.Chtimes(link, time.Now(), time.Now()), unix.Stat(link, &stat)); err != nil {
			return time.Time{}, err
		}
		if now := stat.Ctim.Nano(); first == 0 {
			first = now
		} else if now > first {
			return time.Unix(0, now), nil
		}
	}
	return time.Time{}, fmt.Errorf("the file system of %s does not record when files change", w.Path)
}

// Provide records that what has appeared or changed since a time taken from Now
// is not the child's work. With paths, which are relative to the top of the
// worktree, it records only those. It adds to what was recorded.
func Provide(ctx context.Context, w Worktree, since time.Time, paths ...string) error {
	if err := w.withWorktreeLock(ctx, func(string) error { return w.provide(ctx, since, paths) }); err != nil {
		return fmt.Errorf("cannot record what was provided in %s: %w", w.Path, err)
	}
	return nil
}

func (w Worktree) provide(ctx context.Context, since time.Time, paths []string) error {
	until, err := w.nextTick()
	if err != nil {
		return err
	}
	p, err := w.readProvided()
	if err != nil {
		return err
	}
	found, err := w.status(ctx, Call{}, "--untracked-files=normal", "--ignored=matching")
	if err != nil {
		return err
	}
	unchecked, submodules, err := w.filesThatStatusMisses(ctx)
	if err != nil {
		return err
	}
	r := recording{provided: p, span: span{max(since.Unix(), 0)*1e9 + int64(since.Nanosecond()), until.UnixNano()}, paths: paths, listed: map[string]bool{}}
	for _, c := range found.changes {
		r.listed[strings.TrimSuffix(c.name, "/")] = true
	}
	deletedBefore := splitNonEmpty(readLine(filepath.Join(p.admin, deletedFile)), "\x00")
	for _, c := range found.changes {
		switch name := strings.TrimSuffix(c.name, "/"); {
		case name != c.name:
			r.addFolder(ctx, name, c.kind == untracked && missing(p.path(name+"/.git")))
		case c.states == ".D" && r.wants(name) && (len(paths) > 0 || !slices.Contains(deletedBefore, name)), r.isNew(name):
			r.addFile(ctx, name, c.inHead)
		}
	}
	for _, name := range unchecked {
		if r.isNew(name) {
			r.addFile(ctx, name, unknownEntry)
		}
	}
	for _, name := range append(submodules, submoduleHistory) {
		if len(r.newFiles(ctx, name)) > 0 {
			r.Submodules[name] = append(r.Submodules[name], r.span)
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return p.save()
}

// recording is one call of Provide.
type recording struct {
	*provided
	span   span
	paths  []string
	listed map[string]bool // by git, each of which gets a record of its own
}

func (r recording) wants(name string) bool {
	return len(r.paths) == 0 || slices.ContainsFunc(r.paths, func(path string) bool {
		return strings.HasPrefix(name+"/", filepath.Clean(path)+"/")
	})
}

func (r recording) isNew(name string) bool {
	var stat unix.Stat_t
	return r.wants(name) && unix.Lstat(r.path(name), &stat) == nil && stat.Mode&unix.S_IFMT != unix.S_IFDIR && r.span.holds(stat.Ctim.Nano())
}

func (r recording) addFile(ctx context.Context, name, inHead string) {
	if earlier, ok := r.Files[name]; ok && earlier.Replaced == "" {
		inHead = "" // the child has committed it since
	}
	r.Files[name] = providedEntry{fingerprint(ctx, r.path(name)), inHead}
}

func (r recording) newFiles(ctx context.Context, folder string) (names []string) {
	r.walk(ctx, folder, func(name string, entry fs.DirEntry) bool {
		if name != folder && r.listed[name] {
			return false
		}
		if !entry.IsDir() && r.isNew(name) {
			names = append(names, name)
		}
		return true
	})
	return names
}

// addFolder keeps the names in a large folder only if the child's own files there could land.
func (r recording) addFolder(ctx context.Context, name string, canLand bool) {
	names := r.newFiles(ctx, name)
	folder, known := r.Folders[name]
	if len(names) == 0 || !known && len(names) <= manyFiles {
		for _, name := range names {
			r.addFile(ctx, name, "")
		}
		return
	}
	folder.Spans = append(folder.Spans, r.span)
	if canLand {
		for _, name := range names {
			folder.Names = append(folder.Names, nameHash(name))
		}
		slices.Sort(folder.Names)
		folder.Names = slices.Compact(folder.Names)
	}
	r.Folders[name] = folder
}
