package verbs

import (
	"bufio"
	"cmp"
	"io"
	"iter"
	"os"

	"github.com/urfave/cli/v2"

	"shepherd/internal/launch/harness"
	"shepherd/internal/text/plain"
	"shepherd/internal/ui/present"
)

func transcriptVerb() verb {
	return verb{
		usage: "CHILD", least: 1, most: 1, first: anyChild,
		summary: "Print an agent's conversation",
		details: "It is Markdown, with a line for each tool call. The agent may have ended. It goes back past compactions, /clear and resume. " +
			"Printed on a terminal, it counts as looking at the child.",
		examples: []string{"shepherd transcript cart", "shepherd transcript cart --last 10"},
		flags:    []cli.Flag{countFlag("last", "only the last `N` messages and tool calls")},
		run:      transcript,
	}
}

func transcript(in *invocation) error {
	conversation, err := in.Conversation(in.ctx, in.args[0])
	if err != nil {
		return err
	}
	entries := conversation.Read(in.ctx, harness.Reading{})
	if in.flags.IsSet("last") {
		entries = conversation.Last(in.ctx, in.count("last"))
	}
	out := bufio.NewWriter(os.Stdout)
	if in.on("json") {
		err = printJSONArray(out, entries)
	} else {
		err = writeEntries(out, entries, isTerminal(os.Stdout))
	}
	if err = cmp.Or(err, out.Flush()); err == nil && isTerminal(os.Stdout) {
		in.Saw(in.ctx, conversation.Child())
	}
	return err
}

func writeEntries(out io.Writer, entries iter.Seq2[harness.Entry, error], toTerminal bool) error {
	var previous harness.Entry
	for entry, err := range entries {
		if err != nil {
			return err
		}
		if toTerminal {
			entry.Text = plain.Text(entry.Text)
		}
		if _, err := io.WriteString(out, present.Markdown(previous, entry)); err != nil {
			return err
		}
		previous = entry
	}
	return nil
}
