package verbs

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"shepherd/internal/ui/session"
	"shepherd/tasks"
)

// statesFor gives what a verb's --state takes.
func statesFor(verb string) []string {
	switch verb {
	case "ls":
		return session.RowStates()
	case "tasks":
		return slices.Concat(session.OpenStates(), session.Outcomes())
	case "cancel":
		return session.OpenStates()
	case "retry", "clear":
		return session.Outcomes()
	default:
		return session.ProcessStates()
	}
}

func stateFlag(verb, usage string) cli.Flag {
	return listFlag("state", usage+" `STATE`: "+strings.Join(statesFor(verb), ", "))
}

// states is nil without --state.
func (in *invocation) states() ([]tasks.State, error) {
	if in.flags.IsSet("state") && (len(in.args) > 0 || in.on("all") || in.on("history")) {
		return nil, in.misuse("--state chooses the tasks, so it takes no names and no other flag that does")
	}
	return session.ParseStates(in.verb.name, in.list("state"), statesFor(in.verb.name))
}

// statesOrNames is states for a verb that must be given one of the two.
func (in *invocation) statesOrNames() ([]tasks.State, error) {
	if !in.flags.IsSet("state") && len(in.args) == 0 {
		return nil, in.misuse("an argument is missing")
	}
	return in.states()
}
