package local

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"shepherd/internal/git/worktree"
	"shepherd/internal/host/local/step"
	"shepherd/internal/launch"
	"shepherd/pane"
	"shepherd/tasks"
)

// The ignored files that a landed child wrote are kept for this long, up to this size.
const (
	keptFor   = 30 * 24 * time.Hour
	keptBytes = 100 << 20
)

func (c child) FindVisitor(plan launch.Plan, going ...string) error {
	for _, pid := range worktree.Occupants(*plan.Worktree, append(c.stepLeftovers(), c.Leftovers()...)) {
		if above := c.ChildAbove(pid); above != c.id && !slices.Contains(going, above) {
			return fmt.Errorf("%w (process %d)", worktree.ErrOccupied, pid)
		}
	}
	return nil
}

func (c child) CheckRemoval(ctx context.Context, plan launch.Plan, landed *tasks.Work, run string) error {
	if pane.Started(c.runFolder(launch.TeardownStep, run)) {
		return nil
	}
	switch w, err := *plan.Worktree, c.FindVisitor(plan); {
	case err != nil, plan.Teardown == "": // the removal looks for itself
		return err
	case landed != nil:
		return worktree.CanRetire(ctx, w, step.StateOf(*landed), keptBytes)
	case worktree.Inspect(ctx, w).HoldsWork:
		return worktree.ErrHoldsWork
	default:
		return nil
	}
}

func (c child) RemoveWorktree(ctx context.Context, plan launch.Plan, force bool) error {
	err := worktree.Remove(ctx, *plan.Worktree, force)
	if err == nil {
		c.release(ctx, plan)
	}
	return err
}

func (c child) RetireWorktree(ctx context.Context, plan launch.Plan, landed tasks.Work) (note string, err error) {
	for _, name := range namesIn(c.home.Kept()) {
		if info, err := os.Stat(filepath.Join(c.home.Kept(), name)); err == nil && time.Since(info.ModTime()) > keptFor {
			_ = os.RemoveAll(filepath.Join(c.home.Kept(), name))
		}
	}
	folder := filepath.Join(c.home.Kept(), fmt.Sprintf("%s-%.12s", filepath.Base(plan.Worktree.Path), landed.Head))
	kept, err := worktree.Retire(ctx, *plan.Worktree, step.StateOf(landed), folder, keptBytes)
	if err == nil {
		c.release(ctx, plan)
	}
	const named = 10
	if len(kept) > named {
		kept = append(kept[:named], fmt.Sprintf("%d more", len(kept)-named))
	}
	if len(kept) > 0 {
		note = fmt.Sprintf("its ignored files (%s) are kept for 30 days in %s", strings.Join(kept, ", "), folder)
	}
	return note, err
}

// release frees what a worktree that is gone still had: its ports, and what its steps left running.
func (c child) release(ctx context.Context, plan launch.Plan) {
	for _, kind := range launch.StepKinds() {
		_ = c.step(kind).EndLeftovers(ctx, plan.CloseGrace)
	}
	c.releasePorts(plan)
}
