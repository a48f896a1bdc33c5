package worktree

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// runPostCheckout runs the hook of the person's checkout as `git worktree add` would, if there is one.
func (w Worktree) runPostCheckout(ctx context.Context, admin string) (ran bool, err error) {
	hooks, err := w.hooksDir(ctx)
	hook := filepath.Join(hooks, "post-checkout")
	if err != nil || unix.Access(hook, unix.X_OK) != nil {
		return false, err
	}
	head, err := w.Run(ctx, Call{}, "rev-parse", "HEAD")
	if err != nil {
		return false, err
	}
	// With a pipe, we would wait for whatever the hook leaves running.
	output, err := os.CreateTemp(admin, "shepherd-hook-")
	if err != nil {
		return false, err
	}
	defer os.Remove(output.Name())
	defer output.Close()
	// Like git, the shell runs a script that has no #! line.
	cmd := w.command([]string{"/bin/sh", "-c", `exec "$@"`, "sh", hook, strings.Repeat("0", len(head)), head, "1"})
	cmd.Dir, cmd.Stdout, cmd.Stderr = w.Path, output, output
	ctx, cancel := context.WithTimeout(ctx, gitLimit)
	defer cancel()
	if err := runUntilCancelled(ctx, cmd); err != nil {
		said := readLine(output.Name())
		said = strings.Join(strings.Fields(strings.ToValidUTF8(said[max(0, len(said)-500):], "")), " ")
		return true, fmt.Errorf("the hook %s failed (%w): %s", hook, err, cmp.Or(said, "it printed nothing"))
	}
	return true, nil
}
