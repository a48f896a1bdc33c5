package worktree

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// ErrHoldsWork means that a worktree was kept because work might be lost.
var ErrHoldsWork = errors.New("holds work")

// Remove deletes a worktree that holds no work, and its unused branch. With
// force the worktree goes whatever it holds, but a branch with commits stays.
// It touches no checkout that Create did not make, and can be repeated.
func Remove(w Worktree, force bool) error {
	if w.Path == "" {
		return nil
	}
	if missing(w.GitDir) {
		return w.removeFolder(nil, force)
	}
	return w.locked(func(lock *os.File) error {
		if err := w.removeFolder(lock, force); err != nil {
			return err
		}
		return w.dropUnusedBranch(lock)
	})
}

func (w Worktree) removeFolder(lock *os.File, force bool) error {
	admin := w.adminDir()
	if admin == "" && missing(w.Path) {
		return nil
	}
	if !w.isOurs(admin) {
		return fmt.Errorf("%s is not a worktree that Shepherd made, so it stays; move it away or delete it yourself", w.Path)
	}
	if force {
		return w.erase(admin)
	}
	if changes := Inspect(w); changes.HoldsWork {
		return fmt.Errorf("the worktree %s %w (%s); `shepherd clear --force` removes it", w.Path, ErrHoldsWork, changes.Summary)
	}
	// Unforced, git looks once more before it deletes.
	if _, err := w.change(lock, "worktree", "remove", w.Path); err != nil {
		return fmt.Errorf("cannot remove the worktree %s: %w", w.Path, err)
	}
	return nil
}

func (w Worktree) isOurs(admin string) bool {
	if admin != "" {
		return isUnfinished(admin) || readLine(filepath.Join(admin, ownerFile)) != ""
	}
	// The repository has forgotten it, or is gone itself.
	former := pointsTo(filepath.Join(w.Path, ".git"))
	return filepath.Dir(former) == filepath.Join(w.GitDir, "worktrees") && missing(former)
}

// erase does without git, which refuses a worktree that is damaged or half made.
func (w Worktree) erase(admin string) error {
	if os.RemoveAll(w.Path) != nil {
		// Some tools, Go among them, leave folders that cannot be written.
		_ = filepath.WalkDir(w.Path, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				_ = os.Chmod(path, 0o700)
			}
			return nil
		})
		if err := os.RemoveAll(w.Path); err != nil {
			return fmt.Errorf("cannot remove the worktree %s: %w", w.Path, err)
		}
	}
	return os.RemoveAll(admin)
}

func (w Worktree) dropUnusedBranch(lock *os.File) error {
	// %(worktreepath) is empty unless someone has the branch checked out.
	state, err := w.inRepo("for-each-ref", "--format=%(objectname)%(worktreepath)", heads+w.Branch)
	if err == nil && strings.TrimSpace(state) == w.Base && w.made(w.Branch) {
		_, err = w.change(lock, "update-ref", "-d", heads+w.Branch, w.Base)
	}
	if err != nil {
		return fmt.Errorf("cannot remove the unused branch %s: %w", w.Branch, err)
	}
	return nil
}
