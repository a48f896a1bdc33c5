package verbs

import (
	"fmt"
	"os"
	"strings"

	"shepherd/internal/wire"
)

func hostsVerb() verb {
	return verb{
		usage: "[connect DEST | forget DEST]", most: 2,
		summary: "List the other machines and their links; log in to one, or give one up",
		details: "With connect you log in at this terminal, for a passphrase, a second factor or a new host key. " +
			"With forget the host's children become lost, and whatever still runs there is left alone.",
		examples: []string{"shepherd hosts", "shepherd hosts connect devbox"},
		run: func(in *invocation) (err error) {
			switch {
			case len(in.args) == 0:
				return in.listHosts()
			case len(in.args) == 2 && in.args[0] == "connect":
				if err = in.ConnectHost(in.ctx, in.args[1], isTerminal(os.Stdin)); err == nil {
					hint("connected to " + in.args[1])
				}
			case len(in.args) == 2 && in.args[0] == "forget":
				if _, err = call(in, wire.ForgetHost, wire.Ref{Ref: in.args[1]}); err == nil {
					hint("whatever still runs on "+in.args[1]+" goes on, so end it there before you start it again",
						"worktrees stay there too; to find a child's work that has not landed, run: shepherd diff NAME")
				}
			default:
				return in.misuse("give connect or forget, and a host")
			}
			if err != nil || !in.on("json") {
				return err
			}
			return in.listHosts()
		},
	}
}

func (in *invocation) listHosts() error {
	hosts, err := call(in, wire.Hosts, wire.None{})
	if err != nil {
		return err
	}
	width := 0
	for _, h := range hosts {
		width = max(width, len(h.Name))
	}
	return showEach(in, hosts, func(h wire.Host) string {
		children := fmt.Sprintf("%d children", h.Children)
		if h.Children == 1 {
			children = "1 child"
		}
		return strings.TrimSpace(fmt.Sprintf("%-*s  %-11s  %-10s  %s", width, h.Name, strings.ReplaceAll(h.State, "_", " "), children, h.Reason))
	})
}
