package verbs

import (
	"slices"

	"github.com/urfave/cli/v2"

	"shepherd/internal/launch"
	"shepherd/internal/ui/session"
	"shepherd/internal/wire"
)

func serviceFlags() []cli.Flag {
	return []cli.Flag{
		switchFlag("service", "it is meant to keep running, and is not counted as working"),
		textFlag("restart", "`WHEN` a service that ends is started again: no, on-failure (default) or always"),
		textFlag("ready", "a service is ready once it prints a line that matches `REGEX`"),
		countFlag("ready-port", "a service is ready once port `N` of this machine takes connections"),
		listFlag("after", "start a service once the service `NAME` is ready, or that task has completed"),
	}
}

// service is nil without --service.
func (in *invocation) service() (*launch.Service, error) {
	switch {
	case in.verb.flag("service") == nil:
		return nil, nil
	case !in.on("service") && slices.ContainsFunc([]string{"restart", "ready", "ready-port", "after"}, in.flags.IsSet):
		return nil, wire.Misuse("--restart, --ready, --ready-port and --after need --service")
	case !in.on("service"):
		return nil, nil
	case in.flags.IsSet("ready-port") && in.count("ready-port") == 0:
		return nil, wire.Misuse("--ready-port takes a port from 1 to 65535, not 0")
	case in.flags.IsSet("ready") && in.text("ready") == "":
		return nil, wire.Misuse("--ready is empty; without it, a service is ready once it runs")
	}
	return &launch.Service{Restart: in.text("restart"), Ready: in.text("ready"), ReadyPort: in.count("ready-port"), After: in.list("after")}, nil
}

func restartVerb() verb {
	return verb{
		usage: "CHILD…", least: 1, most: unlimited, first: anyChild, others: anyChild,
		summary: "End children if they run, and start them again",
		details: "Each keeps its name, its pane and its open tasks, which begin again. An agent continues its conversation. " +
			"A service has the environment of its launch, and any other child yours. Prints the new children's ids.",
		examples: []string{"shepherd restart web", "shepherd restart web --env DEBUG=1"},
		flags:    []cli.Flag{listFlag("env", "set `KEY=VALUE` in its environment")},
		run: func(in *invocation) error {
			in.LearnTerminal()
			reran, err := in.Rerun(in.ctx, wire.Restart, wire.Selection{Refs: in.args}, session.Work{}, in.list("env"), "")
			if err != nil {
				return err
			}
			hint(reran.Notes...)
			return showEach(in, reran.Children, func(c wire.Child) string { return c.ID })
		},
	}
}
