// Package step is what runs under the holder of a set-up, check, landing or
// tear-down. It reads its order from its folder, and leaves its verdict there.
package step

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"

	"shepherd/internal/git/landing"
	"shepherd/internal/git/worktree"
	"shepherd/internal/launch"
	"shepherd/internal/sys/disk"
	"shepherd/internal/text/plain"
	"shepherd/tasks"
)

const orderFile, verdictFile = "order", "verdict"

// Order is a step, and where it runs.
type Order struct {
	launch.Step
	Dir      string             `json:"dir"`
	Worktree *worktree.Worktree `json:"worktree,omitempty"`
}

// Write leaves an order in a folder.
func (o Order) Write(dir string) error {
	data, err := json.Marshal(o)
	if err != nil {
		return err
	}
	return disk.Replace(filepath.Join(dir, orderFile), data)
}

// ReadVerdict reports false if the step in a folder has given none.
func ReadVerdict(dir string) (verdict tasks.Verdict, given bool) {
	data, err := os.ReadFile(filepath.Join(dir, verdictFile))
	return verdict, err == nil && json.Unmarshal(data, &verdict) == nil
}

// Run carries out the order in a folder. One that a signal cuts short gives no verdict.
func Run(dir string) error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGHUP, syscall.SIGTERM)
	defer stop()
	var o Order
	data, err := os.ReadFile(filepath.Join(dir, orderFile))
	if err = errors.Join(err, json.Unmarshal(data, &o)); err != nil {
		return err
	}
	if o.Worktree != nil {
		o.Worktree.Environ = os.Environ()
	}
	var verdict tasks.Verdict
	switch o.Kind {
	case launch.CheckStep:
		verdict = o.check(ctx)
	case launch.LandingStep, launch.ArrivalStep:
		verdict = o.land(ctx)
	default:
		verdict = o.provide(ctx)
	}
	if !verdict.Passed && ctx.Err() != nil {
		return ctx.Err()
	}
	if data, err = json.Marshal(verdict); err != nil {
		return err
	}
	return disk.Replace(filepath.Join(dir, verdictFile), data)
}

// shell runs the order's line with no input, and says how it failed, if it did.
func (o Order) shell(ctx context.Context, dir string) (failure string) {
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", o.Command)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, os.Stdout, os.Stderr
	// A script's "kill 0" must not reach this process. Outside the terminal's foreground, these two would stop it.
	signal.Ignore(syscall.SIGTTIN, syscall.SIGTTOU)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	err := cmd.Run()
	if cmd.Process != nil {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGHUP) // as the terminal's end would
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		return fmt.Sprintf("exited with status %d", exit.ExitCode())
	} else if err != nil {
		return "ended with " + err.Error()
	}
	return ""
}

func (o Order) failed(what, code, failure string) tasks.Verdict {
	return tasks.Verdict{Code: code, Reason: fmt.Sprintf("its %s `%.200s` %s", what, plain.Line(o.Command), failure)}
}

// provide runs a set-up or tear-down, and records that what it made is not the child's work.
func (o Order) provide(ctx context.Context) tasks.Verdict {
	w := *o.Worktree
	began, err := worktree.Now(w)
	if err != nil {
		return tasks.Verdict{Reason: err.Error()}
	}
	var before worktree.State
	if o.Kind == launch.TeardownStep {
		before, _ = worktree.Snapshot(ctx, w)
	}
	failure, note := o.shell(ctx, w.Path), ""
	if before.Tree != "" {
		// Someone's edit cannot be told from the tear-down's own.
		if ref, err := landing.KeepChanges(context.WithoutCancel(ctx), w, before); err != nil {
			return tasks.Verdict{Reason: "what changed during its teardown could not be kept: " + err.Error()}
		} else if ref != "" {
			note = "what changed during its teardown is kept at " + ref
		}
	}
	if err = worktree.Provide(context.WithoutCancel(ctx), w, began); err == nil && failure == "" && o.Kind == launch.SetupStep {
		err = worktree.MarkSetUp(w)
	}
	switch {
	case failure != "":
		return o.failed(string(o.Kind), "", failure)
	case err != nil:
		return tasks.Verdict{Reason: fmt.Sprintf("what its %s made could not be recorded: %v", o.Kind, err)}
	default:
		return tasks.Verdict{Passed: true, Summary: note}
	}
}

// checker notes how the last run failed.
func (o Order) checker(failure *string) landing.Checker {
	return func(ctx context.Context) (bool, error) {
		*failure = o.shell(ctx, o.Dir)
		return *failure == "", ctx.Err()
	}
}

func (o Order) check(ctx context.Context) (verdict tasks.Verdict) {
	var failure, tree string
	var err error
	if o.Worktree == nil {
		verdict.Passed, err = o.checker(&failure)(ctx)
	} else {
		tree, verdict.Passed, err = landing.Verify(ctx, *o.Worktree, o.checker(&failure))
	}
	switch {
	case err != nil:
		return tasks.Verdict{Code: "check_error", Reason: "its check could not be run: " + err.Error()}
	case !verdict.Passed:
		return o.failed("check", string(landing.CheckFailed), failure)
	case o.Worktree != nil:
		verdict.Work, _ = Look(ctx, *o.Worktree)
		verdict.Unsteady = tree == "" || tree != verdict.Work.Tree
	}
	return verdict
}

func (o Order) land(ctx context.Context) tasks.Verdict {
	var failure string
	w := *o.Worktree
	request := landing.Request{
		ID: o.Task, Into: o.Land.Into, Message: o.Land.Message, Squash: o.Land.Squash, RebaseOnly: o.Land.RebaseOnly, Mendable: o.Mendable,
		BaseLanded: o.BaseLanded, StartedOn: w.Target, At: o.From,
	}
	if w.Target = o.Land.Into; o.Command != "" {
		request.Check = o.checker(&failure)
	}
	var result landing.Result
	switch {
	case o.Kind == launch.ArrivalStep:
		result = landing.Arrive(ctx, w, request, landing.Arrival{From: o.From, Commit: o.Commit}, os.Stdout)
	case o.Undo:
		result = landing.Abandon(ctx, w, request, os.Stdout)
	default:
		result = landing.Land(ctx, w, request, os.Stdout)
	}
	verdict := tasks.Verdict{Passed: true, Commit: result.Commit, Checked: result.Checked}
	switch result.Code {
	case landing.Landed:
		verdict.Summary = fmt.Sprintf("%s landed on %s as %.12s", plain.Count(result.Commits, "commit"), o.Land.Into, result.Commit)
	case landing.Nothing:
		if verdict.Summary = "nothing that " + o.Land.Into + " lacks"; result.Backup != "" {
			verdict.Summary += ", though " + result.Backup + " has what it had before the rebase"
		}
	case landing.Rebased:
		verdict.Summary = "rebased on " + o.Land.Into
	case landing.CheckFailed:
		verdict = o.failed("check", string(result.Code), failure+" on top of "+o.Land.Into)
	default:
		verdict = tasks.Verdict{Code: string(result.Code), Reason: result.Reason}
	}
	if verdict.Backup = result.Backup; result.State.Tree != "" {
		verdict.Work = workOf(context.WithoutCancel(ctx), w, result.State)
	}
	return verdict
}
