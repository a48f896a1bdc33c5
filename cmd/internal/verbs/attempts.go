package verbs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"

	"shepherd/internal/host"
	"shepherd/internal/ui/present"
	"shepherd/internal/wire"
	"shepherd/pane"
)

// followAttempts follows each child that the task has, in turn, and returns the last once it has ended.
func (f *foreground) followAttempts(ctx context.Context, task string, child wire.Child) (wire.Child, error) {
	for {
		ended, err := f.followChild(ctx, child)
		if err != nil || ended.ReplacedBy == "" {
			return ended, err
		}
		// What "retry" makes of a settled task is another task.
		now, err := call(f.invocation, wire.Tasks, wire.TasksRequest{Only: []string{task}})
		if err != nil || len(now) == 0 || now[0].ChildID == ended.ID {
			return ended, err
		}
		if child.ID = ended.ReplacedBy; ended.ExitCode != nil {
			f.note(fmt.Sprintf("%s ended with status %d, and will run again", ended.Name, *ended.ExitCode))
		}
	}
}

// followChild says when a child needs the caller, and carries its input and
// output. It returns the child once that has ended, and its task has settled or moved on.
func (f *foreground) followChild(ctx context.Context, child wire.Child) (wire.Child, error) {
	var copied chan error
	said := ""
	err := f.Follow(ctx, child.ID, func(now wire.Child) bool {
		child = now
		if copied == nil && now.Started() {
			copied = make(chan error, 1)
			go func() { copied <- f.carry(ctx, f.Host.Child(now.ID)) }()
		}
		if need := present.Need(now, now.Parent); need != said {
			said = need
			hint(need)
		}
		if f.withholdsInput() {
			f.unpassed.observe(now)
		}
		return now.Ended() && (now.Task == nil || now.ReplacedBy != "")
	})
	if err != nil && !child.Ended() {
		return child, err
	} else if copied == nil {
		return child, nil
	}
	if err = <-copied; errors.Is(err, pane.ErrUnreachable) && child.ExitCode != nil {
		return child, fmt.Errorf("the output is cut short, as the link to %s broke, but %s ended with status %d; read all of it with: shepherd logs %[2]s",
			child.Host, child.Name, *child.ExitCode)
	}
	return child, naming(child, err)
}

func (f *foreground) withholdsInput() bool { return f.isCommand && f.request.Stdin == "" }

// carry returns once all of a child's output is shown.
func (f *foreground) carry(ctx context.Context, child host.Child) (err error) {
	if f.pipes.input != nil {
		go f.pipes.feed(ctx, f.linger, f.stop, child)
	} else if f.withholdsInput() {
		defer f.unpassed.started(child, f.request.NoTTY)()
	}
	var stdout io.Writer = os.Stdout
	if !f.request.NoTTY && !isTerminal(os.Stdout) {
		undone := &lineEnds{to: os.Stdout}
		defer func() { err = errors.Join(err, undone.flush()) }()
		stdout = undone
	}
	switch isWaiter := f.pipes.leave != nil; {
	case isWaiter && f.streams:
		err = child.Output(ctx, stdout, os.Stderr)
	case isWaiter:
		err = child.Output(ctx, io.Discard, io.Discard)
	case f.streams:
		err = child.Logs(ctx, stdout, true)
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok && errors.Is(err, syscall.EPIPE) {
		f.stop(signalled(syscall.SIGPIPE))
	} else if ok && f.pipes.leave != nil {
		f.stop(fmt.Errorf("cannot pass on the output: %w", failed.Err))
	} else if err != nil && ctx.Err() == nil {
		f.pipes.close() // or the command would wait for ever
	}
	return err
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
