package verbs

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"shepherd/internal/text/plain"
	"shepherd/internal/ui/present"
	"shepherd/internal/ui/session"
	"shepherd/internal/wire"
	"shepherd/tasks"
)

func cancelVerb() verb {
	return verb{
		usage: "(TASK… | --state STATE)", most: unlimited, first: liveChild, others: liveChild,
		summary:  "End tasks",
		details:  "A run's child is closed, and a lasting child is told. A queued task never starts.",
		examples: []string{"shepherd cancel tests", "shepherd cancel --state queued"},
		flags:    []cli.Flag{stateFlag("cancel", "every task in")},
		run:      cancel,
	}
}

func cancel(in *invocation) error {
	var cancelled []wire.Task
	states, err := in.statesOrNames()
	switch {
	case err != nil:
	case states == nil:
		cancelled, err = call(in, wire.Cancel, wire.Refs{Refs: in.args})
	default:
		if cancelled, err = call(in, wire.CancelIn, states); err == nil {
			hint("cancelled " + plain.Count(len(cancelled), "task"))
		}
	}
	if err != nil {
		return err
	}
	return show(in, cancelled, "")
}

func (in *invocation) selection() (wire.Selection, error) {
	if in.on("all") == (len(in.args) > 0) {
		return wire.Selection{}, in.misuse("give a name, or --all")
	}
	return wire.Selection{Refs: in.args, All: in.on("all")}, nil
}

func closeVerb() verb {
	return verb{
		usage: "(CHILD… | --all)", most: unlimited, first: liveChild, others: liveChild,
		summary: "End children, and cancel their tasks",
		details: "A child is asked to end, and killed after close_grace. Its results and output stay until they are cleared. " +
			"For a child that has ended, it ends the processes that the child left running.",
		examples: []string{"shepherd close reviewer"},
		flags:    []cli.Flag{switchFlag("all", "every child of the herd; inside a child, those below it")},
		run: func(in *invocation) error {
			which, err := in.selection()
			if err != nil {
				return err
			}
			closed, err := call(in, wire.Close, which)
			if err != nil {
				return err
			}
			return show(in, closed, "")
		},
	}
}

func clearVerb() verb {
	return verb{
		usage: "[TASK… | --state STATE | --all | --history]", most: unlimited, first: anyChild, others: anyChild,
		summary:  "Forget settled tasks and their ended children",
		details:  "By default it takes only the outcomes that you have collected. A child is kept if its worktree holds work that the target branch lacks, or someone's shell is there.",
		examples: []string{"shepherd clear", "shepherd clear --state completed", "shepherd clear --force auth"},
		flags: []cli.Flag{
			switchFlag("all", "every settled task, collected or not"),
			stateFlag("clear", "every task, collected or not, with its earlier attempts, in"),
			switchFlag("force", "also remove a worktree with work in it"),
			switchFlag("history", "forget what history lists, and nothing else"),
		},
		run: func(in *invocation) error {
			states, err := in.states()
			if err != nil {
				return err
			}
			if in.on("history") {
				return clearHistory(in)
			}
			if in.on("all") && len(in.args) > 0 {
				return in.misuse("give names or --all, not both")
			}
			cleared, err := call(in, wire.Clear, wire.ClearRequest{Selection: wire.Selection{Refs: in.args, All: in.on("all"), States: states}, Force: in.on("force")})
			if err != nil {
				return err
			}
			hint(cleared.Kept...)
			if err := show(in, cleared, ""); err != nil || len(cleared.Kept) == 0 || len(in.args) == 0 {
				return err
			}
			return exitStatus(wire.StatusRefused)
		},
	}
}

func rerunFlags() []cli.Flag {
	return []cli.Flag{listFlag("env", "set `KEY=VALUE` in its environment, which is otherwise yours"), limitFlag()}
}

func retryVerb() verb {
	return verb{
		usage: "(TASK… | --state STATE)", most: unlimited, first: anyChild, others: anyChild,
		summary: "Run settled tasks again, with the dependants that they blocked",
		details: "Each becomes a new task, in the same folder or worktree. Prints their ids, and names the variables that differ from last time. " +
			"With --state it names those that cannot be run again, retries the rest, and exits 1.",
		examples: []string{"shepherd retry tests", "shepherd retry --state failed --state timed_out"},
		flags:    append(rerunFlags(), stateFlag("retry", "every task whose latest attempt is in")),
		run: func(in *invocation) error {
			states, err := in.statesOrNames()
			if err != nil {
				return err
			}
			if in.LearnTerminal(); states != nil {
				return retryIn(in, states)
			}
			reran, err := in.Rerun(in.ctx, wire.Retry, wire.Selection{Refs: in.args}, session.Work{}, in.list("env"), "")
			if err != nil {
				return err
			}
			return in.showRetries(reran)
		},
	}
}

func retryIn(in *invocation, states []tasks.State) error {
	reran, err := in.RetryIn(in.ctx, states, in.list("env"))
	if err != nil && reran.Tasks == nil {
		return err
	} else if reran.Tasks == nil && reran.Skipped == nil {
		hint("no task is " + strings.Join(in.list("state"), " or "))
	}
	if err = cmp.Or(err, in.showRetries(reran)); err == nil && reran.Skipped != nil {
		return exitStatus(wire.StatusRefused)
	}
	return err
}

func (in *invocation) showRetries(reran wire.Reran) error {
	const most = 10
	for _, notes := range [][]string{reran.Notes, reran.Skipped} {
		if hint(notes[:min(len(notes), most)]...); len(notes) > most {
			hint(fmt.Sprintf("and %d more", len(notes)-most))
		}
	}
	if slices.ContainsFunc(reran.Tasks, func(t wire.Task) bool { return t.Code == "paused" }) {
		hint(present.QueuePaused)
	}
	return showEach(in, reran.Tasks, func(t wire.Task) string { return t.ID })
}

func resumeVerb() verb {
	return verb{
		usage: "(CHILD [TEXT] | --all)", most: 2, first: anyChild,
		summary: "Bring back an ended or lost child",
		details: "An agent continues its conversation in the same folder and on the same account, with TEXT as a new task; a command is started again. " +
			"Prints the id of each new task, and of each new child that has none.",
		examples: []string{`shepherd resume reviewer "Now check the tests"`, "shepherd resume --all"},
		flags: slices.Concat([]cli.Flag{
			switchFlag("all", "all that a reboot took: the children, their unread mail and their tasks"),
			textFlag("label", "describe the new task in rows as `TEXT`"),
			spanFlag("timeout", "end the new task as timed_out after `D`"),
			listFlag("after", "hold the new task until `TASK` completes"),
			landFlag(), placeFlag(), openFlag(),
		}, queueFlags(), checkFlags(), rerunFlags()),
		run: resume,
	}
}

func resume(in *invocation) error {
	which, err := in.selection()
	if err != nil {
		return err
	}
	work, err := in.work(1)
	if err != nil {
		return err
	}
	if work.Text == "" && (work.Label != "" || work.HasTerms()) {
		return in.misuse("--label, --timeout and --after are for a new task, which needs TEXT, and so are the other task flags")
	} else if which.All && in.on("open") {
		return in.misuse("--open takes one child")
	} else if err := in.checkOpenable(in.text("in")); err != nil {
		return err
	}
	which.Refs = which.Refs[:min(len(which.Refs), 1)]
	in.LearnTerminal()
	reran, err := in.Rerun(in.ctx, wire.Resume, which, work, in.list("env"), in.text("in"))
	if err != nil {
		return err
	}
	var ids []string
	for _, child := range reran.Children {
		if child.Task == nil && child.LastTask == nil {
			ids = append(ids, child.ID)
		}
	}
	for _, t := range reran.Tasks {
		ids = append(ids, t.ID)
		in.hintHeld(t)
	}
	if hint(slices.Concat(reran.Notes, reran.Skipped)...); ids == nil && reran.Skipped == nil {
		hint(fmt.Sprintf("no child in herd %s was lost", in.Herd))
	}
	switch err := show(in, reran, strings.Join(ids, "\n")); {
	case err != nil:
		return err
	case reran.Skipped != nil:
		return exitStatus(wire.StatusRefused)
	case in.on("open") && len(reran.Children) > 0:
		return in.openNew(reran.Children[0], in.text("in"))
	default:
		return nil
	}
}
