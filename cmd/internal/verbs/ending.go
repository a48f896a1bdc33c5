package verbs

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"shepherd/internal/ui/present"
	"shepherd/internal/ui/session"
	"shepherd/internal/wire"
)

func cancelVerb() verb {
	return verb{
		name: "cancel", usage: "TASK…", least: 1, most: unlimited, first: liveChild, others: liveChild,
		summary:  "End tasks",
		details:  "A run's child is closed, and a lasting child is told. A queued task never starts.",
		examples: []string{"shepherd cancel tests"},
		run: func(in *invocation) error {
			cancelled, err := call(in, wire.Cancel, wire.Refs{Refs: in.args})
			if err != nil {
				return err
			}
			return show(in, cancelled, "")
		},
	}
}

func (in *invocation) selection() (wire.Selection, error) {
	if in.on("all") == (len(in.args) > 0) {
		return wire.Selection{}, in.misuse("give a name, or --all")
	}
	return wire.Selection{Refs: in.args, All: in.on("all")}, nil
}

func closeVerb() verb {
	return verb{
		name: "close", usage: "(CHILD… | --all)", most: unlimited, first: liveChild, others: liveChild,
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
		name: "clear", usage: "[TASK… | --all | --history]", most: unlimited, first: anyChild, others: anyChild,
		summary:  "Forget settled tasks and their ended children",
		details:  "By default it takes only the outcomes that you have collected. A child is kept if its worktree holds work that the target branch lacks, or someone's shell is there.",
		examples: []string{"shepherd clear", "shepherd clear --force auth"},
		flags: []cli.Flag{
			switchFlag("all", "every settled task, collected or not"),
			switchFlag("force", "also remove a worktree with work in it"),
			switchFlag("history", "forget what history lists, and nothing else"),
		},
		run: func(in *invocation) error {
			if in.on("history") {
				return clearHistory(in)
			}
			if in.on("all") && len(in.args) > 0 {
				return in.misuse("give names or --all, not both")
			}
			cleared, err := call(in, wire.Clear, wire.ClearRequest{Selection: wire.Selection{Refs: in.args, All: in.on("all")}, Force: in.on("force")})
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
		name: "retry", usage: "TASK…", least: 1, most: unlimited, first: anyChild, others: anyChild,
		summary:  "Run settled tasks again, with the dependants that they blocked",
		details:  "Each becomes a new task, in the same folder or worktree. Prints their ids, and names the variables that differ from last time.",
		examples: []string{"shepherd retry tests"},
		flags:    rerunFlags(),
		run: func(in *invocation) error {
			in.LearnTerminal()
			reran, err := in.Rerun(in.ctx, wire.Retry, wire.Selection{Refs: in.args}, session.Work{}, in.list("env"), "")
			if err != nil {
				return err
			}
			hint(reran.Notes...)
			return showEach(in, reran.Tasks, func(t wire.Task) string { return t.ID })
		},
	}
}

func resumeVerb() verb {
	return verb{
		name: "resume", usage: "(CHILD [TEXT] | --all)", most: 2, first: anyChild,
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
		if ids = append(ids, t.ID); t.Reason != "" {
			hint(present.Verdict(t))
		}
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
