package verbs

import (
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/urfave/cli/v2"

	"shepherd/internal/ui/present"
	"shepherd/internal/ui/session"
	"shepherd/internal/wire"
	"shepherd/tasks"
)

func landVerb() verb {
	return verb{
		usage: "CHILD…", least: 1, most: unlimited, first: anyChild, others: anyChild,
		summary: "Rebase and check children's work, and put it on its target branch",
		details: "Each landing waits for the child's turn and tasks to end, commits what is uncommitted, rebases, runs the check, fast-forwards the target, and cleans up. " +
			"A conflict or a red check goes back to an agent, and the landing goes on when that calls done.\n\n" +
			"It exits 0 once all have landed, 1 if one cannot, and 3 if a person is needed. The landings go on if you interrupt it; end one with cancel.",
		examples: []string{"shepherd land cart", "shepherd land auth billing search --squash", "shepherd land cart --rebase-only"},
		flags: slices.Concat([]cli.Flag{
			textFlag("into", "land on `BRANCH` (default: the one that it started from)"),
			switchFlag("squash", "make one commit of all its work"),
			textFlag("message", "commit what is uncommitted, or with --squash all of it, with `TEXT` (default: from its tasks)"),
			switchFlag("keep", "leave the child and its worktree"),
			switchFlag("rebase-only", "bring the target's new commits into the worktree, and land nothing"),
			switchFlag("no-wait", "return once the landings are queued, and print their tasks' ids"),
		}, checkFlags()),
		run: land,
	}
}

func land(in *invocation) error {
	if err := in.checkCheckFlags(); err != nil {
		return err
	}
	if in.on("rebase-only") && (in.on("squash") || in.text("check") != "") {
		return in.misuse("--rebase-only lands nothing, so it takes no --squash or --check")
	}
	message, err := textOrInput(in.text("message"))
	if err != nil {
		return err
	}
	landings, err := in.Land(in.ctx, in.args, session.Landing{NoCheck: in.on("no-check"), LandSpec: tasks.LandSpec{
		Into: in.text("into"), Check: in.text("check"), Message: message, Squash: in.on("squash"), Keep: in.on("keep"), RebaseOnly: in.on("rebase-only"),
	}})
	if err != nil {
		return err
	}
	if in.on("no-wait") {
		return showEach(in, landings, func(t wire.Task) string { return t.ID })
	}
	var ids []string
	for _, t := range landings {
		ids = append(ids, t.ID)
	}
	ctx, stop := signal.NotifyContext(in.ctx, os.Interrupt)
	defer stop()
	waited, err := in.Wait(ctx, session.Wait{Refs: ids, Progress: in.showProgress})
	switch {
	case ctx.Err() != nil && in.ctx.Err() == nil:
		hint("the landing goes on; end it with: shepherd cancel " + strings.Join(ids, " "))
		return signalled(syscall.SIGINT)
	case err != nil:
		return err
	case waited.Needed != "":
		return wire.Fail(wire.StatusNeeded, "%s; the landing goes on after that", waited.Needed)
	}
	failed := false
	for _, t := range waited.Tasks {
		if failed = failed || t.State != tasks.Completed; t.State != tasks.Completed {
			said := present.Landing(t)
			if len(waited.Tasks) > 1 && strings.Contains(said, "\n") {
				hint("the landing of " + t.Child + " printed:")
			}
			hintLines(said)
		} else if !in.on("json") {
			err = in.print(present.Landing(t))
		}
	}
	if in.on("json") {
		err = printJSON(waited.Tasks)
	}
	if err == nil {
		err = in.Collect(in.ctx, waited.Tasks...)
	}
	if err == nil && failed {
		return exitStatus(wire.StatusRefused)
	}
	return err
}
