package worktree

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"shepherd/internal/sys/disk"
)

const (
	// unfinished is the reason on git's lock until the checkout is whole.
	unfinished = "shepherd is making this worktree"
	// ownerFile, in the admin folder, marks a worktree as ours and names its branch.
	ownerFile = "shepherd"
)

// Create makes the worktree at path and returns it with its final branch. It
// can be repeated with the same path: it finishes after a crash, leaves a whole
// worktree as it is, and brings back one that was removed.
func Create(w Worktree, path string) (Worktree, error) {
	err := w.setPath(path)
	if err == nil {
		err = w.locked(w.create)
	}
	if err == nil {
		// The caller's folder may hold nothing that is committed.
		err = os.MkdirAll(w.Dir(), 0o777)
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

func (w *Worktree) create(lock *os.File) error {
	if admin := w.adminDir(); admin != "" {
		branch := readLine(filepath.Join(admin, ownerFile))
		switch {
		case isUnfinished(admin) || branch != "" && missing(w.Path):
			if err := w.erase(admin); err != nil {
				return err
			}
		case branch != "":
			w.Branch = branch
			return nil
		}
	}
	if entries, _ := os.ReadDir(w.Path); len(entries) > 0 {
		return fmt.Errorf("%s holds other files; move them away", w.Path)
	}
	if err := w.claimBranch(lock); err != nil {
		return err
	}
	if _, err := w.change(lock, "worktree", "add", "--quiet", "--lock", "--reason", unfinished, w.Path, w.Branch); err != nil {
		return errors.Join(err, w.dropUnusedBranch(lock))
	}
	admin := w.adminDir()
	if admin == "" {
		return fmt.Errorf("git kept no record of %s", w.Path)
	}
	if err := disk.ReplaceDurably(filepath.Join(admin, ownerFile), []byte(w.Branch)); err != nil {
		return err
	}
	return os.Remove(filepath.Join(admin, "locked"))
}

func isUnfinished(admin string) bool { return readLine(filepath.Join(admin, "locked")) == unfinished }

// claimBranch finds the branch that an earlier call made for this path, or makes one.
func (w *Worktree) claimBranch(lock *os.File) error {
	taken, err := w.branches()
	if err != nil {
		return err
	}
	for _, branch := range taken {
		if (branch == w.Branch || w.Stem != "" && strings.HasPrefix(branch, w.Stem)) && w.made(branch) {
			w.Branch = branch
			return nil
		}
	}
	if w.Branch, err = w.freeBranch(taken); err != nil {
		return err
	}
	_, err = w.change(lock, "update-ref", "--create-reflog", "-m", w.birthmark(), heads+w.Branch, w.Base, "")
	return err
}

// birthmark goes in a branch's reflog as it is made, so that we never take
// someone else's branch of the same name for ours. git folds white space there.
func (w Worktree) birthmark() string {
	return "shepherd: for the worktree " + strings.Join(strings.Fields(w.Path), " ")
}

func (w Worktree) made(branch string) bool {
	out, _ := w.inRepo("log", "--walk-reflogs", "--no-show-signature", "--format=%gs", heads+branch, "--")
	return slices.Contains(strings.Split(out, "\n"), w.birthmark())
}
