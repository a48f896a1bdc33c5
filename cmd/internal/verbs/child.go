package verbs

import (
	"cmp"

	"github.com/urfave/cli/v2"

	"shepherd/internal/wire"
	"shepherd/tasks"
)

func doneVerb() verb {
	return verb{
		usage: "[TEXT]", most: 1, needs: needsHerd,
		summary:  "Settle this child's task, with TEXT as the result",
		details:  "The child lives on. If the task has a check, done returns at once, and a failure comes back as mail. Repeating an outcome exits 0; contradicting one, by another status or result, exits 1.",
		examples: []string{`shepherd done "3 faults, listed in review.md"`, "make 2>&1 | tail | shepherd done --status failed -"},
		flags: []cli.Flag{
			textFlag("status", "the `OUTCOME`: completed (default), failed or blocked"),
			textFlag("task", "settle it only if it is the task `ID`"),
			switchFlag("force", "complete it although a question is pending"),
		},
		run: func(in *invocation) error {
			result, err := in.textArg(0)
			if err != nil {
				return err
			}
			t, err := call(in, wire.Done, tasks.Completion{
				Task: in.text("task"), State: cmp.Or(tasks.State(in.text("status")), tasks.Completed), Result: result, Force: in.on("force"),
			})
			if err != nil {
				return err
			}
			if t.Phase == tasks.Checking || t.Phase == tasks.Landing {
				hint("the task is " + string(t.Phase) + "; if there is more to do, it comes back as a message")
			}
			return show(in, t, "")
		},
	}
}

func reportVerb() verb {
	return verb{
		usage: "(working | idle | needs_input) [TEXT]", least: 1, most: 2, first: reportable, needs: needsHerd,
		summary:  "State what this child's process is doing",
		details:  "From its first report on, a child's state is whatever it last reported.",
		examples: []string{`shepherd report needs_input "Deploy to production?"`},
		run: func(in *invocation) error {
			text, err := in.textArg(1)
			if err == nil {
				_, err = call(in, wire.Report, wire.ReportRequest{State: tasks.ProcessState(in.args[0]), Text: text})
			}
			return err
		},
	}
}
