package worktree

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"shepherd/internal/sys/disk"
)

const (
	// manyFiles is the most files in one folder that are recorded by content.
	manyFiles = 100
	// submoduleHistory stands for the admin folder's "modules".
	submoduleHistory = ".git/modules"
	// unknownEntry is what a file replaced if git does not check it.
	unknownEntry = "?"
)

// provided is the record of what in a worktree is not the child's work. It is
// stored with gob, as names need not be UTF-8.
type provided struct {
	Files      map[string]providedEntry
	Folders    map[string]providedFolder
	Submodules map[string][]span

	top, admin string
	caches     map[string]bool
}

type providedEntry struct {
	Fingerprint string
	Replaced    string // its mode and object in HEAD at the time, if it was tracked
}

// providedFolder is a large folder, whose files are known by when they last changed.
type providedFolder struct {
	Spans []span
	Names []uint64 // sorted hashes; none stands for every name
}

// span is a stretch of the file system's time, in nanoseconds.
type span struct{ From, Until int64 }

func (s span) holds(t int64) bool { return s.From <= t && t < s.Until }

func nameHash(name string) uint64 {
	sum := fnv.New64a()
	_, _ = sum.Write([]byte(name))
	return sum.Sum64()
}

func (w Worktree) readProvided() (*provided, error) {
	admin, err := w.requireAdmin()
	if err != nil {
		return nil, err
	}
	p := &provided{map[string]providedEntry{}, map[string]providedFolder{}, map[string][]span{}, w.Path, admin, map[string]bool{}}
	data, err := os.ReadFile(filepath.Join(admin, providedFile))
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(data)).Decode(p)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot read %s: %w", filepath.Join(admin, providedFile), err)
	}
	return p, nil
}

func (p *provided) save() error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(p); err != nil {
		return err
	}
	return disk.ReplaceDurably(filepath.Join(p.admin, providedFile), data.Bytes())
}

func (p *provided) path(name string) string {
	if rest, ok := strings.CutPrefix(name, ".git/"); ok {
		return p.admin + "/" + rest
	}
	return p.top + "/" + name
}

// walk visits name and all below it, except in folders for which visit returns false.
func (p *provided) walk(ctx context.Context, name string, visit func(name string, entry fs.DirEntry) bool) {
	root := p.path(name)
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !visit(name+path[len(root):], entry) && entry.IsDir() {
			return fs.SkipDir
		}
		return ctx.Err()
	})
}

func parent(name string) string { return name[:max(strings.LastIndexByte(name, '/'), 0)] }

// made reports whether a path that git did not track was provided, whatever has become of it since.
func (p *provided) made(name string) bool {
	if file, ok := p.Files[name]; ok {
		return file.Replaced == ""
	}
	for dir := name; dir != ""; dir = parent(dir) {
		if folder, ok := p.Folders[dir]; ok {
			if _, named := slices.BinarySearch(folder.Names, nameHash(name)); named || len(folder.Names) == 0 {
				return true
			}
		}
	}
	return false
}

// unchanged reports whether a file is just as it was provided.
func (p *provided) unchanged(ctx context.Context, name string) bool {
	for dir := parent(name); dir != ""; dir = parent(dir) {
		if p.changedWithin(name, p.Folders[dir].Spans) || p.changedWithin(name, p.Submodules[dir]) {
			return true
		}
	}
	file, ok := p.Files[name]
	return ok && file.Fingerprint == fingerprint(ctx, p.path(name))
}

func (p *provided) changedWithin(name string, spans []span) bool {
	within := func(stat *unix.Stat_t) bool {
		return slices.ContainsFunc(spans, func(s span) bool { return s.holds(stat.Ctim.Nano()) })
	}
	var file, dir unix.Stat_t
	if len(spans) == 0 || unix.Lstat(p.path(name), &file) != nil {
		return false
	}
	// Package managers link files from a store, and each link that comes or goes moves the ctime.
	return within(&file) || file.Mtim.Nano() < spans[0].Until && (file.Nlink > 1 || unix.Lstat(p.path(parent(name)), &dir) == nil && within(&dir))
}

// inCache reports whether a folder, or one above it, is tagged as a cache.
func (p *provided) inCache(dir string) bool {
	tagged, known := p.caches[dir]
	if !known && dir != "" {
		tagged = p.inCache(parent(dir)) || !missing(p.path(dir+"/CACHEDIR.TAG"))
		p.caches[dir] = tagged
	}
	return tagged
}
