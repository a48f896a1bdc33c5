package verbs

import (
	"cmp"
	"slices"

	"github.com/urfave/cli/v2"

	"shepherd/internal/launch"
	"shepherd/internal/ui/session"
	"shepherd/pane/mux"
)

func newVerb() verb {
	return verb{
		usage: "NAME [TEXT] [-- ARGS…]", least: 1, most: 2, launches: true,
		summary: "Start a lasting agent in a worktree, with TEXT as its first task",
		details: "The agent is general-purpose unless you name another. In a git checkout it gets a worktree, and inside tmux or zellij a window. " +
			"With --after or --from it starts once those tasks have completed. Prints the task's id, or else the child's.",
		examples: []string{`shepherd new cart "Add a cart"`, `shepherd new pay "Add payment" --from cart --land`, "shepherd new scratch --harness codex --open"},
		flags:    slices.Concat([]cli.Flag{switchFlag("no-worktree", "work in your own checkout"), openFlag(), fromFlag()}, taskFlags(), launchFlags()),
		run:      startNew,
	}
}

func startNew(in *invocation) error {
	work, err := in.work(1)
	if err != nil {
		return err
	}
	request, err := in.request(in.args[0])
	if err != nil {
		return err
	}
	if in.flags.IsSet("in") {
		request.Place = cmp.Or(request.Place, string(mux.PTY))
	}
	request.Flags.NoWorktree = in.on("no-worktree")
	if request = in.AsNew(request); request.Flags.NoWorktree && (in.on("worktree") || work.Land || work.From != "") {
		return in.misuse("--worktree, --land and --from need a worktree")
	}
	if len(in.args) == 1 && work.HasTerms() {
		return in.misuse("the task flags are for a first task, which needs TEXT")
	} else if len(in.args) == 1 {
		return in.startLasting(request, nil)
	}
	work.Lasting = true
	return in.startLasting(request, &work)
}

// startLasting is what spawn and new have in common.
func (in *invocation) startLasting(request launch.Request, work *session.Work) error {
	if err := in.checkOpenable(request.Place); err != nil {
		return err
	}
	if in.opensHere(request.Place) && request.Size == "" {
		request.Size = terminalSize()
	}
	launched, err := in.launch(request, work)
	switch {
	case err != nil || launched == nil:
		return err
	case work != nil:
		err = in.showNew(*launched.Task)
	case !request.Nameless:
		err = show(in, launched.Child, launched.Child.ID)
	}
	if err != nil || !in.on("open") {
		return err
	}
	return in.openNew(launched.Child, request.Place)
}
