package local

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"shepherd/internal/config/home"
	"shepherd/internal/host"
	"shepherd/internal/host/local/step"
	"shepherd/internal/launch"
	"shepherd/internal/sys/disk"
	"shepherd/internal/sys/system"
	"shepherd/pane"
	"shepherd/tasks"
)

const (
	// keptEnvironment is the one that a child's steps run in.
	keptEnvironment = home.StepsFolder + "/environment"
	// A verdict has this much of the end of a step's output.
	outputLines, outputBytes = 100, 16 << 10
)

func (c child) Environment(plan launch.Plan) (launch.Words, bool) {
	paths := []string{filepath.Join(c.dir, keptEnvironment)}
	if plan.Environment != "" && !pane.Started(c.dir) {
		paths = append(paths, c.environmentPath(plan.Environment))
	}
	for _, path := range paths {
		if env, whole, _ := readEnvironment(path); whole {
			return env, true
		}
	}
	return nil, false
}

func (c child) SetEnvironment(env launch.Words) error {
	path, data := filepath.Join(c.dir, keptEnvironment), env.Bytes()
	if disk.RemoveDrafts(filepath.Dir(path)); env == nil {
		return os.RemoveAll(path)
	}
	err := os.MkdirAll(filepath.Dir(path), 0o700)
	if err == nil {
		err = disk.ReplaceDurably(path, append(data, seal(data)...))
	}
	if err != nil {
		return fmt.Errorf("cannot keep the environment for its checks: %w", disk.Explain(err))
	}
	return nil
}

func (c child) stepLink(kind launch.StepKind) string {
	return c.home.Step(c.id, string(kind))
}

func (c child) runFolder(kind launch.StepKind, run string) string {
	return c.home.StepRun(c.id, string(kind), run)
}

func (c child) Step(kind launch.StepKind) host.Terminal { return c.step(kind) }

func (c child) step(kind launch.StepKind) child {
	if kind != "" {
		latest, _ := os.Readlink(c.stepLink(kind))
		c.dir = filepath.Join(c.dir, home.StepsFolder, latest)
	}
	return c
}

func (c child) HasRun(kind launch.StepKind) bool { return pane.Started(c.step(kind).dir) }

func (c child) RunStep(ctx context.Context, plan launch.Plan, who host.Identity, s launch.Step, started func()) (tasks.Verdict, host.Link) {
	run := child{c.machine, c.id, c.runFolder(s.Kind, s.Run)}
	interrupted := tasks.Verdict{Interrupted: true, Reason: fmt.Sprintf("its %s was cut off", s.Kind)}
	if !pane.Started(run.dir) {
		if ctx.Err() != nil {
			return interrupted, nil
		}
		if err := c.startStep(run.dir, plan, who, s); err != nil {
			return tasks.Verdict{Code: "start_failed", Reason: fmt.Sprintf("its %s could not start: %v", s.Kind, err)}, nil
		}
	}
	started()
	over, finish := context.WithCancel(context.Background())
	defer finish()
	defer context.AfterFunc(ctx, func() { run.stop(over, s.Kind, plan.CloseGrace) })()
	link := run.awaitExit()
	verdict, given := step.ReadVerdict(run.dir)
	if !given {
		// What outlived its holder must not run beside the next run.
		_ = run.EndLeftovers(over, plan.CloseGrace)
		if verdict, given = step.ReadVerdict(run.dir); !given {
			verdict = interrupted
		}
	}
	output, _ := run.Read(outputLines)
	verdict.Output = strings.ToValidUTF8(strings.TrimRight(output[max(len(output)-outputBytes, 0):], "\n"), "")
	return verdict, link
}

func (c child) startStep(dir string, plan launch.Plan, who host.Identity, s launch.Step) error {
	link := c.stepLink(s.Kind)
	if latest, _ := os.Readlink(link); latest != filepath.Base(dir) {
		if err := c.prepareStep(dir, plan, who, s); err != nil {
			return err
		}
		if earlier := c.step(s.Kind); latest != "" {
			_ = earlier.EndLeftovers(context.Background(), plan.CloseGrace)
			_ = os.RemoveAll(earlier.dir)
		}
		// The link is made last. Once it is there, a holder may be reading the rest.
		if err := errors.Join(os.RemoveAll(link), os.Symlink(filepath.Base(dir), link)); err != nil {
			return err
		}
	}
	return pane.Start(dir, ownExe(plan))
}

// ownExe is this shepherd, which alone is sure to understand its orders, unless an upgrade has taken it away.
func ownExe(plan launch.Plan) string {
	exe, _ := system.Executable()
	if _, err := os.Stat(exe); err != nil {
		return plan.Exe
	}
	return exe
}

func (c child) prepareStep(dir string, plan launch.Plan, who host.Identity, s launch.Step) error {
	env, kept := c.Environment(plan)
	if !kept {
		return errors.New("its launch's environment is gone")
	}
	if err := checkFolder(plan.WorkDir()); err != nil && s.Kind != launch.ArrivalStep {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if err := (step.Order{Step: s, Dir: plan.WorkDir(), Worktree: plan.Worktree}).Write(dir); err != nil {
		return err
	}
	exe := ownExe(plan)
	env = env.With(c.identity(who)...).With(c.worktreeVariables(plan)...).With("PAGER=cat", "GIT_PAGER=cat")
	return pane.Prepare(dir, pane.Spec{
		Command: []string{exe, StepVerb, dir}, Path: exe, Dir: "/", Env: env, Cols: plan.Cols, Rows: plan.Rows, Umask: plan.Umask,
		LogLimit: plan.LogLimit, CloseGrace: plan.CloseGrace, Revive: c.revival(exe, env), Terminal: c.remembering(plan.Terminal),
	})
}

// awaitExit returns a nil link if the holder was lost.
func (c child) awaitExit() host.Link {
	for ; ; time.Sleep(time.Second) {
		link, err := pane.Adopt(c.dir)
		if err == nil {
			var status pane.Status
			for err == nil && status.Exit == nil {
				status, err = link.Next()
			}
			if err == nil {
				return link
			}
			_ = link.Close()
		}
		if errors.Is(err, pane.ErrLost) {
			return nil
		}
	}
}

// stop ends a step. A landing is first interrupted, which spares the git that is moving the person's files.
func (c child) stop(over context.Context, kind launch.StepKind, grace time.Duration) {
	pause := time.Duration(0)
	if _ = c.Wake(); (kind == launch.LandingStep || kind == launch.ArrivalStep) && c.Press(pane.Keys{Names: []string{"C-c"}}) == nil {
		pause = max(grace, time.Second)
	}
	for ; ; pause = time.Second {
		select {
		case <-over.Done():
			return
		case <-time.After(pause):
			_, _ = c.Wake(), c.End()
		}
	}
}

// stepLeftovers are the processes that its steps have left running, such as a server that set-up started.
func (c child) stepLeftovers() (pids []int) {
	for _, kind := range launch.StepKinds() {
		pids = append(pids, c.step(kind).Leftovers()...)
	}
	return pids
}
