package parity

import "regexp"

// A Difference is one that is known and stays. docs/terminals.md has the same list.
type Difference struct {
	Name, Reason string
	Signs        []Sign
}

// A Sign is how a difference shows in a test. The test fails if it does not.
type Sign struct {
	// Test is a pattern for the start of the test's name.
	Test string
	// Tmux is the one version on which it shows, or "" for all.
	Tmux string
	// Text is a pattern for what differs, on either side. Its matches are left out of the comparison.
	Text string
}

// The versions of tmux that are tested.
const (
	oldTmux = "3.3a"
	newTmux = "3.6a"
)

const anyCopy = `^buffer: .*\n|^clipboard: .*`

// Known lists the differences.
var Known = []Difference{
	{
		"`TERM` is `xterm-256color`, and `TMUX` and `TERM_PROGRAM` are not set.",
		"A child outlives its pane, and may next be opened in any terminal. A program that looks for tmux acts as it does outside it: with no display and no ssh, `/copy` fails in Gemini CLI, and Copilot CLI copies but reports an error.",
		[]Sign{
			{"TestSurroundings", "", `^(TERM=(tmux|xterm)-256color|TERM_PROGRAM\w*=.*|TMUX(_PANE)?=.*)\n`},
			{"TestSameAsInTmux/pi", "", `^.*Warning: tmux .*\n.*\n|^mouse: (0 1 0|0 0 1)$`},
		},
	},
	{
		"pi and Claude Code write a link's address after its text.",
		"They hide it only in terminals that they know by name, and a child's next terminal may have no links.",
		[]Sign{{"TestSameAsInTmux/(pi|claude)", newTmux, `(‹[^›]*›)?a link.*\. The end`}},
	},
	{
		"Home and End send what xterm sends.",
		"That is what `TERM` promises.",
		[]Sign{{"TestKeys", "", `^Home: "\\x1b(\[1~|[\[O]H)"|^End: "\\x1b(\[4~|[\[O]F)"`}},
	},
	{
		"A child has `SHEPHERD_` variables, and one more folder on `PATH`.",
		"With them it calls Shepherd as itself.",
		[]Sign{{"TestSurroundings", "", `^SHEPHERD_(CHILD|HERD|OUTBOX)=.*\n|[^=]*/children/[^:]*:`}},
	},
	{
		"pi, OpenCode and Copilot CLI mention Shepherd's extension, MCP server or tool settings.",
		"Those are how an agent reports and takes mail.",
		[]Sign{
			{"TestSameAsInTmux/pi", "", `^.*\[Extensions\]\n.*shepherd\.js\n`},
			{"TestSameAsInTmux/opencode", "", `/work .*1\.19\.5 *$`},
			{"TestSameAsInTmux/copilot", "", `^.*(Disabled tools|Unknown tool name).*\n`},
		},
	},
	{
		"The pane's command is `shepherd`, and its title starts as the child's name.",
		"The pane runs a view, and the child runs under its holder.",
		[]Sign{{"TestSurroundings", "", `^command: (sh|shepherd)$|^title: (HOST|kid)$`}},
	},
	{
		"The terminal has another name, and answers other queries.",
		"The holder answers for itself. It adds modes, capabilities, status reports and, with extended keys, the kitty keyboard, and leaves out sixel and the cursor's shape.",
		[]Sign{
			{"TestAnswers", "", `^(primary attributes|secondary attributes|version): "\\x1b.*`},
			{"TestAnswers", "", `^(capability|private position|other keys|status reports|mode (1016|2026|2027|2048)): .*`},
			{"TestAnswers", newTmux, `^(cursor shape|sixel colours|kitty keys): .*`},
			// That version also gives the columns before the rows.
			{"TestAnswers", oldTmux, `^mode (1004|1006|2004|2031): .*|;100;30t|;30;100t`},
		},
	},
	{
		"What a child copies with OSC 52 becomes a buffer, whatever `set-clipboard` is.",
		"By default tmux ignores OSC 52, so programs that find `TMUX` run `tmux load-buffer`. A child cannot.",
		[]Sign{
			{"TestCopying/external", "", anyCopy},
			{"TestSameAsInTmux/(pi|opencode|gemini)", "", anyCopy},
			{"TestSameAsInTmux/codex", newTmux, anyCopy},
			{"TestSameAsInTmux/copilot", oldTmux, anyCopy},
			{"TestCopying/off", "", `^buffer: .*\n`},
		},
	},
	{
		"A pane that grows gets empty rows, not rows from its history.",
		"The holder's history is a file to which rows are only added.",
		[]Sign{{"TestGrowing", "", `^cursor row: (39|29)$`}},
	},
	{
		"In a new pane, links in the history are plain text.",
		"The holder keeps links only for the screen.",
		[]Sign{{"TestALinkInTheHistory", newTmux, `‹link=[^›]*›`}},
	},
}

// An allowance is a sign in the course of one test.
type allowance struct {
	name    string
	pattern *regexp.Regexp
	used    bool
}

func allowancesFor(test string) (found []*allowance) {
	for _, difference := range Known {
		for _, sign := range difference.Signs {
			if regexp.MustCompile("^"+sign.Test).MatchString(test) && (sign.Tmux == "" || sign.Tmux == tmuxVersion()) {
				found = append(found, &allowance{name: difference.Name, pattern: regexp.MustCompile("(?m)" + sign.Text)})
			}
		}
	}
	return found
}
