package verbs

import (
	"slices"

	"github.com/urfave/cli/v2"

	"shepherd/internal/text/suggest"
	"shepherd/internal/wire"
)

// verb declares one command.
type verb struct {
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

type group struct {
	title string
	verbs []verb
}

// The first group is the daily verbs, which must fit on the help's one screen.
func groups() []group {
	return []group{
		{"Every day", []verb{
			newVerb(), runVerb(), lsVerb(), topVerb(), openVerb(), waitVerb(), replyVerb(), delegateVerb(), diffVerb(), landVerb(), closeVerb(),
		}},
		{"Lasting children and stacks", []verb{spawnVerb(), upVerb(), downVerb()}},
		{"Review", []verb{acceptVerb(), pathVerb()}},
		{"Look", []verb{attachVerb(), statusVerb(), whyVerb(), tasksVerb(), historyVerb(), resultVerb(), readVerb(), transcriptVerb(), logsVerb(), grepVerb(), eventsVerb()}},
		{"Talk", []verb{sendVerb(), askVerb(), inboxVerb(), recvVerb(), sentVerb(), keysVerb()}},
		{"Inside a child", []verb{doneVerb(), reportVerb()}},
		{"Stop and start again", []verb{queueVerb(), cancelVerb(), retryVerb(), resumeVerb(), restartVerb(), clearVerb(), shutdownVerb()}},
		{"Agents", []verb{agentsVerb(), harnessesVerb(), trustVerb(), mcpVerb()}},
		{"Set up", []verb{
			demoVerb(), doctorVerb(), hostsVerb(), tmuxVerb(), statuslineVerb(), configVerb(), daemonVerb(),
			completionVerb(), manualVerb(), versionVerb(), helpVerb(),
		}},
	}
}

func allVerbs() (all []verb) {
	for _, g := range groups() {
		all = append(all, g.verbs...)
	}
	return all
}

func verbNames() (names []string) {
	for _, v := range allVerbs() {
		names = append(names, v.name)
	}
	return names
}

func findVerb(name string) (verb, error) {
	all := allVerbs()
	if at := slices.IndexFunc(all, func(v verb) bool { return v.name == name }); at >= 0 {
		return all[at], nil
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
