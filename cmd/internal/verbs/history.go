package verbs

import (
	"os"
	"time"

	"github.com/urfave/cli/v2"

	"shepherd/internal/ui/present"
	"shepherd/internal/wire"
)

func historyVerb() verb {
	return verb{
		summary: "Give an account of the tasks that have settled, cleared or not",
		details: "A row for each of the herd's last 10,000, oldest first, and then totals. A cost shows only where the agent states one. " +
			"It collects nothing. Forget it with: shepherd clear --history",
		examples: []string{"shepherd history --since 12h"},
		flags:    []cli.Flag{spanFlag("since", "only those that settled in the last `D`")},
		run: func(in *invocation) error {
			settled, err := in.History(in.ctx, in.span("since"))
			switch {
			case err != nil:
				return err
			case in.on("json"):
				return show(in, settled, "")
			case len(settled) == 0:
				if isTerminal(os.Stdout) {
					hint("no task has settled in that time")
				}
				return nil
			}
			if err := showTable(in, present.History(settled, time.Now()), func(row []string) []string { return row }); err != nil {
				return err
			}
			return in.print(present.Totals(settled))
		},
	}
}

func clearHistory(in *invocation) error {
	if len(in.args) > 0 || in.on("all") || in.on("force") {
		return in.misuse("--history clears no task, so it takes no names, --all or --force")
	}
	if _, err := call(in, wire.ClearHistory, wire.None{}); err != nil {
		return err
	}
	return show(in, wire.Cleared{Tasks: []string{}, Children: []string{}}, "")
}
