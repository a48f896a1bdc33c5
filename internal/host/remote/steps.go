package remote

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"shepherd/internal/host"
	"shepherd/internal/host/link"
	"shepherd/internal/launch"
	"shepherd/internal/text/plain"
	"shepherd/pane"
	"shepherd/tasks"
)

// maxOutput is how much of a step's output a verdict has.
const maxOutput = 16 << 10

var verdictCodes = []string{"", "start_failed", "check_failed", "check_error", "conflict", "in_the_way", "refused"}

// RunStep gives no link, as the keeper brings back a daemon that has died.
func (c child) RunStep(ctx context.Context, plan launch.Plan, who host.Identity, step launch.Step, started func()) (tasks.Verdict, host.Link) {
	if step.Kind == launch.LandingStep {
		return c.land(ctx, plan, who, step, started)
	}
	return c.runThere(ctx, plan, who, step, started, func() error { return nil }), nil
}

// runThere outwaits any cut once the step may have begun, even after ctx has ended. It calls prepare before each try.
func (c child) runThere(ctx context.Context, plan launch.Plan, who host.Identity, step launch.Step, started func(), prepare func() error) tasks.Verdict {
	var verdict tasks.Verdict
	terminal := c.atStep(step.Kind)
	following, stopFollowing := context.WithCancel(context.Background())
	defer stopFollowing()
	mayRun := func() bool {
		_, err := os.Stat(c.fleet.home.StepRun(c.id, string(step.Kind), step.Run))
		return err == nil
	}
	waiting, giveUp := context.WithCancel(context.Background())
	defer giveUp()
	defer context.AfterFunc(ctx, func() {
		if !mayRun() {
			giveUp()
		}
	})()
	begin := sync.OnceFunc(func() {
		started()
		go terminal.keepLastLine(following)
	})
	err := c.showingCuts(waiting, func() (err error) {
		if err = prepare(); err == nil && !mayRun() {
			err = terminal.markRun(plan, step.Run)
		}
		if err == nil {
			verdict, err = c.askStep(ctx, plan, who, step, begin)
		}
		if err == nil && verdict.Work.Tree != "" && plan.Worktree != nil {
			verdict.Work, err = c.bringHome(context.Background(), plan, verdict.Work, strings.Fields(verdict.Commit)...)
		}
		return err
	})
	switch {
	case errors.Is(err, context.Canceled):
		return tasks.Verdict{Interrupted: true, Reason: fmt.Sprintf("its %s was cut off", step.Kind)}
	case err != nil:
		return tasks.Verdict{Code: "start_failed", Reason: fmt.Sprintf("its %s failed: %v", step.Kind, on(c.Dest, err))}
	}
	// What is not copied in that time is asked for when it is read.
	patience, cancel := context.WithTimeout(context.Background(), fetchPatience)
	defer cancel()
	_ = pane.Fetch(patience, terminal.dir())
	return verdict
}

// markRun gives a run of a step its folder here, in place of the last one's.
func (c child) markRun(plan launch.Plan, run string) error {
	dir := c.fleet.home.StepRun(c.id, string(c.step), run)
	if earlier, err := filepath.EvalSymlinks(c.dir()); err == nil {
		_ = os.RemoveAll(earlier)
	}
	return errors.Join(os.MkdirAll(dir, 0o700), c.mark(plan, dir), os.RemoveAll(c.dir()), os.Symlink(filepath.Base(dir), c.dir()))
}

func (c child) askStep(ctx context.Context, plan launch.Plan, who host.Identity, step launch.Step, started func()) (verdict tasks.Verdict, err error) {
	env, _ := c.Environment(plan)
	question := link.InWorktree[link.StepOrder]{Launch: outgoing(plan, who, env), Question: link.StepOrder{Step: step, Stop: ctx.Err() != nil}}
	question.Question.Land.Repository = ""
	err = converse(context.Background(), c, link.RunStep, question, func(s *link.Stream) error {
		defer context.AfterFunc(ctx, func() { _ = link.Send(s, link.None{}) })()
		for {
			given, err := link.Receive[*tasks.Verdict](s)
			if err != nil {
				return err
			} else if given != nil {
				verdict = c.believableVerdict(*given, plan)
				return nil
			}
			c.showReach(true)
			started()
		}
	})
	return verdict, err
}

func (c child) believableVerdict(v tasks.Verdict, plan launch.Plan) tasks.Verdict {
	if !slices.Contains(verdictCodes, v.Code) {
		v.Code = "refused"
	}
	if v.Reason, v.Summary, v.Visitor, v.Backup = note(v.Reason), note(v.Summary), "", note(v.Backup); v.Backup != "" {
		v.Backup += " on " + c.Dest
	}
	if v.Output = plain.Text(plain.Clip(v.Output, maxOutput)); plan.Worktree == nil || v.Work.Tree == "" {
		v.Work, v.Commit = tasks.Work{}, ""
	}
	return v
}
