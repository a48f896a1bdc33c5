package remote

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"shepherd/internal/git/worktree"
	"shepherd/internal/host"
	"shepherd/internal/host/link"
	"shepherd/internal/host/slurm"
	"shepherd/internal/launch"
	"shepherd/pane"
)

// A host's notes are cut to this many, of this size.
const maxNotes, maxNote = 20, 2000

// outgoing is a launch as a host may see it: what was asked for, and nothing of this machine's.
func outgoing(plan launch.Plan, who host.Identity, env launch.Words) link.Launch {
	r := plan.Request
	sent := link.Launch{Who: who, Env: env.Only(r.Overrides), Plan: launch.Plan{
		Request: launch.Request{
			Command: r.Command, Dir: r.There, Overrides: r.Overrides, Size: r.Size, Patterns: r.Patterns, Slurm: r.Slurm, NoTTY: r.NoTTY,
			Terminal: r.Terminal, LogLimit: r.LogLimit, CloseGrace: r.CloseGrace, Follows: r.Follows, Unattended: r.Unattended,
		},
		Path: plan.Path, Cols: plan.Cols, Rows: plan.Rows, Resumed: plan.Resumed, Conversation: plan.Conversation, Teardown: plan.Teardown,
	}}
	if r.Host == launch.ThisMachine {
		sent.Env = env
	}
	if r.Service != nil {
		sent.Plan.Service = &launch.Service{ReadyPort: r.Service.ReadyPort}
	}
	if r.Role != nil {
		role := *r.Role
		role.MemoryDir, role.Worktree, role.Notes = "", false, nil
		sent.Plan.Role = &role
	}
	if w := plan.Worktree; w != nil {
		sent.Checkout = &link.Checkout{
			Repository: repositoryKey(*w), Project: launch.FromHome(w.Checkout()),
			Subdir: w.Subdir, Base: w.Base, Branch: w.Branch, Target: w.Target, Path: plan.OnItsHost(w.Path), Port: w.Port,
		}
	}
	return sent
}

func repositoryKey(w worktree.Worktree) string {
	return fmt.Sprintf("%.40s-%.4x", filepath.Base(w.Checkout()), sha256.Sum256([]byte(w.GitDir)))
}

// adopt takes of a host's answer only what can be used on that host alone.
func adopt(plan launch.Plan, worked link.Worked) launch.Plan {
	plan.There, plan.Path, plan.Cols, plan.Rows = note(worked.Dir), note(worked.Path), worked.Cols, worked.Rows
	plan.Conversation, plan.Resumed = worked.Conversation, worked.Resumed
	plan.Process.Command, plan.Process.Dir, plan.Added = worked.Command, plan.There, worked.Added
	for _, text := range worked.Notes[:min(len(worked.Notes), maxNotes)] {
		plan.Differences = append(plan.Differences, note(text))
	}
	return plan
}

// Plan is that of host.Host.
func (f *Fleet) Plan(ctx context.Context, request launch.Request, who host.Identity, env launch.Words) (plan launch.Plan, err error) {
	if request.Host == "" {
		return f.Host.Plan(ctx, request, who, env)
	}
	if plan, err = planHere(ctx, request, who); err != nil {
		return plan, err
	}
	worked, err := ask(ctx, f.at(request.Host), link.Plan, outgoing(plan, who, env))
	return adopt(plan, worked), on(request.Host, err)
}

// planHere is the part that needs no host.
func planHere(ctx context.Context, request launch.Request, who host.Identity) (plan launch.Plan, err error) {
	if plan.Request = request; request.Lead {
		return plan, errors.New("a child on another machine or in a job cannot lead, as a host may start nothing here; leave out --lead")
	}
	if request.Slurm != nil {
		if _, err := slurm.Options(*request.Slurm); err != nil {
			return plan, err
		}
	}
	if role := request.Role; role != nil && role.MemoryDir != "" {
		plan.Differences = append(plan.Differences, "its memory stays on this machine, out of its reach")
	}
	if !request.WantsWorktree() {
		if request.Branch != "" || request.Base != "" {
			err = errors.New("--branch and --base need --worktree")
		}
		return plan, err
	}
	planned, err := worktree.Plan(ctx, request.Dir, who.Name, request.Branch, request.Base)
	if err == nil {
		plan.Worktree, plan.Differences = &planned, slices.Concat(plan.Differences, worktree.Differences(ctx, planned), worktree.LeftAtHome(ctx, planned))
	}
	return plan, err
}

// Replan is that of host.Host.
func (f *Fleet) Replan(plan launch.Plan, env launch.Words) (launch.Plan, error) {
	if plan.Host == "" {
		return f.Host.Replan(plan, env)
	}
	if f.isForgotten(plan.Host) {
		if plan.Worktree != nil && plan.Worktree.Path != "" {
			return plan, leftBehind(context.Background(), plan.Host, *plan.Worktree)
		} else if err := f.Prepare(host.Way{Dest: plan.Host, Command: plan.SSH, Env: env}); err != nil {
			return plan, err
		}
	}
	f.connection(plan.Host).hurry()
	worked, err := askBriefly(f.at(plan.Host), link.Replan, outgoing(plan, host.Identity{}, env))
	return adopt(plan, worked), on(plan.Host, err)
}

// FirstProgram is that of host.Host.
func (f *Fleet) FirstProgram(ctx context.Context, names []string, request launch.Request, env launch.Words) (int, error) {
	if launch.Elsewhere(request.Host) == "" {
		return f.Host.FirstProgram(ctx, names, request, env)
	}
	found, err := ask(ctx, f.at(request.Host), link.HasProgram, names)
	return slices.Index(found[:min(len(found), len(names))], true), on(request.Host, err)
}

// on says where an error arose, unless it says so itself.
func on(dest string, err error) error {
	if err == nil || errors.Is(err, pane.ErrUnreachable) || dest == launch.ThisMachine {
		return err
	}
	return fmt.Errorf("on %s: %w", dest, err)
}
