package daemon

import (
	"context"
	"fmt"
	"strings"
	"time"

	"shepherd/internal/launch"
	"shepherd/tasks"
)

// A stack that up started from a Procfile in a worktree has that worktree's ports and names, and goes when it does.

// stackIn returns the services of a worktree's stack, under the lock.
func (l *ledger) stackIn(plan launch.Plan) (stack []*tasks.Child) {
	for _, c := range l.registry.Services() {
		if plan.Worktree.Path != "" && strings.HasPrefix(c.Service.Procfile, plan.Worktree.Path+"/") {
			stack = append(stack, c)
		}
	}
	return stack
}

// checkNoStack says how to end a stack that keeps a worktree. One that is down needs it too, for a restart.
func (l *ledger) checkNoStack(plan launch.Plan) (err error) {
	l.withLock(func() {
		if stack := l.stackIn(plan); len(stack) > 0 {
			err = fmt.Errorf("a stack is running in its worktree; end it with: shepherd down %s", launch.Words{stack[0].Service.Procfile}.ShellLine())
		}
	})
	return err
}

// endStack closes a worktree's stack, and waits until they have ended.
func (l *ledger) endStack(ctx context.Context, plan launch.Plan) error {
	var stack []*tasks.Child
	if err := l.apply(func(now time.Time) {
		stack = l.stackIn(plan)
		for _, c := range stack {
			_ = l.registry.Close(now, tasks.Caller{Herd: c.Herd, Party: tasks.Person}, []*tasks.Child{c}) // the person may close any
		}
	}); err != nil {
		return err
	}
	ctx, cancel := withPatience(ctx, plan.CloseGrace+endLimit)
	defer cancel()
	for _, c := range stack {
		// One that will not end keeps the worktree, as any child does.
		_ = l.await(ctx, herdTopic(c.Herd), func() (bool, error) {
			now := l.registry.Child(c.ID)
			return now == nil || now.Ended(), nil
		})
	}
	return nil
}
