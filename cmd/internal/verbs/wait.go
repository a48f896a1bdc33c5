package verbs

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"shepherd/internal/text/expression"
	"shepherd/internal/ui/present"
	"shepherd/internal/ui/session"
	"shepherd/internal/wire"
	"shepherd/pane"
	"shepherd/tasks"
)

func waitVerb() verb {
	return verb{
		usage: "[TASK…] | CHILD (--output REGEX | --state STATE)", most: unlimited, first: anyChild, others: anyChild, needs: needsHerd,
		summary: "Wait for tasks, and print their results",
		details: "With no TASK it waits for all of yours that are not collected. It prints and collects the outcomes in the order given, " +
			"one named task's as its result alone, and exits 1 if any did not complete. It exits 3, saying what to do, " +
			"when a question for you is pending or one of the tasks or their dependencies needs input.\n\n" +
			"With --output or --state it waits for one child instead, and exits 1 if that ends first.",
		examples: []string{"shepherd wait auth billing --timeout 30m", "shepherd wait --any", "shepherd wait server --output 'listening on'"},
		flags: []cli.Flag{
			switchFlag("any", "return with the first that settles"),
			switchFlag("fail-fast", "return with the first that does not complete; the others go on"),
			spanFlag("timeout", "give up after `D`, with status 124; the tasks go on"),
			switchFlag("patient", "keep waiting when you are needed"),
			textFlag("output", "until the child prints a line that matches `REGEX`, or has done so"),
			textFlag("state", "until its process is in `STATE`: "+strings.Join(session.ProcessStates(), ", ")),
		},
		run: wait,
	}
}

func wait(in *invocation) error {
	switch forOutput, forState := in.flags.IsSet("output"), in.flags.IsSet("state"); {
	case !forOutput && !forState:
		return waitForTasks(in)
	case forOutput && forState || len(in.args) != 1 || in.on("any") || in.on("fail-fast"):
		return in.misuse("give one child, and --output or --state")
	case forOutput:
		return waitForOutput(in)
	default:
		return waitForState(in)
	}
}

func waitForTasks(in *invocation) error {
	waited, err := in.Wait(in.ctx, session.Wait{
		Refs: in.args, Any: in.on("any"), FailFast: in.on("fail-fast"), Patient: in.on("patient"), Timeout: in.span("timeout"), Progress: in.showProgress,
	})
	switch {
	case err != nil:
		return err
	case len(waited.IDs) == 0:
		hint("you have no task to wait for")
		return showEach(in, []wire.Task{}, present.Outcome)
	case waited.Needed != "":
		return wire.Fail(wire.StatusNeeded, "%s", waited.Needed)
	case len(in.args) == 1 && !in.on("json"):
		err = in.printResult(waited.Tasks[0])
	default:
		if err = showEach(in, waited.Tasks, present.Outcome); len(waited.IDs) > 1 && !in.on("json") && !in.on("any") {
			hint(waited.Totals())
		}
	}
	if err == nil {
		err = in.Collect(in.ctx, waited.Tasks...)
	}
	if err == nil && slices.ContainsFunc(waited.Tasks, func(t wire.Task) bool { return t.State != tasks.Completed }) {
		return exitStatus(wire.StatusRefused)
	}
	return err
}

// printResult leaves standard output to the result alone.
func (in *invocation) printResult(t wire.Task) error {
	err := in.print(t.Result)
	hint(present.Cut(t))
	if hintOutcome(t); t.State != tasks.Completed {
		hint(present.Verdict(t))
	}
	return err
}

// hintOutcome says where a task's work is, and what stands behind its having completed.
func hintOutcome(t wire.Task) {
	if hint(present.Worktree(t)); present.Assurance(t) != "" {
		hint(present.Verdict(t))
	}
}

func waitForState(in *invocation) error {
	state := in.text("state")
	if !slices.Contains(session.ProcessStates(), state) {
		return wire.Misuse("no process state %q; use one of: %s", state, strings.Join(session.ProcessStates(), ", "))
	}
	in.Client = in.Within(in.span("timeout"))
	child, err := in.Child(in.ctx, in.args[0])
	if err != nil {
		return err
	}
	defer in.mentionPauseOf(child)()
	request := wire.StateRequest{Child: child.ID, States: []tasks.ProcessState{tasks.ProcessState(state)}}
	if child, err = call(in, wire.AwaitState, request); err != nil {
		return err
	}
	if !child.IsIn(request.States[0]) {
		return fmt.Errorf("%s ended (%s) before it was %s", child.Name, child.State, state)
	}
	return show(in, child, "")
}

func waitForOutput(in *invocation) error {
	if err := expression.Check(in.text("output")); err != nil {
		return wire.Misuse("--output: %v", err)
	}
	pattern := regexp.MustCompile(in.text("output"))
	var cancel context.CancelFunc
	if timeout := in.span("timeout"); timeout > 0 {
		in.ctx, cancel = context.WithTimeout(in.ctx, timeout)
	} else {
		in.ctx, cancel = context.WithCancel(in.ctx)
	}
	defer cancel()
	var match struct {
		Line string `json:"line"`
	}
	if child, err := in.Child(in.ctx, in.args[0]); err == nil {
		defer in.mentionPauseOf(child)()
	}
	child, err := in.Started(in.ctx, in.args[0])
	if err == nil && !child.Started() {
		err = pane.ErrEnded
	} else if err == nil {
		// The holder does the watching; this call only lets the registry know that the caller blocks.
		go func() { _, _ = call(in, wire.AwaitState, wire.StateRequest{Child: child.ID}) }()
		match.Line, err = in.Host.Child(child.ID).AwaitOutput(in.ctx, pattern)
	}
	switch {
	case err == nil:
		return show(in, match, match.Line)
	case in.ctx.Err() != nil:
		return wire.Fail(wire.StatusTimeout, "timed out: %s has printed no match for %q", in.args[0], pattern)
	case errors.Is(err, pane.ErrEnded), errors.Is(err, pane.ErrLost):
		return fmt.Errorf("%s ended with no match for %q", child.Name, pattern)
	default:
		return naming(child, err)
	}
}
