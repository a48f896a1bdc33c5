// Package review reads snapshots of worktrees: what each has changed, and with
// what it would conflict. It works among git's objects, and touches no checkout.
package review

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"syscall"

	"shepherd/internal/git/worktree"
	"shepherd/tasks"
)

// File is one that has changed. A binary one has no lines.
type File struct {
	Path    string `json:"path"`
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
}

// Files lists what the work has changed in these paths, or in all.
func Files(ctx context.Context, w worktree.Worktree, work worktree.State, paths []string) ([]File, error) {
	out, err := w.RunInRepo(ctx, worktree.Call{}, slices.Concat([]string{"diff-tree", "-r", "-z", "--numstat", work.Base, work.Tree, "--"}, paths)...)
	if err != nil {
		return nil, err
	}
	return parseFiles(out), nil
}

// Sum adds up the files and their lines.
func Sum(files []File) tasks.Size {
	size := tasks.Size{Files: len(files)}
	for _, file := range files {
		size.Added, size.Removed = size.Added+file.Added, size.Removed+file.Removed
	}
	return size
}

// Show writes the work to standard output as the person's own `git diff` would.
// It runs in their checkout, as a child's .gitattributes could hide a change.
func Show(ctx context.Context, w worktree.Worktree, work worktree.State, stat bool, paths []string) (err error) {
	args := []string{"diff", work.Base, work.Tree}
	if stat {
		args = append(args, "--stat")
	}
	args = slices.Concat(args, []string{"--"}, paths)
	// Ctrl-C reaches git and its pager by the terminal, and a pager may go on after it.
	ctx, call := context.WithoutCancel(ctx), worktree.Call{Stdout: os.Stdout, Acting: true}
	if _, gone := os.Stat(w.Checkout()); gone != nil {
		_, err = w.RunInRepo(ctx, call, args...)
	} else {
		_, err = w.RunIn(ctx, w.Checkout(), call, args...)
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && slices.Contains([]syscall.Signal{syscall.SIGPIPE, syscall.SIGINT}, exit.Sys().(syscall.WaitStatus).Signal()) {
		return nil // the reader had seen enough
	}
	return err
}
