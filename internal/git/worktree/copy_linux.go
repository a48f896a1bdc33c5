package worktree

import (
	"context"

	"golang.org/x/sys/unix"
)

func cloneOrCopy(ctx context.Context, from, to string) error {
	return copyContent(ctx, from, to, unix.IoctlFileClone)
}
