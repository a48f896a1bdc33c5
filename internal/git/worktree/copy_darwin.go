package worktree

import (
	"context"

	"golang.org/x/sys/unix"
)

func cloneOrCopy(ctx context.Context, from, to string) error {
	if unix.Clonefile(from, to, unix.CLONE_NOFOLLOW) == nil {
		return nil
	}
	return copyContent(ctx, from, to, nil)
}
