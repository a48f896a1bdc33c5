package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"shepherd/internal/sys/disk"
)

const (
	// unfinished is the reason on git's lock until the checkout is whole.
	unfinished = "shepherd is making this worktree"
	// removing is the reason on it from when the first file may be deleted.
	removing = "shepherd is removing this worktree"
	// undoLimit is for the git calls that clean up, which nothing can cancel.
	undoLimit = 10 * time.Second
)

// Create makes the worktree at path and returns it with its final branch. It
// can be repeated with the same path: it finishes after a crash, leaves a whole
// worktree as it is, and brings back one that was removed. If it fails or is
// cancelled, it takes away what it made.
func Create(ctx context.Context, w Worktree, path string) (Worktree, error) {
	err := w.setPath(path)
	if err == nil {
		err = w.withWorktreeLock(ctx, func(admin string) error { return w.create(ctx, admin) })
	}
	if err != nil {
		return Worktree{}, fmt.Errorf("cannot make a worktree of %s: %w", w.Repo, err)
	}
	return w, nil
}

// setPath spells the path as git will record it.
func (w *Worktree) setPath(path string) error {
	if !filepath.IsAbs(path) {
		return fmt.Errorf("%q is not an absolute path", path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	parent, err := filepath.EvalSymlinks(filepath.Dir(path))
	w.Path = filepath.Join(parent, filepath.Base(path))
	return err
}

func (w *Worktree) create(ctx context.Context, admin string) error {
	if admin != "" {
		branch := readLine(filepath.Join(admin, ownerFile))
		switch {
		case isPartial(admin) || branch != "" && missing(w.Path):
			if err := w.erase(ctx, admin); err != nil {
				return err
			}
		case branch != "":
			w.Branch = cmp.Or(w.findOwnBranch(ctx), branch)
			return w.makeDir(w.Dir())
		}
	}
	if entries, _ := os.ReadDir(w.Path); len(entries) > 0 {
		return fmt.Errorf("%s holds other files; move them away", w.Path)
	}
	var newBranch bool
	err := w.withRepoLock(ctx, func() (err error) {
		if newBranch, err = w.claimBranch(ctx); err != nil {
			return err
		}
		// git copies the sparse patterns and settings of the checkout that it is called for.
		return w.changeRepo(ctx, w.gitDirOf(w.Repo), "worktree", "add", "--quiet", "--no-checkout", "--lock", "--reason", unfinished, w.Path, w.Branch)
	})
	if err == nil {
		err = w.checkOut(ctx)
	}
	if err != nil {
		return errors.Join(err, w.undoCreate(context.WithoutCancel(ctx), newBranch || ctx.Err() == nil))
	}
	return nil
}

// checkOut is the slow part of `git worktree add`, by the command that it uses.
func (w Worktree) checkOut(ctx context.Context) error {
	admin := w.AdminDir()
	if admin == "" {
		return fmt.Errorf("git kept no record of %s", w.Path)
	}
	if err := w.copyGitCryptKeys(ctx, admin); err != nil {
		return err
	}
	if err := w.writeFiles(ctx, admin); err != nil {
		if ctx.Err() != nil {
			// git's last step locks the branch, which nobody else uses yet.
			_ = os.Remove(filepath.Join(w.GitDir, heads+w.Branch+".lock"))
		}
		return err
	}
	if err := w.addUntrackedFiles(ctx, admin); err != nil {
		return err
	}
	// The caller's folder may hold nothing that is committed.
	if err := w.makeDir(w.Dir()); err != nil {
		return err
	}
	if err := disk.ReplaceDurably(filepath.Join(admin, projectFile), []byte(w.Checkout())); err != nil {
		return err
	}
	if err := errors.Join(disk.ReplaceDurably(filepath.Join(admin, ownerFile), []byte(w.Branch)), ctx.Err()); err != nil {
		return err
	}
	return os.Remove(filepath.Join(admin, "locked"))
}

// copyGitCryptKeys lets git-crypt's filter work, as it looks in each worktree's own
// git folder. Through a link, `git-crypt lock` there would delete the person's keys.
func (w Worktree) copyGitCryptKeys(ctx context.Context, admin string) error {
	const keys = "git-crypt/keys"
	for _, from := range []string{w.gitDirOf(w.Repo), w.gitDirOf(w.Checkout()), w.GitDir} {
		if isFolder(filepath.Join(from, keys)) {
			return newCopier(from, admin).copyAll(ctx, keys)
		}
	}
	return nil
}

// addUntrackedFiles runs the hook first, so that it finds what it would under `git worktree add`.
func (w Worktree) addUntrackedFiles(ctx context.Context, admin string) error {
	ran, err := w.runPostCheckout(ctx, admin)
	if err != nil {
		return err
	}
	if copied, err := w.copyIncluded(ctx); err != nil || !ran && !copied {
		return err
	}
	return w.provide(ctx, time.Time{}, nil)
}

// makeDir is os.MkdirAll under the caller's mask.
func (w Worktree) makeDir(dir string) error {
	if w.Umask == nil || !missing(dir) {
		return os.MkdirAll(dir, 0o777)
	}
	if err := w.makeDir(filepath.Dir(dir)); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	info, err := os.Stat(dir)
	if err != nil {
		return err
	}
	return os.Chmod(dir, info.Mode()&os.ModeSetgid|0o777&^w.mask())
}

func (w *Worktree) undoCreate(ctx context.Context, dropBranch bool) error {
	admin := w.AdminDir()
	if admin == "" || !isPartial(admin) {
		admin = ""
	} else if err := w.deleteFiles(ctx); err != nil {
		return err
	}
	if admin == "" && !dropBranch {
		return nil
	}
	undo := sync.OnceValue(func() error {
		ctx, cancel := context.WithTimeout(ctx, undoLimit)
		defer cancel()
		if err := deleteAdmin(admin); err != nil || !dropBranch {
			return err
		}
		return w.dropOwnBranch(ctx, w.Base)
	})
	// Going ahead without the lock is better than leaving litter, or waiting on a git that is stuck.
	wait, cancel := context.WithTimeout(ctx, 3*grace)
	defer cancel()
	_ = w.withRepoLock(wait, undo)
	return undo()
}

func lockReason(admin string) string { return readLine(filepath.Join(admin, "locked")) }

// isPartial reports whether we began to make or remove a worktree, and did not finish.
func isPartial(admin string) bool {
	reason := lockReason(admin)
	return reason == unfinished || reason == removing
}

// claimBranch finds the branch that an earlier call made for this path, or makes one.
func (w *Worktree) claimBranch(ctx context.Context) (isNew bool, err error) {
	if own := w.findOwnBranch(ctx); own != "" {
		w.Branch = own
		return false, nil
	}
	taken, err := w.branches(ctx)
	if err != nil {
		return false, err
	}
	branch, err := w.freeBranch(taken)
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return false, err
	}
	w.Branch = branch
	return true, w.changeRepo(ctx, w.GitDir, "update-ref", "--create-reflog", "-m", w.birthmark(), heads+w.Branch, w.Base, "")
}
