package verbs

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"shepherd/internal/client"
	"shepherd/internal/launch"
	"shepherd/internal/ui/present"
	"shepherd/internal/ui/session"
	"shepherd/internal/wire"
	"shepherd/tasks"
)

const statusOwnFailure = 125

// ownFailure keeps a failure of "run --wait" apart from the statuses of its command.
func (in *invocation) ownFailure(err error) error {
	if _, silent := errors.AsType[exitStatus](err); err == nil || silent || !in.verb.launches || !in.on("wait") {
		return err
	}
	return wire.Fail(statusOwnFailure, "%v", err)
}

// foreground is one "run --wait".
type foreground struct {
	*invocation
	request  launch.Request
	pipes    pipes
	unpassed unpassedInput
	// isCommand means that no agent is at work, and streams that its output is shown as it comes.
	isCommand, streams bool
	// stop has the task cancelled, and linger outlasts that.
	stop   context.CancelCauseFunc
	linger context.Context
}

// runToEnd is "run --wait".
func runToEnd(in *invocation, request launch.Request, work session.Work) error {
	linger, end := context.WithCancel(in.ctx)
	defer end()
	ctx, stop := context.WithCancelCause(linger)
	defer stop(nil)
	f := &foreground{invocation: in, request: request, pipes: pipes{waits: true, repeats: work.Retries > 0}, stop: stop, linger: linger}
	defer f.pipes.close()
	// This makes a write to a closed pipe an error, and no longer fatal.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	// What would end the command in a shell's foreground cancels the task, but for a lost terminal.
	var restoreSignals func()
	f.pipes.connected = func() { restoreSignals = stopOnSignal(ctx, stop, syscall.SIGINT, syscall.SIGTERM) }
	launched, err := in.launchWith(&f.pipes, request, &work)
	if err != nil || launched == nil {
		return err
	}
	if launched.Task.State == tasks.Queued {
		f.note(present.Verdict(*launched.Task))
	}
	f.isCommand = !in.namesAgent() && launched.Child.Harness == ""
	f.streams = f.isCommand && !in.on("json")
	if err = f.accompany(ctx, *launched); ctx.Err() == nil {
		return err
	}
	// One signal may come late or twice, as from timeout(1). Only a person's second Ctrl-C should give up on the cancel.
	time.AfterFunc(time.Second, restoreSignals)
	// It may have settled by itself meanwhile.
	if cancelled, err := call(in, wire.Cancel, wire.Refs{Refs: []string{launched.Task.ID}}); err == nil {
		hint(present.Verdict(cancelled[0]))
		_ = in.Collect(in.ctx, cancelled...)
	}
	return context.Cause(ctx)
}

// signalled is the status that a shell gives a command that the signal ended.
func signalled(s syscall.Signal) exitStatus { return exitStatus(128 + int(s)) }

// note is a hint that a file or program is spared, if it is to get the command's own standard error.
func (f *foreground) note(text string) {
	if !f.request.NoTTY || isTerminal(os.Stderr) {
		hint(text)
	}
}

// accompany shows a child's work until its task settles, and a command's until it has ended too.
func (f *foreground) accompany(ctx context.Context, launched wire.Launched) error {
	in, streams := f.invocation, f.streams
	shown := make(chan error, 1)
	var last wire.Child
	go func() {
		var err error
		last, err = f.followAttempts(ctx, launched.Task.ID, launched.Child)
		shown <- err
	}()
	waited, err := client.Call(ctx, in.Client, wire.Wait, wire.WaitRequest{Tasks: []string{launched.Task.ID}, Patient: true})
	if err != nil {
		return err
	}
	t, exitCode := waited.Tasks[0], waited.Tasks[0].ExitCode
	if f.isCommand {
		select {
		case err = <-shown:
		case <-ctx.Done(): // the output's reader may have stalled
			err = ctx.Err()
		}
		if err != nil {
			return err
		}
		exitCode = last.ExitCode
	}
	if !streams {
		if err := show(in, t, t.Result); err != nil {
			return err
		}
	}
	if streams && t.Code == "setup_failed" {
		hintLines(t.Result)
	} else if streams && t.Code == "check_failed" {
		hintLines(t.Check.Output)
	}
	hintOutcome(t)
	if err := in.Collect(ctx, t); err != nil {
		return err
	}
	return finalStatus(t, exitCode, !in.namesAgent())
}

func finalStatus(t wire.Task, exitCode *int, isCommand bool) error {
	status := wire.StatusRefused
	switch {
	case t.State == tasks.TimedOut:
		status = wire.StatusTimeout
	case t.Code == "check_failed" && (exitCode == nil || *exitCode == 0):
	case t.State == tasks.Cancelled, t.Code == "setup_failed", t.StartedAt.IsZero() && exitCode == nil, isCommand && t.State != tasks.Completed && exitCode == nil:
		status = statusOwnFailure
	case isCommand && exitCode != nil && (*exitCode != 0 || t.State == tasks.Completed):
		return exitStatus(*exitCode)
	case t.State == tasks.Completed:
		return nil
	}
	complain(errors.New(present.Verdict(t)))
	return exitStatus(status)
}
