package verbs

import (
	"slices"

	"github.com/urfave/cli/v2"

	"shepherd/internal/text/suggest"
	"shepherd/internal/wire"
)

// verb declares one command.
type verb struct {
	// name comes from its entry in groups.
	name string
	// usage is what follows the name, and summary one line without a full stop.
	usage, summary string
	details        string
	examples       []string
	flags          []cli.Flag
	// least and most bound the arguments; most may be unlimited.
	least, most int
	// first and others say what completion offers for the arguments.
	first, others operand
	// launches verbs take what follows "--" as a command.
	launches bool
	// takesPaths verbs take it as paths.
	takesPaths bool
	// needs says how much of a session it takes.
	needs need
	run   func(*invocation) error
}

const unlimited = -1

// A verb that can do without the settings works even when they are broken.
type need int

const (
	needsSettings need = iota
	// needsHerd verbs carry work on, and inside a child do without them.
	needsHerd
	needsHome
	needsNothing
)

// entry names a verb, so that a command need not declare all the others to find its own.
type entry struct {
	name    string
	declare func() verb
}

func (e entry) verb() verb {
	v := e.declare()
	v.name = e.name
	return v
}

type group struct {
	title   string
	entries []entry
}

func (g group) verbs() (all []verb) {
	for _, e := range g.entries {
		all = append(all, e.verb())
	}
	return all
}

// The first group is the daily verbs, which must fit on the help's one screen.
func groups() []group {
	return []group{
		{"Every day", []entry{
			{"new", newVerb}, {"run", runVerb}, {"ls", lsVerb}, {"top", topVerb}, {"open", openVerb}, {"wait", waitVerb},
			{"reply", replyVerb}, {"delegate", delegateVerb}, {"diff", diffVerb}, {"land", landVerb}, {"close", closeVerb},
		}},
		{"Lasting children and stacks", []entry{
			{"spawn", spawnVerb}, {"up", upVerb}, {"down", downVerb},
		}},
		{"Review", []entry{
			{"accept", acceptVerb}, {"path", pathVerb},
		}},
		{"Look", []entry{
			{"attach", attachVerb}, {"status", statusVerb}, {"why", whyVerb}, {"tasks", tasksVerb}, {"history", historyVerb}, {"result", resultVerb},
			{"read", readVerb}, {"transcript", transcriptVerb}, {"logs", logsVerb}, {"grep", grepVerb}, {"events", eventsVerb},
		}},
		{"Talk", []entry{
			{"send", sendVerb}, {"ask", askVerb}, {"inbox", inboxVerb}, {"recv", recvVerb}, {"sent", sentVerb}, {"keys", keysVerb},
		}},
		{"Inside a child", []entry{
			{"done", doneVerb}, {"report", reportVerb},
		}},
		{"Stop and start again", []entry{
			{"queue", queueVerb}, {"cancel", cancelVerb}, {"retry", retryVerb}, {"resume", resumeVerb}, {"restart", restartVerb}, {"clear", clearVerb},
			{"shutdown", shutdownVerb},
		}},
		{"Agents", []entry{
			{"agents", agentsVerb}, {"harnesses", harnessesVerb}, {"trust", trustVerb}, {"mcp", mcpVerb},
		}},
		{"Set up", []entry{
			{"demo", demoVerb}, {"doctor", doctorVerb}, {"hosts", hostsVerb}, {"tmux", tmuxVerb}, {"statusline", statuslineVerb}, {"config", configVerb},
			{"daemon", daemonVerb}, {"completion", completionVerb}, {"manual", manualVerb}, {"version", versionVerb}, {"help", helpVerb},
		}},
	}
}

func verbNames() (names []string) {
	for _, g := range groups() {
		for _, e := range g.entries {
			names = append(names, e.name)
		}
	}
	return names
}

func findVerb(name string) (verb, error) {
	for _, g := range groups() {
		if at := slices.IndexFunc(g.entries, func(e entry) bool { return e.name == name }); at >= 0 {
			return g.entries[at].verb(), nil
		}
	}
	if near, ok := suggest.Closest(name, verbNames()); ok {
		return verb{}, wire.Misuse("no verb %q; did you mean %q?", name, near)
	}
	return verb{}, wire.Misuse("no verb %q; see: shepherd help", name)
}

// allFlags are the verb's own and those that every verb has.
func (v verb) allFlags() []cli.Flag { return append(slices.Clip(v.flags), commonFlags()...) }

func commonFlags() []cli.Flag {
	return []cli.Flag{
		textFlag("herd", "act on the herd `NAME`"),
		switchFlag("json", "print JSON"),
		switchFlag("help", "explain the verb", "h"),
	}
}

func (v verb) flag(name string) cli.DocGenerationFlag {
	for _, flag := range v.allFlags() {
		if slices.Contains(flag.Names(), name) {
			return flag.(cli.DocGenerationFlag)
		}
	}
	return nil
}
