package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// CanRetire gives the error with which Retire would refuse, and changes nothing.
func CanRetire(ctx context.Context, w Worktree, landed State, limit int64) error {
	_, err := w.filesToKeep(ctx, landed, limit)
	return err
}

// Retire removes a worktree whose work has landed, and the branch that was made
// for it if that is still at landed.Head. Work done since gives ErrHoldsWork.
// The child's own files that cannot land are copied to keepDir and named; if they
// take more than limit bytes, the worktree stays. A repeat finishes what was cut short.
func Retire(ctx context.Context, w Worktree, landed State, keepDir string, limit int64) (kept []string, err error) {
	if w.Path == "" {
		return nil, nil
	}
	err = w.withWorktreeLock(ctx, func(admin string) error {
		names, err := w.filesToKeep(ctx, landed, limit)
		if err != nil {
			return err
		}
		if err := w.keep(ctx, names, keepDir); err != nil {
			return fmt.Errorf("cannot keep the ignored files of %s: %w", w.Path, err)
		}
		if err := w.removeFolder(ctx, admin, true); err != nil {
			return err
		}
		return w.withRepoLock(ctx, func() error { return w.dropOwnBranch(ctx, landed.Head, w.Base) })
	})
	if err != nil {
		return nil, err
	}
	// An earlier call may have done the copying.
	_ = filepath.WalkDir(keepDir, func(path string, entry fs.DirEntry, err error) error {
		if name, _ := filepath.Rel(keepDir, path); err == nil && !entry.IsDir() {
			kept = append(kept, name)
		}
		return nil
	})
	return kept, nil
}

// filesToKeep fails if the worktree has to stay.
func (w Worktree) filesToKeep(ctx context.Context, landed State, limit int64) (names []string, err error) {
	admin := w.AdminDir()
	if admin == "" && missing(w.Path) || admin != "" && lockReason(admin) == removing {
		return nil, nil
	}
	in := inspection{Worktree: w, ctx: ctx, admin: admin, now: Mark{Seen: map[string]bool{}}}
	sizes := in.sinceLanding(landed)
	if changes := in.result(); changes.HoldsWork {
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("the worktree %s %w that has not landed (%s)", w.Path, ErrHoldsWork, changes.Summary))
	}
	var total int64
	var largest string
	for name, size := range sizes {
		names, total = append(names, name), total+size
		if largest == "" || size > sizes[largest] {
			largest = name
		}
	}
	if total > limit {
		return nil, fmt.Errorf("its ignored files take %s, and only %s can be kept (the largest is %q, %s); move away what you need, and `shepherd clear --force` removes the rest",
			formatSize(total), formatSize(limit), largest, formatSize(sizes[largest]))
	}
	return names, nil
}

// sinceLanding finds the work that landed lacks, and gives the size of each file that could never land.
func (in *inspection) sinceLanding(landed State) map[string]int64 {
	var now State
	switch now, in.err = in.snapshot(in.ctx); {
	case in.err != nil:
		return nil
	case now.Head != landed.Head:
		in.found = append(in.found, "other commits")
	case now.Tree != landed.Tree && !missing(in.Path):
		in.found = append(in.found, "edits")
	}
	in.firstBranch, in.Branch = in.Branch, now.Branch
	in.abandonedCommits(now.Head)
	in.gitState()
	own := in.ownFiles()
	in.add(len(own.stagedOnly), "staged file")
	in.add(len(own.unchecked), "unchecked file")
	in.add(len(own.submodules), "used submodule")
	sizes, repositories := map[string]int64{}, map[string]bool{}
	note := func(name string, info fs.FileInfo) bool {
		if top, _, found := strings.Cut(name+"/", "/.git/"); found {
			repositories[top] = true
		}
		sizes[name] = info.Size()
		return true
	}
	for _, name := range own.ignored {
		own.each(in.ctx, name, true, note)
	}
	for _, name := range slices.Concat(own.untracked, own.edited) {
		if _, err := os.Lstat(filepath.Join(in.Path, name, ".git")); err == nil && isFolder(filepath.Join(in.Path, name)) {
			repositories[strings.TrimSuffix(name, "/")] = true
		} else if own.provided.made(name) { // the child changed it, but a snapshot leaves it out
			own.each(in.ctx, name, false, note)
		}
	}
	in.add(len(repositories), "nested checkout")
	in.err = cmp.Or(in.err, own.err)
	return sizes
}

func (w Worktree) keep(ctx context.Context, names []string, keepDir string) error {
	for _, name := range names {
		to := filepath.Join(keepDir, name)
		// A copy that is there already may have been cut short.
		if err := errors.Join(ctx.Err(), os.MkdirAll(filepath.Dir(to), 0o700), os.RemoveAll(to)); err != nil {
			return err
		}
		if err := copyEntry(ctx, filepath.Join(w.Path, name), to); err != nil {
			return err
		}
	}
	return nil
}

func formatSize(n int64) string {
	switch {
	case n >= 1<<20:
		return fmt.Sprintf("%.1f MiB", float64(n)/(1<<20))
	case n >= 1<<10:
		return fmt.Sprintf("%.1f KiB", float64(n)/(1<<10))
	default:
		return plural(int(n), "byte")
	}
}
