package verbs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync/atomic"

	"github.com/urfave/cli/v2"
	"golang.org/x/sys/unix"

	"shepherd/internal/launch"
	"shepherd/internal/ui/session"
	"shepherd/internal/wire"
	"shepherd/pane"
)

func logsVerb() verb {
	return verb{
		usage: "(CHILD… | --all)", most: unlimited, first: anyChild, others: anyChild,
		summary: "Print children's output",
		details: "One child's is raw, with its escape sequences. Several children's come as whole lines, each behind its child's name. " +
			"Only the last log_limit bytes are kept. The runs before a restart or a retry by --retries come first. " +
			"With --json, each piece is an object with a text field. Until a child has started, its output is that of its worktree's set-up.",
		examples: []string{"shepherd logs tests -f", "shepherd logs --all -f --lines 10", "shepherd logs build --plain > build.txt", "shepherd logs cart --step check"},
		flags: []cli.Flag{
			followFlag(), stepFlag(),
			switchFlag("all", "every child of the herd, and with --follow those that come later"),
			switchFlag("plain", "text as the terminal showed it, without escape sequences"),
			countFlag("lines", "only the last `N` lines of each", "n"),
		},
		run: logs,
	}
}

func logs(in *invocation) error {
	step, err := in.step()
	if err != nil {
		return err
	}
	all, err := in.runsToShow(step)
	if err != nil {
		return err
	}
	several := len(in.args) != 1
	out := session.Output{
		LogOptions: pane.LogOptions{Follow: in.on("follow"), Lines: several || in.on("plain"), Styled: !in.on("plain")},
		Step:       step,
	}
	if in.flags.IsSet("lines") {
		out.Last = new(in.count("lines"))
	}
	ctx, stop := context.WithCancelCause(in.ctx)
	defer stop(nil)
	if out.Follow {
		go stopOnceUnread(stop)
	}
	switch {
	case several:
		out.To = newSharedOutput(all, in.on("json"), stop).writer
	case in.on("json"):
		out.To = func(wire.Child) io.Writer { return &jsonPieces{} }
	default:
		out.To = func(wire.Child) io.Writer { return os.Stdout }
	}
	var incomplete atomic.Bool
	failed := func(child wire.Child, err error) {
		if in.on("all") && errors.Is(err, session.ErrCleared) {
			return
		}
		incomplete.Store(true)
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			err = fmt.Errorf("%s: %w", child.Name, err)
		}
		complain(naming(child, err))
	}
	switch {
	case !several:
		err = naming(all[0].Latest(), in.CopyLogs(ctx, all[0], out))
	case in.on("all") && out.Follow && out.Step == "":
		err = in.FollowHerd(ctx, all, out, failed)
	default:
		in.CopyEach(ctx, all, out, failed)
	}
	switch cause := context.Cause(ctx); {
	case errors.Is(cause, errUnread):
		return nil
	case cause != nil:
		return cause
	case err == nil && incomplete.Load():
		return exitStatus(wire.StatusRefused)
	}
	return err
}

func (in *invocation) runsToShow(step launch.StepKind) ([]session.Runs, error) {
	if in.on("all") == (len(in.args) > 0) {
		return nil, in.misuse("name children, or give --all")
	}
	lacksStep := func(runs session.Runs) bool { return step != "" && !in.Host.Child(runs.Latest().ID).HasRun(step) }
	if in.on("all") {
		all, err := in.AllRuns(in.ctx)
		return slices.DeleteFunc(all, lacksStep), err
	}
	all, err := in.RunsOf(in.ctx, in.args)
	if at := slices.IndexFunc(all, lacksStep); at >= 0 {
		return nil, fmt.Errorf("%s has had no %s", all[at].Latest().Name, step)
	}
	return all, err
}

var errUnread = errors.New("standard output has no reader")

// stopOnceUnread lets "logs -f web | head -1" end although web says no more.
func stopOnceUnread(stop context.CancelCauseFunc) {
	output := []unix.PollFd{{Fd: int32(unix.Stdout)}}
	for {
		if _, err := unix.Poll(output, -1); !errors.Is(err, unix.EINTR) {
			break
		}
	}
	if output[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0 {
		stop(errUnread)
	}
}
