package verbs

import (
	"bufio"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"shepherd/internal/text/plain"
	"shepherd/internal/ui/present"
	"shepherd/internal/wire"
)

func lsVerb() verb {
	return verb{
		needs:   needsHerd,
		summary: "List the children, those that need you first",
		details: "A row has the child's name, its label, where its task stands, what its process is doing, the time taken, " +
			"and its last activity or result. Rows fit the terminal, or $COLUMNS. " +
			"A terminal shows the live children, the 20 that ended last and failures that were not collected, and counts the rest; a pipe and --json get all.",
		examples: []string{"shepherd ls", "shepherd ls --state failed", "shepherd ls --json | jq -r '.[] | select(.task.stale) | .name'"},
		flags:    []cli.Flag{allHerdsFlag(), stateFlag("ls", "only those whose task or process is in")},
		run:      ls,
	}
}

// endedOnTerminal is how many ended children ls shows a person.
const endedOnTerminal = 20

func ls(in *invocation) error {
	states, err := in.states()
	if err != nil {
		return err
	}
	style := in.style(os.Stdout)
	request := wire.RowsRequest{Scope: in.scope(), Width: width(os.Stdout), Format: style.Format, ASCII: style.ASCII, Whole: true}
	if isTerminal(os.Stdout) {
		request.Ended, request.Whole = endedOnTerminal, false
	}
	var rows []string
	if !in.on("json") && states == nil {
		if rows, err = call(in, wire.Rows, request); err != nil {
			return err
		}
	}
	if rows == nil {
		children, err := in.ChildrenIn(in.ctx, in.scope(), states)
		if err != nil {
			return err
		} else if in.on("json") {
			return printJSON(children)
		}
		rows = present.List(in.Host, wire.Snapshot{Children: children}, request)
	}
	if states != nil {
		// These rows may be counted, or passed to another verb.
		defer hintLines(in.pauseNote())
	} else if note := in.pauseNote(); note != "" {
		rows = append(rows, note)
	} else if len(rows) == 0 && isTerminal(os.Stdout) {
		hint("no children in herd " + in.Herd + "; start one with: shepherd run -- COMMAND")
	}
	return printStyled(strings.Join(rows, "\n"))
}

func statusVerb() verb {
	return verb{
		usage: "CHILD", least: 1, most: 1, first: anyChild, needs: needsHerd,
		summary:  "Say what a child's process is doing and where its task stands",
		examples: []string{"shepherd status scout", "shepherd status scout --json | jq .task.waitingOn"},
		run: func(in *invocation) error {
			child, err := in.Child(in.ctx, in.args[0])
			if err != nil {
				return err
			}
			return show(in, child, present.Status(child))
		},
	}
}

func whyVerb() verb {
	return verb{
		usage: "(CHILD | TASK | MESSAGE)", least: 1, most: 1, first: anyChild,
		summary:  "Follow what something waits on, to the command that would free it",
		examples: []string{"shepherd why scout"},
		run: func(in *invocation) error {
			chain, err := call(in, wire.Why, wire.Ref{Ref: in.args[0]})
			if err != nil {
				return err
			}
			links, arrow := slices.Clone(chain.Links), " → "
			if chain.Remedy != "" {
				links = append(links, chain.Remedy)
			}
			if in.Settings.ASCII {
				arrow = " -> "
			}
			return show(in, chain, strings.Join(links, arrow))
		},
	}
}

func tasksVerb() verb {
	return verb{
		summary:  "List every task that is not cleared",
		examples: []string{"shepherd tasks --uncollected", "shepherd tasks --state failed --json"},
		flags:    []cli.Flag{switchFlag("uncollected", "only outcomes that nobody has collected"), stateFlag("tasks", "only the latest attempts, in")},
		run: func(in *invocation) error {
			states, err := in.states()
			if err != nil {
				return err
			}
			all, err := in.TasksIn(in.ctx, in.on("uncollected"), states)
			if err != nil {
				return err
			}
			return showTable(in, all, func(t wire.Task) []string { return []string{t.ID, t.Child, string(t.State), t.Label} })
		},
	}
}

func resultVerb() verb {
	return verb{
		usage: "TASK", least: 1, most: 1, first: anyChild, needs: needsHerd,
		summary:  "Print a task's result, and mark it collected",
		details:  "It exits 1 if the task has not settled. How it ended, and its worktree, go to standard error.",
		examples: []string{"shepherd result reviewer > review.md"},
		run: func(in *invocation) error {
			t, err := call(in, wire.Result, wire.Ref{Ref: in.args[0]})
			switch {
			case err != nil:
			case !t.State.Settled():
				err = fmt.Errorf("%s's task is still %s; wait for it with: shepherd wait %s", t.Child, t.State, in.args[0])
			case in.on("json"):
				err = printJSON(t)
			default:
				err = in.printResult(t)
			}
			if err != nil {
				return err
			}
			return in.Collect(in.ctx, t)
		},
	}
}

func eventsVerb() verb {
	return verb{
		summary:  "Print the herd's event log, a JSON object a line",
		examples: []string{`shepherd events -f | jq 'select(.type == "task.settled")'`},
		flags:    []cli.Flag{followFlag(), countFlag("since", "only those after the one numbered `SEQ`")},
		run:      events,
	}
}

func followFlag() cli.Flag { return switchFlag("follow", "keep printing as more comes", "f") }

func events(in *invocation) error {
	op, request := wire.Events, wire.EventsRequest{Since: uint64(in.count("since"))}
	if in.on("follow") {
		op = wire.FollowEvents
	}
	out := bufio.NewWriter(os.Stdout)
	for encoder := plain.JSONEncoder(out); ; in.Passive = in.on("follow") {
		batch, err := call(in, op, request)
		if err != nil || len(batch) == 0 {
			return err
		}
		for _, event := range batch {
			if err := encoder.Encode(event); err != nil {
				return err
			}
			request.Since = event.Seq
		}
		if err := out.Flush(); err != nil {
			return err
		}
	}
}
