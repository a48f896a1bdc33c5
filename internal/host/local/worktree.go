package local

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"shepherd/internal/git/worktree"
	"shepherd/internal/launch"
	"shepherd/internal/sys/disk"
)

// marksFile says how a child's worktree stood before and after its last task that was inspected.
const marksFile = "marks"

func (c child) MakeWorktree(ctx context.Context, plan launch.Plan, name string) (launch.Plan, error) {
	path := plan.Worktree.Path
	if path == "" {
		path = c.home.Worktree(name + c.id[strings.LastIndexByte(c.id, '-'):])
	}
	made, err := worktree.Create(ctx, *plan.Worktree, path)
	if err == nil {
		plan.Worktree = &made
	} else if ctx.Err() != nil && plan.Worktree.Path == "" {
		// The last daemon's git may still be at work there, and is waited for.
		go func() { _ = worktree.Discard(context.WithoutCancel(ctx), *plan.Worktree, path) }()
	}
	return plan, err
}

func (c child) InspectWorktree(ctx context.Context, plan launch.Plan, task string) (summary string) {
	var marks struct {
		Task          string
		Before, After worktree.Mark
	}
	path := filepath.Join(c.dir, marksFile)
	if data, err := os.ReadFile(path); err == nil && json.Unmarshal(data, &marks) == nil && marks.Task != task {
		marks.Before = marks.After
	}
	marks.Task = task
	summary, marks.After = worktree.InspectSince(ctx, *plan.Worktree, marks.Before)
	if data, err := json.Marshal(marks); err == nil && ctx.Err() == nil {
		// Without it, the next task's summary takes in this one's too.
		_ = disk.Replace(path, data)
	}
	return summary
}

func (child) RemoveWorktree(ctx context.Context, plan launch.Plan, force bool) error {
	return worktree.Remove(ctx, *plan.Worktree, force)
}
