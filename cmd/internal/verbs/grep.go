package verbs

import (
	"bufio"
	"cmp"
	"fmt"
	"iter"
	"os"

	"github.com/urfave/cli/v2"

	"shepherd/internal/text/match"
	"shepherd/internal/ui/session"
	"shepherd/internal/wire"
)

func grepVerb() verb {
	return verb{
		usage: "REGEX [CHILD…]", least: 1, most: unlimited, others: anyChild,
		summary: "Search children's output",
		details: "Prints NAME: line for each line of logs --plain that matches, in the whole herd unless children are named. " +
			"Exits 1 if there is none. REGEX has Go's syntax, which is close to that of grep -E.",
		examples: []string{"shepherd grep -i 'error|panic'", "shepherd grep 'took [0-9]+s' web worker"},
		flags:    []cli.Flag{switchFlag("ignore-case", "match capital and small letters alike", "i")},
		run:      grep,
	}
}

func grep(in *invocation) error {
	pattern, err := match.Compile(in.args[0], in.on("ignore-case"))
	if err != nil {
		return wire.Misuse("%v", err)
	}
	results, err := in.Grep(in.ctx, pattern, in.args[1:])
	if err != nil {
		return err
	}
	found, failed := false, false
	matches := func(yield func(session.Match, error) bool) {
		for m, err := range results {
			if err != nil {
				failed = true
				complain(err)
			} else if found = true; !yield(m, nil) {
				return
			}
		}
	}
	out := bufio.NewWriter(os.Stdout)
	if in.on("json") {
		err = printJSONArray(out, matches)
	} else {
		err = printMatches(out, matches)
	}
	if err = cmp.Or(err, out.Flush()); err == nil && (failed || !found) {
		return exitStatus(wire.StatusRefused)
	}
	return err
}

func printMatches(out *bufio.Writer, matches iter.Seq2[session.Match, error]) error {
	colors, atOnce := newNameColors(), isTerminal(os.Stdout)
	for m, err := range matches {
		if err == nil {
			_, err = fmt.Fprintf(out, "%s %s\n", colors.paint(m.Child, m.Child+":"), m.Line)
		}
		if err == nil && atOnce {
			err = out.Flush()
		}
		if err != nil {
			return err
		}
	}
	return nil
}
