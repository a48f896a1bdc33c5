package verbs

import (
	"errors"
	"slices"

	"github.com/urfave/cli/v2"

	"shepherd/internal/config/settings"
	"shepherd/internal/config/trust"
	"shepherd/internal/launch/agentdef"
	"shepherd/internal/ui/present"
	"shepherd/tasks"
)

func configVerb() verb {
	return verb{
		summary:  "List the settings, and where each was made",
		examples: []string{"shepherd config"},
		run: func(in *invocation) error {
			hint(in.Settings.Ignored()...)
			return showTable(in, in.Settings.Entries(), func(e settings.Entry) []string {
				return []string{e.Name, e.Value, e.Layer.String(), e.Where}
			})
		},
	}
}

func agentsVerb() verb {
	return verb{
		summary:  "List the agent definitions that --agent can name",
		details:  "A file that cannot be read is named on standard error, and hides no other.",
		examples: []string{"shepherd agents"},
		run: func(in *invocation) error {
			catalog := in.Catalog()
			for _, problem := range catalog.Problems {
				complain(problem)
			}
			return showTable(in, catalog.Definitions, func(d agentdef.Definition) []string {
				source := string(d.Source)
				if d.NeedsTrust() {
					source += ", needs trust"
				}
				return []string{d.Name, source, d.Description}
			})
		},
	}
}

func harnessesVerb() verb {
	return verb{
		summary:  "List the agent programs that --harness can name",
		details:  "Each has its source, whether it is installed, and what it can tell and take. A file that cannot be read is named on standard error, and hides no other.",
		examples: []string{"shepherd harnesses"},
		run: func(in *invocation) error {
			rows, problems := in.ListHarnesses()
			for _, problem := range problems {
				complain(problem)
			}
			return showTable(in, rows, present.HarnessRow)
		},
	}
}

func trustVerb() verb {
	return verb{
		summary:  "Let this project's definitions, harnesses and settings choose commands",
		details:  "Read them first. It covers their present content, so a file that is added or changed needs it again. Prints the files.",
		examples: []string{"shepherd trust"},
		flags:    []cli.Flag{switchFlag("revoke", "take it back")},
		run: func(in *invocation) error {
			store, root := trust.In(string(in.Home)), in.Settings.Project.Root
			if root == "" {
				return errors.New("this folder is in no project: it has no git checkout, settings or definitions")
			}
			if in.on("revoke") {
				return store.Revoke(root)
			}
			if err := in.Permit(in.ctx, tasks.Trust, ""); err != nil {
				return err
			}
			files := slices.Concat(in.Settings.ProjectFiles(), in.Catalog().ProjectFiles(), in.Harnesses().ProjectFiles())
			if err := store.Allow(files...); err != nil {
				return err
			}
			var paths []string
			for _, file := range files {
				paths = append(paths, file.Path)
			}
			if paths == nil {
				hint(root + " has no settings or definitions to trust")
			}
			return showEach(in, paths, func(path string) string { return path })
		},
	}
}
