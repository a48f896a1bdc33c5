package verbs

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"shepherd/internal/launch"
	"shepherd/internal/wire"
	"shepherd/tasks"
)

// startedOrQueued waits only for a launch that is under way.
func (in *invocation) startedOrQueued(ref string) (wire.Child, error) {
	child, err := in.Child(in.ctx, ref)
	ready := func(now wire.Child) bool {
		child = now
		return now.State != tasks.Starting || now.Job != "" && now.Detail != "" || !now.UnreachableSince.IsZero() ||
			now.Service != nil && now.Service.Reason != "" || now.Task != nil && now.Task.State == tasks.Queued
	}
	if err == nil && !ready(child) {
		err = in.Follow(in.ctx, child.ID, ready)
	}
	return child, err
}

// running returns a child that has a process now.
func (in *invocation) running(ref string) (wire.Child, error) {
	child, err := in.startedOrQueued(ref)
	switch {
	case err != nil:
		return child, err
	case child.Ended():
		return child, fmt.Errorf("%s has ended; see its screen with: shepherd attach %s", child.Name, child.Name)
	default:
		return child, checkStarted(child)
	}
}

func checkStarted(child wire.Child) error {
	switch {
	case child.Started():
		return nil
	case child.Task != nil && child.Task.Reason != "":
		return fmt.Errorf("%s has not started: %s", child.Name, child.Task.Reason)
	case !child.UnreachableSince.IsZero():
		return fmt.Errorf("%s has not been seen to start, and is unreachable; see: shepherd hosts", child.Name)
	case child.Job != "" && child.Detail != "":
		return fmt.Errorf("%s has not started: %s", child.Name, child.Detail)
	case child.Service != nil && child.Service.Reason != "":
		return fmt.Errorf("%s is not running: %s; see its earlier runs with: shepherd logs %s", child.Name, child.Service.Reason, child.Name)
	default:
		return fmt.Errorf("%s has no screen, as it has not run", child.Name)
	}
}

// naming says which child it is whose holder does not answer.
func naming(child wire.Child, err error) error {
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return fmt.Errorf("%s: %w; end it with: shepherd close %s", child.Name, err, child.Name)
	}
	return err
}

func stepFlag() cli.Flag {
	return textFlag("step", "its latest `STEP` instead: setup, check, landing or teardown")
}

func (in *invocation) step() (launch.StepKind, error) {
	step := launch.StepKind(in.text("step"))
	if step != "" && !slices.Contains(launch.StepKinds(), step) {
		return "", wire.Misuse("--step takes setup, check, landing or teardown, not %q", step)
	}
	return step, nil
}

// screenOf returns a child and the step to show of it: the one that --step names, or the set-up of one that has not started.
func (in *invocation) screenOf(ref string) (wire.Child, launch.StepKind, error) {
	step, err := in.step()
	if err != nil {
		return wire.Child{}, "", err
	}
	child, err := in.Child(in.ctx, ref)
	switch {
	case err != nil:
	case step == "" && !child.Started() && child.Step == launch.SetupStep:
		step = child.Step
	case step != "" && !in.Host.Child(child.ID).HasRun(step):
		err = fmt.Errorf("%s has had no %s", child.Name, step)
	}
	return child, step, err
}
