package verbs

import (
	"os/signal"
	"syscall"

	"github.com/urfave/cli/v2"

	"shepherd/internal/ui/mcpserver"
	"shepherd/internal/ui/session"
)

func mcpVerb() verb {
	return verb{
		summary: "Serve Shepherd's tools to an agent, over standard input and output",
		details: "A child gets done, send, ask, reply, inbox and status. An outside agent, or a child launched with --lead, also gets " +
			"the tools to start children, wait for them, read their output and diffs, and land their work. Without --name, what an outside agent started passes to you when it leaves.",
		examples: []string{"claude mcp add shepherd -- shepherd mcp"},
		flags:    []cli.Flag{textFlag("name", "act as the owner `NAME`, whose results and inbox outlast this server")},
		run: func(in *invocation) error {
			ctx, stop := signal.NotifyContext(in.ctx, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
			defer stop()
			return mcpserver.Serve(ctx, mcpserver.Config{
				Session: in.Session, Owner: in.text("name"), Version: version(),
				Reopen: func() (session.Session, error) { return session.Open(in.settingFlags()...) },
			})
		},
	}
}
