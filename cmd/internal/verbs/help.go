package verbs

import (
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/urfave/cli/v2"
)

const (
	helpWidth = 80
	pitch     = "Shepherd runs coding agents and long commands in terminals of their own, and tracks what each process is doing apart from where its task stands."
)

// release is set by scripts/release.
var release string

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && release == "" {
		return info.Main.Version
	}
	return release
}

func versionVerb() verb {
	return verb{
		name: "version", needs: needsNothing,
		summary:  "Print the version",
		examples: []string{"shepherd --version"},
		run: func(in *invocation) error {
			return show(in, struct {
				Version string `json:"version"`
			}{version()}, "shepherd "+version())
		},
	}
}

func helpVerb() verb {
	return verb{
		name: "help", usage: "[VERB]", most: 1, first: verbName, needs: needsNothing,
		summary:  "Explain a verb",
		details:  "With no VERB it explains the daily ones, and names the others.",
		examples: []string{"shepherd help run", "shepherd help --all"},
		flags:    []cli.Flag{switchFlag("all", "with no VERB, say what every verb does")},
		run: func(in *invocation) error {
			if len(in.args) == 0 && in.on("all") {
				return in.print(fullOverview())
			}
			if len(in.args) == 0 {
				return in.print(overview())
			}
			v, err := findVerb(in.args[0])
			if err != nil {
				return err
			}
			return in.print(v.help())
		},
	}
}

// overview fits 24 lines with the next prompt, as a longer text would scroll the daily verbs out of sight.
func overview() string {
	const indent = "        "
	daily := groups()[0].verbs
	others := strings.Join(verbNames()[len(daily):], " ")
	return "Shepherd runs coding agents and long commands, each in a terminal of its own.\n" + summaries(daily) + `
A day:  shepherd new cart "Add a cart"
        shepherd wait cart && shepherd diff cart
        shepherd land cart

Others: ` + wrap(others, indent, helpWidth) + `
More:   shepherd help VERB, shepherd help --all, or the tour: shepherd demo
`
}

func fullOverview() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s\n\nUsage: shepherd VERB [ARGUMENTS] [FLAGS]\n", wrap(pitch, "", helpWidth))
	for _, g := range groups() {
		fmt.Fprintf(&text, "\n%s:\n%s", g.title, summaries(g.verbs))
	}
	return text.String() + "\nMore: shepherd help VERB, or take the tour with: shepherd demo\n"
}

func summaries(verbs []verb) string {
	var text strings.Builder
	for _, v := range verbs {
		fmt.Fprintf(&text, "  %-11s %s\n", v.name, wrap(v.summary, strings.Repeat(" ", 14), helpWidth))
	}
	return text.String()
}

func (v verb) synopsis() string { return strings.TrimSpace("shepherd " + v.name + " " + v.usage) }

func (v verb) description() string { return strings.TrimSpace(v.summary + ". " + v.details) }

func (v verb) help() string {
	var text strings.Builder
	fmt.Fprintf(&text, "Usage: %s\n\n%s\n\nExamples:\n  %s\n\nFlags:\n", v.synopsis(), wrap(v.description(), "", helpWidth), strings.Join(v.examples, "\n  "))
	const formWidth = 27
	for _, flag := range v.allFlags() {
		form, meaning := describeFlag(flag)
		fmt.Fprintf(&text, "  %-*s%s\n", formWidth, form, wrap(meaning, strings.Repeat(" ", formWidth+2), helpWidth))
	}
	return text.String()
}

// wrap leaves the first line's indent to the caller. It breaks at spaces alone, to keep flags whole.
func wrap(text, indent string, width int) string {
	const hardHyphen = "\u2011"
	wrapped := ansi.Wordwrap(strings.ReplaceAll(text, "-", hardHyphen), width-len(indent), "")
	return strings.NewReplacer(hardHyphen, "-", "\n", "\n"+indent).Replace(wrapped)
}

func describeFlag(flag cli.Flag) (form, meaning string) {
	form, meaning = "--"+flag.Names()[0], flag.(cli.DocGenerationFlag).GetUsage()
	for _, alias := range flag.Names()[1:] {
		form = "-" + alias + ", " + form
	}
	if parts := strings.Split(meaning, "`"); len(parts) == 3 {
		form, meaning = form+" "+parts[1], strings.Join(parts, "")
	}
	return form, meaning
}
