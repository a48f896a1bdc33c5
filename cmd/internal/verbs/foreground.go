package verbs

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"syscall"

	"shepherd/internal/client"
	"shepherd/internal/host"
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

// runToEnd is "run --wait".
func runToEnd(in *invocation, request launch.Request, work session.Work) error {
	signals := make(chan os.Signal, 1)
	// What would end the command in a shell's foreground cancels the task, but for a lost terminal.
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	// This makes a write to a closed pipe an error, and no longer fatal.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	launched, err := in.launch(request, &work)
	if err != nil || launched == nil {
		return err
	}
	if launched.Task.State == tasks.Queued {
		hint(present.Verdict(*launched.Task))
	}
	ctx, stop := context.WithCancelCause(in.ctx)
	defer stop(nil)
	go func() { stop(signalled((<-signals).(syscall.Signal))) }()
	err = in.accompany(ctx, *launched, stop)
	cause, interrupted := errors.AsType[exitStatus](context.Cause(ctx))
	if !interrupted {
		return err
	}
	signal.Stop(signals)
	// It may have settled by itself meanwhile.
	if cancelled, err := call(in, wire.Cancel, wire.Refs{Refs: []string{launched.Task.ID}}); err == nil {
		hint(present.Verdict(cancelled[0]))
		_ = in.Collect(in.ctx, cancelled...)
	}
	return cause
}

// signalled is the status that a shell gives a command that the signal ended.
func signalled(s syscall.Signal) exitStatus { return exitStatus(128 + int(s)) }

// accompany shows a child's work until its task settles, and a command's until it has ended too.
func (in *invocation) accompany(ctx context.Context, launched wire.Launched, stop context.CancelCauseFunc) error {
	isCommand := !in.namesAgent()
	streams := isCommand && launched.Child.Harness == "" && !in.on("json")
	shown := make(chan error, 1)
	child := launched.Child
	go func() {
		var err error
		child, err = in.narrate(ctx, child, streams, stop)
		shown <- err
	}()
	waited, err := client.Call(ctx, in.Client, wire.Wait, wire.WaitRequest{Tasks: []string{launched.Task.ID}, Patient: true})
	if err != nil {
		return err
	}
	t, exitCode := waited.Tasks[0], waited.Tasks[0].ExitCode
	if isCommand && launched.Child.Harness == "" {
		if err := <-shown; err != nil {
			return err
		}
		exitCode = child.ExitCode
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
	return finalStatus(t, exitCode, isCommand)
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

// narrate says when a child needs the caller, and with streams copies its
// output. It returns the child once it has ended.
func (in *invocation) narrate(ctx context.Context, child wire.Child, streams bool, stop context.CancelCauseFunc) (wire.Child, error) {
	var copied chan error
	said := ""
	err := in.Follow(ctx, child.ID, func(now wire.Child) bool {
		child = now
		if streams && copied == nil && now.Started() {
			copied = make(chan error, 1)
			go func() {
				err := copyOutput(ctx, in.Host.Child(now.ID))
				if errors.Is(err, syscall.EPIPE) && errors.As(err, new(*fs.PathError)) {
					stop(signalled(syscall.SIGPIPE))
				}
				copied <- err
			}()
		}
		if need := present.Need(now, now.Parent); need != said {
			said = need
			hint(need)
		}
		return now.Ended()
	})
	if err == nil && copied != nil {
		err = naming(child, <-copied)
	}
	return child, err
}

func copyOutput(ctx context.Context, terminal host.Terminal) error {
	if isTerminal(os.Stdout) {
		return terminal.Logs(ctx, os.Stdout, true)
	}
	out := &lineEnds{to: os.Stdout}
	return errors.Join(terminal.Logs(ctx, out, true), out.flush())
}

// lineEnds undoes the pty's turning of "\n" into "\r\n".
type lineEnds struct {
	to io.Writer
	// owed is a "\r" at the end of a write, which the next may show to be a line end's.
	owed bool
}

func (l *lineEnds) Write(output []byte) (int, error) {
	if len(output) > 0 && output[0] != '\n' {
		if err := l.flush(); err != nil {
			return 0, err
		}
	}
	var body []byte
	body, l.owed = bytes.CutSuffix(output, []byte("\r"))
	_, err := l.to.Write(bytes.ReplaceAll(body, []byte("\r\n"), []byte("\n")))
	return len(output), err
}

func (l *lineEnds) flush() (err error) {
	if l.owed {
		l.owed = false
		_, err = io.WriteString(l.to, "\r")
	}
	return err
}
