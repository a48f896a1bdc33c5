package verbs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"shepherd/internal/host"
	"shepherd/internal/launch"
	"shepherd/internal/wire"
)

// maxCopiedFile is the largest file that "run --wait" keeps a copy of, for a retry. A larger one goes straight through.
const maxCopiedFile = 64 << 20

// pipes is the caller's end of a command's --stdin and --no-tty.
type pipes struct {
	// waits means that the caller stays for the output, and repeats that the command may run several times.
	waits, repeats bool
	// connected, if set, is called once nothing more can block before the launch.
	connected func()

	// input is set if it is to be fed to the command as that reads it.
	input   *os.File
	witness *witness
	// kept is told whether the launch was made.
	kept  func(launched bool)
	leave func()
}

// connect readies the host for a launch that has passed its checks.
func (p *pipes) connect(ctx context.Context, on host.Host, plan *launch.Plan) (err error) {
	if plan.Stdin != "" {
		if err := p.takeInput(ctx, on, plan); err != nil {
			return err
		}
	}
	if p.waits && (plan.Stdin != "" || plan.NoTTY) {
		plan.Waiter, p.leave, err = on.AddWaiter()
	}
	if p.connected != nil {
		p.connected()
	}
	return err
}

// start makes a planned launch, with its input.
func (p *pipes) start(in *invocation, planned wire.LaunchRequest) (launched wire.Launched, err error) {
	if err = p.connect(in.ctx, in.Host, &planned.Plan); err == nil {
		in.LearnTerminal()
		launched, err = in.Launch(in.ctx, planned)
	}
	if p.kept != nil {
		p.kept(err == nil)
	}
	return launched, err
}

func (p *pipes) takeInput(ctx context.Context, on host.Host, plan *launch.Plan) (err error) {
	input := os.Stdin
	if plan.Stdin != launch.CallersInput {
		if input, err = os.Open(plan.Stdin); err != nil {
			return wire.Misuse("cannot read the input: %v", err)
		}
	}
	info, err := input.Stat()
	if err != nil {
		return wire.Misuse("cannot read the input: %v", err)
	}
	var watching *witness
	if !info.Mode().IsRegular() {
		if watching, err = startWitness(); err != nil {
			return fmt.Errorf("cannot watch the input: %w", err)
		}
	}
	if p.waits && !p.repeats && (!info.Mode().IsRegular() || info.Size() > maxCopiedFile) {
		p.input, p.witness = input, watching
		return nil
	}
	defer watching.close()
	if isTerminal(input) {
		hint("type the command's input, and end it with Ctrl-D")
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	restoreSignals := stopOnSignal(ctx, stop, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	if plan.Input, p.kept, err = on.KeepInput(ctx, input); err != nil {
		return fmt.Errorf("cannot keep the input: %w", err)
	}
	// The signal itself may be still to come, and must not cut short the removal of the copy.
	if err = cmp.Or(watching.interruption(), context.Cause(ctx)); err == nil {
		restoreSignals()
	}
	return err
}

// stopOnSignal ends ctx with the status that one of the signals would have given this process.
func stopOnSignal(ctx context.Context, stop context.CancelCauseFunc, which ...os.Signal) (undo func()) {
	signals := make(chan os.Signal, 1)
	for _, s := range which {
		if s != syscall.SIGHUP || !signal.Ignored(s) { // as under nohup
			signal.Notify(signals, s)
		}
	}
	go func() {
		select {
		case s := <-signals:
			stop(signalled(s.(syscall.Signal)))
		case <-ctx.Done():
		}
	}()
	return func() { signal.Stop(signals) }
}

// close lets the command go on without this caller.
func (p *pipes) close() {
	p.witness.close()
	if p.leave != nil {
		p.leave()
	}
}

// feed passes the input on until it ends, or the run is stopped. A command that is about
// to be cancelled must not see an end of its input and complete, so that lasts until linger ends.
func (p *pipes) feed(run, linger context.Context, stop context.CancelCauseFunc, child host.Pipes) {
	err := child.Feed(linger, untilStopped{run, stop, p.input, p.witness})
	if err == nil {
		_ = p.input.Close() // so its writer learns that nobody reads
	} else {
		stop(fmt.Errorf("cannot pass on the input: %w", err))
	}
}

// untilStopped hides the end of an input whose writer died of the same Ctrl-C.
type untilStopped struct {
	run     context.Context
	stop    context.CancelCauseFunc
	from    io.Reader
	witness *witness
}

func (u untilStopped) Read(p []byte) (int, error) {
	n, err := u.from.Read(p)
	if !errors.Is(err, io.EOF) {
		return n, err
	}
	if cause := u.witness.interruption(); cause != nil {
		u.stop(cause)
	}
	return n, cmp.Or(u.run.Err(), err)
}
