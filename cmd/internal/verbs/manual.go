package verbs

import (
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"
)

const markdownWidth = 100

const conventions = `## Conventions

- Flags go before or after the arguments, and ~--~ ends them. Every verb takes ~--herd NAME~, ~--json~ and ~--help~.
- Standard output holds the result alone: for a verb that creates something, its id. Hints go to standard error.
- ~CHILD~ is an id or an exact name, which means its newest bearer; ~HERD/NAME~ and the id of one of its tasks work too.
  ~TASK~ is an id, or a child's name for its latest task.
  ~TO~ is a child, ~parent~, or ~shepherd~ for the person. The short part of an id works too.
- A name has up to 64 letters, digits, dots, underscores and hyphens, and starts with a letter or digit.
- A ~TEXT~ of ~-~ is read from standard input, less a byte-order mark and the last line end. ~D~ is a duration, such as ~90s~.
  A timeout or deadline of ~0~ is no limit.
- A command is a list of arguments, not a shell line. Inside a child, every verb acts as that child.

## Exit status

- 0: success.
- 1: refused, or an awaited task did not complete.
- 2: wrong usage or an unknown name.
- 3: the caller is needed.
- 124: a timeout or deadline passed.

## Environment

- ~SHEPHERD_HOME~: where state lives; by default ~$XDG_STATE_HOME/shepherd~. Two homes share nothing.
- ~SHEPHERD_CHILD~: inside a child, its name.
- ~SHEPHERD_PROJECT~, ~SHEPHERD_WORKTREE~, ~SHEPHERD_PORT~: in a worktree, your checkout, the worktree, and the first of its ten ports.
- ~SHEPHERD_HERD~, ~SHEPHERD_MAX_RUNNING~ and so on: the settings that ~shepherd config~ lists.
- ~NO_COLOR~, ~COLUMNS~: honoured.
`

func manualVerb() verb {
	return verb{
		needs:    needsNothing,
		summary:  "Print the man page",
		examples: []string{"shepherd manual | man -l -", "shepherd manual > ~/.local/share/man/man1/shepherd.1"},
		flags:    []cli.Flag{switchFlag("markdown", "print the reference as Markdown instead")},
		run: func(in *invocation) error {
			if in.on("markdown") {
				return in.print("# Command line\n\nThis page is the output of `shepherd manual --markdown`.\n\n" + reference())
			}
			front := `# SHEPHERD 1 "" "shepherd ` + version() + "\"\n\n## Name\n\nshepherd - run many coding agents and long commands at once\n\n" +
				"## Synopsis\n\n`shepherd` VERB [ARGUMENTS] [FLAGS]\n\n## Description\n\n" + pitch + "\n\n"
			return in.print(roff(front + reference()))
		},
	}
}

func reference() string {
	var page strings.Builder
	page.WriteString(strings.ReplaceAll(conventions, "~", "`"))
	for _, g := range groups() {
		fmt.Fprintf(&page, "\n## %s\n", g.title)
		for _, v := range g.verbs() {
			fmt.Fprintf(&page, "\n### %s\n\n`%s`\n\n%s\n\n", v.name, v.synopsis(), wrap(v.description(), "", markdownWidth))
			for _, flag := range v.flags {
				form, meaning := describeFlag(flag)
				fmt.Fprintf(&page, "- `%s`: %s\n", form, meaning)
			}
			if len(v.flags) > 0 {
				page.WriteString("\n")
			}
			fmt.Fprintf(&page, "```sh\n%s\n```\n", strings.Join(v.examples, "\n"))
		}
	}
	return page.String()
}
