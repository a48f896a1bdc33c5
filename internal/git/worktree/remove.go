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
	"sync"
	"syscall"

	"shepherd/internal/sys/disk"
)

// ErrHoldsWork means that a worktree was kept because work might be lost.
var ErrHoldsWork = errors.New("holds work")

// Remove deletes a worktree that holds no work, and its unused branch. With force
// the worktree goes whatever it holds. A branch with commits stays, merged or not.
// It touches no checkout that Create did not make, and can be repeated, which
// finishes a removal that was cut short.
func Remove(ctx context.Context, w Worktree, force bool) error {
	if w.Path == "" {
		return nil
	}
	if missing(w.GitDir) {
		return w.removeFolder(ctx, "", force)
	}
	return w.withWorktreeLock(ctx, func(admin string) error {
		if err := w.removeFolder(ctx, admin, force); err != nil {
			return err
		}
		return w.withRepoLock(ctx, func() error { return w.dropOwnBranch(ctx, w.Base) })
	})
}

// Discard removes whatever a Create at path, cut short by a crash, has left. Nothing may have run there.
func Discard(ctx context.Context, w Worktree, path string) error {
	if err := w.setPath(path); err != nil || w.AdminDir() == "" {
		return err
	}
	return Remove(ctx, w, true)
}

func (w Worktree) removeFolder(ctx context.Context, admin string, force bool) error {
	if admin == "" && missing(w.Path) {
		return nil
	}
	if !w.isOurs(admin) {
		return fmt.Errorf("%s is not a worktree that Shepherd made, so it stays; move it away or delete it yourself", w.Path)
	}
	if !force {
		if changes := Inspect(ctx, w); changes.HoldsWork && ctx.Err() == nil {
			return fmt.Errorf("the worktree %s %w (%s); `shepherd clear --force` removes it", w.Path, ErrHoldsWork, changes.Summary)
		}
	}
	if err := w.erase(ctx, admin); err != nil {
		return fmt.Errorf("cannot remove the worktree %s: %w", w.Path, err)
	}
	return nil
}

func (w Worktree) isOurs(admin string) bool {
	if admin != "" {
		return isPartial(admin) || readLine(filepath.Join(admin, ownerFile)) != ""
	}
	// The repository has forgotten it, or is gone itself.
	former := pointsTo(filepath.Join(w.Path, ".git"))
	return filepath.Dir(former) == filepath.Join(w.GitDir, "worktrees") && missing(former)
}

// erase does without git, which refuses a worktree that is damaged or half made,
// and would need the repository's lock for as long as it deletes.
func (w Worktree) erase(ctx context.Context, admin string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if admin == "" {
		return w.deleteFiles(ctx)
	}
	// If this fails, as on a full disk, deleting is still the thing to do.
	_ = disk.Replace(filepath.Join(admin, "locked"), []byte(removing))
	if err := w.deleteFiles(ctx); err != nil {
		return err
	}
	return w.withRepoLock(ctx, func() error { return deleteAdmin(admin) })
}

// deleteFiles is an os.RemoveAll that can be cancelled.
func (w Worktree) deleteFiles(ctx context.Context) error {
	if isFolder(w.Path) {
		_ = os.Chmod(w.Path, 0o700)
		root, err := os.OpenRoot(w.Path)
		if err != nil {
			return err
		}
		defer root.Close()
		if deleteContents(ctx, root, make(chan struct{}, maxDeleters)); ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return os.RemoveAll(w.Path)
}

// maxDeleters is how many folders are emptied beside the first.
const maxDeleters = 3

// deleteContents leaves what it cannot delete for os.RemoveAll to report. Each goroutine that it starts takes a place in busy.
func deleteContents(ctx context.Context, dir *os.Root, busy chan struct{}) {
	var others sync.WaitGroup
	defer others.Wait()
	entries, _ := fs.ReadDir(dir.FS(), ".")
	for _, entry := range entries {
		if ctx.Err() != nil {
			break
		}
		if dir.Remove(entry.Name()) == nil || !entry.IsDir() {
			continue
		}
		select {
		case busy <- struct{}{}:
			others.Go(func() {
				deleteFolder(ctx, dir, entry.Name(), busy)
				<-busy
			})
		default:
			deleteFolder(ctx, dir, entry.Name(), busy)
		}
	}
}

func deleteFolder(ctx context.Context, parent *os.Root, name string, busy chan struct{}) {
	// Some tools, Go among them, leave folders that cannot be written.
	_ = parent.Chmod(name, 0o700)
	if dir, err := parent.OpenRoot(name); err == nil {
		deleteContents(ctx, dir, busy)
		_ = dir.Close()
		_ = parent.Remove(name)
	}
}

func deleteAdmin(admin string) error {
	if admin == "" {
		return nil
	}
	// Without this file, git passes over the rest.
	_ = os.Remove(filepath.Join(admin, "gitdir"))
	err := os.RemoveAll(admin)
	_ = syscall.Rmdir(filepath.Dir(admin)) // as git does after the last one
	return err
}

// dropOwnBranch deletes the branch that was made for this path if it is at one
// of these commits, and nobody has it checked out.
func (w Worktree) dropOwnBranch(ctx context.Context, commits ...string) error {
	branch := w.findOwnBranch(ctx)
	if branch == "" {
		return ctx.Err()
	}
	state, err := w.inRepo(ctx, "for-each-ref", "--format=%(objectname)%(worktreepath)", heads+branch)
	if tip := strings.TrimSpace(state); err == nil && tip != "" && slices.Contains(commits, tip) {
		err = w.changeRepo(ctx, w.GitDir, "update-ref", "-d", heads+branch, tip)
	}
	if err != nil {
		return fmt.Errorf("cannot remove the branch %s: %w", branch, err)
	}
	return nil
}
