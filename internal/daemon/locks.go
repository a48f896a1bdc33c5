package daemon

import (
	"context"
	"sync"

	"shepherd/internal/launch"
)

// namedLocks are locks that come and go, and whose wait can be cancelled.
type namedLocks struct {
	// busy has, for each that is held, a channel that closes afterwards.
	busy sync.Map
}

func (n *namedLocks) lockName(ctx context.Context, name string) (unlock func(), err error) {
	for ours := make(chan struct{}); ; {
		theirs, taken := n.busy.LoadOrStore(name, ours)
		if !taken {
			return func() {
				n.busy.Delete(name)
				close(ours)
			}, nil
		}
		if !closedBefore(ctx, theirs.(chan struct{})) {
			return nil, ctx.Err()
		}
	}
}

// worktreeLocks keep a retry's launch and its predecessor's clean-up apart, and two looks at one worktree.
type worktreeLocks struct{ namedLocks }

func (w *worktreeLocks) lock(ctx context.Context, plan launch.Plan) (unlock func(), err error) {
	if plan.Worktree == nil || plan.Worktree.Path == "" {
		return func() {}, nil
	}
	return w.lockName(ctx, plan.Worktree.Path)
}
