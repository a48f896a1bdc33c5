package local

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"shepherd/internal/git/worktree"
	"shepherd/internal/host"
	"shepherd/internal/host/local/step"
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
	made, err := worktree.Create(ctx, c.withEnvironment(plan), path)
	if err == nil {
		made.Environ, plan.Worktree = nil, &made
		made.Port, err = c.reservePorts(portHolder{made.Path, made.Checkout()}, made.Port)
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

func (c child) StartWorktreeFrom(ctx context.Context, plan launch.Plan, origin host.Origin) (_ launch.Plan, err error) {
	w := c.withEnvironment(plan)
	has := func(commit string) bool {
		_, err := w.RunInRepo(ctx, worktree.Call{}, "merge-base", "--is-ancestor", commit, "refs/heads/"+w.Target)
		return err == nil
	}
	switch work := origin.Work; {
	case origin.Landed != "" && !has(origin.Landed):
		w.Base, err = origin.Landed, ctx.Err()
	case work == nil:
		w.Base, err = w.RunInRepo(ctx, worktree.Call{}, "rev-parse", "--verify", "refs/heads/"+w.Target)
	case work.Tree == "":
		err = errors.New("git could not tell what that was")
	default:
		w.Base, err = worktree.StartFrom(ctx, w, step.StateOf(*work), origin.Message)
	}
	if err != nil {
		return plan, fmt.Errorf("cannot start from its dependency's work: %w", err)
	}
	w.Environ, plan.Worktree = nil, &w
	return plan, nil
}

// withEnvironment gives git the launch's, which its filters and hooks may need.
func (c child) withEnvironment(plan launch.Plan) worktree.Worktree {
	w := *plan.Worktree
	w.Environ, _ = c.Environment(plan)
	return w
}

func (child) HasWorktree(plan launch.Plan) bool { return checkFolder(plan.Worktree.Path) == nil }
func (child) IsSetUp(plan launch.Plan) bool     { return worktree.IsSetUp(*plan.Worktree) }
