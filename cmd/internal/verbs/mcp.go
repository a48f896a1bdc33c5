package verbs

import (
	"github.com/urfave/cli/v2"

	"shepherd/internal/mcpserver"
)

func mcpVerb() verb {
	return verb{
		name:     "mcp",
		summary:  "Serve Shepherd's tools to an agent, over standard input and output",
		examples: []string{"claude mcp add shepherd -- shepherd mcp"},
		flags:    []cli.Flag{textFlag("name", "act as the owner `NAME`, whose results and inbox outlast this server")},
		run: func(in *invocation) error {
			return mcpserver.Serve(in.ctx, in.Session, in.text("name"), version())
		},
	}
}
