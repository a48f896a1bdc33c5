package verbs

import (
	"context"
	"errors"
	"fmt"
	"time"

	"shepherd/internal/client"
	"shepherd/internal/wire"
)

// pingLimit is how long a daemon may take to say that it is there.
const pingLimit = 10 * time.Second

func daemonVerb() verb {
	return verb{
		usage: "(status | stop)", least: 1, most: 1, first: daemonAction, needs: needsHome,
		summary:  "Check or stop the daemon, and leave the children alone",
		details:  "Status exits 1 if none runs. The next command that needs the daemon starts it again.",
		examples: []string{"shepherd daemon status"},
		run: func(in *invocation) error {
			ctx, cancel := context.WithTimeout(in.ctx, pingLimit)
			defer cancel()
			switch in.args[0] {
			case "status":
				d, err := client.CallRunning(ctx, in.Client, wire.Ping, wire.None{})
				if err != nil {
					return err
				}
				return show(in, d, fmt.Sprintf("running as process %d in %s; live children: %d", d.PID, d.Home, d.Children))
			case "stop":
				return unlessNoDaemon(client.Stop(ctx, in.Client))
			default:
				return in.misuse(fmt.Sprintf("no action %q", in.args[0]))
			}
		},
	}
}

func shutdownVerb() verb {
	return verb{
		needs:    needsHome,
		summary:  "End every child of every herd, and the daemon",
		details:  "Results and output stay. Only a new command starts the daemon again.",
		examples: []string{"shepherd shutdown"},
		run:      (*invocation).shutDown,
	}
}

func (in *invocation) shutDown() error { return unlessNoDaemon(client.Shutdown(in.ctx, in.Client)) }

func unlessNoDaemon(err error) error {
	if errors.Is(err, client.ErrNoDaemon) {
		hint(err.Error())
		return nil
	}
	return err
}
