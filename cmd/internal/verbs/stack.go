package verbs

import (
	"cmp"
	"strconv"

	"github.com/urfave/cli/v2"

	"shepherd/internal/ui/session"
	"shepherd/internal/wire"
)

func upVerb() verb {
	return verb{
		usage: "[FILE]", most: 1,
		summary: "Start a Procfile's entries as services",
		details: "FILE is by default the Procfile here, or else Procfile.dev. Each entry runs in the file's folder, with the variables of the .env there " +
			"and a PORT: 5000, 5100 and so on. In one of Shepherd's worktrees the ports and the names are that worktree's own.\n\n" +
			"It starts only what is missing or down, and nothing if a file has a fault. Prints each entry's name and port.",
		examples: []string{"shepherd up && shepherd logs --all -f", "shepherd up Procfile.dev --in tmux", "shepherd up --env PORT=3000"},
		flags: []cli.Flag{
			listFlag("env", "set `KEY=VALUE` in their environment, over the .env file"),
			textFlag("restart", "`WHEN` one that ends is started again: no, on-failure (default) or always"),
			placeFlag(), switchFlag("dry-run", "print the entries and start nothing"),
		},
		run: up,
	}
}

func up(in *invocation) error {
	entries, notes, err := in.PlanStack(in.ctx, session.Stack{File: in.procfile(), Place: in.text("in"), Restart: in.text("restart"), Env: in.list("env")})
	if err != nil {
		return err
	}
	if hint(notes...); in.on("dry-run") {
		return showTable(in, entries, entryCells("would start"))
	}
	in.LearnTerminal()
	entries, notes, err = in.Up(in.ctx, entries)
	if hint(notes...); len(entries) == 0 {
		return err
	} else if !in.on("json") {
		return cmp.Or(showTable(in, entries, entryCells("started")), err)
	}
	children := make([]wire.Child, len(entries))
	for i, entry := range entries {
		children[i] = entry.Child
	}
	return cmp.Or(printJSON(children), err)
}

func entryCells(started string) func(session.StackEntry) []string {
	return func(e session.StackEntry) []string {
		if e.Running {
			return []string{e.Name, "port " + strconv.Itoa(e.Port), "already up"}
		}
		return []string{e.Name, "port " + strconv.Itoa(e.Port), started, e.Command}
	}
}

func downVerb() verb {
	return verb{
		usage: "[FILE]", most: 1,
		summary:  "End the services that up started",
		details:  "It ends all that came from FILE, even an entry that has since been removed, and no other child. Their logs stay until they are cleared. Prints their names.",
		examples: []string{"shepherd down", "shepherd down Procfile.dev"},
		run: func(in *invocation) error {
			ended, note, err := in.Down(in.ctx, in.procfile())
			if err != nil {
				return err
			}
			hint(note)
			return showEach(in, ended, func(c wire.Child) string { return c.Name })
		},
	}
}

func (in *invocation) procfile() string {
	if len(in.args) == 0 {
		return ""
	}
	return in.args[0]
}
