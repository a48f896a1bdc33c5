package verbs

import (
	"context"
	"os"
	"time"

	"github.com/urfave/cli/v2"

	"shepherd/internal/client"
	"shepherd/internal/config/settings"
	"shepherd/internal/wire"
	"shepherd/pane/mux"
	"shepherd/statusline"
)

// statuslineLimit is how long a prompt or a bar may be kept waiting.
const statuslineLimit = 1500 * time.Millisecond

func statuslineVerb() verb {
	return verb{
		summary:  "Print the counts, for a prompt or any status bar",
		details:  "The line is empty with nothing to count. It never hangs, and leaves an unused home untouched.",
		examples: []string{"shepherd statusline --format ansi"},
		flags:    []cli.Flag{textFlag("format", "write colours as `FORMAT`: plain (default in a pipe), ansi or tmux"), allHerdsFlag()},
		run: func(in *invocation) error {
			style := in.style(os.Stdout)
			switch format := statusline.Format(in.text("format")); format {
			case "":
			case statusline.Plain, statusline.ANSI, statusline.Tmux:
				style.Format = format
			default:
				return wire.Misuse("no format %q; use plain, ansi or tmux", format)
			}
			ctx, cancel := context.WithTimeoutCause(in.ctx, statuslineLimit, wire.Fail(wire.StatusTimeout, "the daemon does not answer"))
			defer cancel()
			counts, err := client.Call(ctx, in.Client, wire.Counts, in.scope())
			switch {
			case err != nil:
				return err
			case in.on("json"):
				return printJSON(counts)
			default:
				return printStyled(counts.Line(style))
			}
		},
	}
}

func tmuxVerb() verb {
	return verb{
		summary: "Keep #{@shepherd_status} current in this tmux server",
		details: "Run it inside tmux, or from tmux.conf. Each change is pushed, with no polling, and nothing else in tmux is touched. " +
			"The option shows your own default herd, or that of --herd; another herd's line is in @shepherd_status_HERD.",
		examples: []string{"shepherd tmux && tmux set -g status-right '#{@shepherd_status}'"},
		flags:    []cli.Flag{allHerdsFlag()},
		run: func(in *invocation) error {
			server, err := mux.CurrentServer(os.Environ())
			if err != nil {
				return wire.Misuse("%v", err)
			}
			bar := wire.Bar{Server: server, Herd: in.Herd, Scope: in.scope(), ASCII: in.Settings.ASCII}
			// The bar serves every pane, whichever project this one is in.
			if in.Settings.Source("herd").Layer == settings.LayerProject {
				own, err := settings.Load("", os.Getenv)
				if err != nil {
					return err
				}
				bar.Herd = own.Herd
			}
			_, err = call(in, wire.Publish, bar)
			return err
		},
	}
}
