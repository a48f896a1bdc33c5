package worktree

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"shepherd/internal/sys/disk"
)

// Shepherd's files in a worktree's admin folder, which go when the worktree does.
const (
	ownerFile    = "shepherd" // marks a worktree as ours and names its first branch
	projectFile  = "shepherd-project"
	setUpFile    = "shepherd-set-up"
	providedFile = "shepherd-provided"
	deletedFile  = "shepherd-deleted" // the tracked files that were missing at the last Now
)

// Owner reports whether dir is the top of a worktree that Shepherd made, and
// if so gives the person's checkout.
func Owner(dir string) (project string, ours bool) {
	link := filepath.Join(dir, ".git")
	admin := pointsTo(link)
	info, err := os.Stat(link)
	if err != nil || admin == "" || missing(filepath.Join(admin, ownerFile)) || !isAt(pointsTo(filepath.Join(admin, "gitdir")), info) {
		return "", false
	}
	if project = readLine(filepath.Join(admin, projectFile)); project == "" {
		// An older Shepherd made it. The main checkout is above .git/worktrees/NAME.
		project = filepath.Join(admin, "../../..")
	}
	return project, true
}

// IsSetUp reports whether MarkSetUp was called since the worktree was last made.
func IsSetUp(w Worktree) bool {
	admin := w.AdminDir()
	return admin != "" && !missing(filepath.Join(admin, setUpFile))
}

// MarkSetUp records that the project's set-up has succeeded in the worktree.
func MarkSetUp(w Worktree) error {
	admin, err := w.requireAdmin()
	if err != nil {
		return err
	}
	return disk.ReplaceDurably(filepath.Join(admin, setUpFile), nil)
}

func (w Worktree) requireAdmin() (string, error) {
	if admin := w.AdminDir(); admin != "" {
		return admin, nil
	}
	return "", errors.New("git has no record of the worktree " + w.Path)
}

// gitDirOf gives a checkout's own git folder, or the shared one if the checkout
// is gone or points to another repository.
func (w Worktree) gitDirOf(checkout string) string {
	own := pointsTo(filepath.Join(checkout, ".git"))
	if all, err := os.Stat(filepath.Join(w.GitDir, "worktrees")); err == nil && !missing(own) && isAt(filepath.Dir(own), all) {
		return own
	}
	return w.GitDir
}

// AdminDir returns the folder in which git keeps this worktree's HEAD and
// index, or "" if it has none.
func (w Worktree) AdminDir() string {
	all := filepath.Join(w.GitDir, "worktrees")
	if admin := pointsTo(filepath.Join(w.Path, ".git")); filepath.Dir(admin) == all && pointsTo(filepath.Join(admin, "gitdir")) == filepath.Join(w.Path, ".git") {
		return admin
	}
	entries, _ := os.ReadDir(all)
	for _, entry := range entries {
		admin := filepath.Join(all, entry.Name())
		if pointsTo(filepath.Join(admin, "gitdir")) == filepath.Join(w.Path, ".git") {
			return admin
		}
	}
	return ""
}

// pointsTo reads one of the two files that link a worktree and its repository.
func pointsTo(file string) string {
	path := strings.TrimPrefix(readLine(file), "gitdir: ")
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(file), path)
}

func readLine(file string) string {
	content, _ := os.ReadFile(file)
	return strings.TrimSuffix(string(content), "\n")
}

// missing is false when it cannot tell.
func missing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, os.ErrNotExist)
}

// isFolder is false for a link to one.
func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

func splitNonEmpty(text, separator string) []string {
	return slices.DeleteFunc(strings.Split(text, separator), func(part string) bool { return part == "" })
}
