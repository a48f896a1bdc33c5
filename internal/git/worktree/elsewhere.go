package worktree

import (
	"cmp"
	"context"
	"errors"
	"os/exec"
	"path/filepath"
)

// A worktree on another machine belongs to a bare repository there. At home it has only a branch, and a Path that leads nowhere.

// OfBare starts the description of a worktree of the bare repository in dir/.git. Agents
// take dir for the project, so they ask once whether to trust it, and not for each worktree.
func OfBare(dir string, environ []string) (Worktree, error) {
	git, err := exec.LookPath("git")
	if err != nil {
		return Worktree{}, errors.New("--worktree needs git, which is not on PATH; install it")
	}
	return Worktree{Repo: dir, GitDir: filepath.Join(dir, ".git"), Git: git, Env: gitEnv(environ), Environ: environ}, nil
}

// ClaimBranch makes the branch at home, and gives its final name. It can be repeated.
func ClaimBranch(ctx context.Context, w Worktree) (string, error) {
	err := w.withRepoLock(ctx, func() error {
		_, err := w.claimBranch(ctx)
		return err
	})
	return w.Branch, err
}

// IsOwnBranch reports whether a branch was made for the worktree at path, in w's repository.
func IsOwnBranch(ctx context.Context, w Worktree, path, branch string) bool {
	w.Path = path
	return w.findOwnBranch(ctx) == branch
}

const fetchedMark = "shepherd: fetched"

// lastFetched is where MoveBranch left a branch. The reflog is written with the move, so no crash can part the two.
func (w Worktree) lastFetched(ctx context.Context, branch string) string {
	commit, _ := w.inRepo(ctx, "log", "--walk-reflogs", "--max-count=1", "--no-show-signature", "--format=%H", "--fixed-strings", "--grep-reflog="+fetchedMark, heads+branch, "--")
	return cmp.Or(commit, w.Base)
}

// MoveBranch has the branch at home follow the one there, unless someone has moved it from where it was left, or has it checked out.
func MoveBranch(ctx context.Context, w Worktree, to string) {
	if branch := w.findOwnBranch(ctx); branch != "" {
		if state, _ := w.inRepo(ctx, "for-each-ref", "--format=%(objectname)%(worktreepath)", heads+branch); state == w.Base || state == w.lastFetched(ctx, branch) {
			_ = w.changeRepo(ctx, w.GitDir, "update-ref", "-m", fetchedMark, heads+branch, to, state)
		}
	}
}

// DropBranch deletes the branch at home if it is at its base. Once the work has landed, it may also be where MoveBranch left it.
func DropBranch(ctx context.Context, w Worktree, landed bool) error {
	return w.withRepoLock(ctx, func() error {
		if landed {
			return w.dropOwnBranch(ctx, w.Base, w.lastFetched(ctx, w.findOwnBranch(ctx)))
		}
		return w.dropOwnBranch(ctx, w.Base)
	})
}

// LeftAtHome says what a worktree here would have, and one on another machine lacks.
func LeftAtHome(ctx context.Context, w Worktree) (notes []string) {
	if files, _ := w.includedFiles(ctx); len(files) > 0 {
		notes = append(notes, "the files that "+includeFile+" names stay on this machine; it gets those of the same folder there, if that exists")
	}
	hooks, _ := w.hooksDir(ctx)
	for _, name := range []string{"post-checkout", "pre-commit", "commit-msg"} {
		if _, err := exec.LookPath(hooks + "/" + name); err == nil {
			return append(notes, "your git hooks do not run for its work; put what must pass in the check")
		}
	}
	return notes
}
