package verbs

import (
	"io"
	"strings"
	"sync"
	"unicode"

	"github.com/urfave/cli/v2"

	"shepherd/internal/config/home"
	"shepherd/internal/daemon"
	"shepherd/internal/text/suggest"
	"shepherd/internal/ui/present"
	"shepherd/internal/ui/session"
	"shepherd/internal/wire"
	"shepherd/tasks"
)

// words is a verb's command line, sorted. urfave/cli stops at the first
// argument, so it is given the flags alone.
type words struct{ flags, args, command []string }

func (v verb) sort(line []string) (w words, err error) {
	for i := 0; i < len(line); i++ {
		name, hasValue, isFlag := flagName(line[i])
		switch flag := v.flag(name); {
		case line[i] == "--" && (v.launches || v.takesPaths):
			w.command = line[i+1:]
			return w, nil
		case line[i] == "--":
			w.args = append(w.args, line[i+1:]...)
			return w, nil
		case !isFlag:
			w.args = append(w.args, line[i])
		case flag == nil:
			return w, v.unknownFlag(line[i], name)
		case hasValue || !flag.TakesValue():
			w.flags = append(w.flags, line[i])
		case i+1 == len(line):
			return w, wire.Misuse("%s needs a value", line[i])
		default:
			w.flags = append(w.flags, line[i], line[i+1])
			i++
		}
	}
	return w, nil
}

// flagName takes "-1" and "- a point" for text.
func flagName(word string) (name string, hasValue, isFlag bool) {
	name, _, hasValue = strings.Cut(strings.TrimPrefix(strings.TrimPrefix(word, "-"), "-"), "=")
	isFlag = strings.HasPrefix(word, "-") && name != "" && unicode.IsLetter(rune(name[0])) && !strings.ContainsFunc(name, unicode.IsSpace)
	return name, hasValue, isFlag
}

func (v verb) unknownFlag(word, name string) error {
	var names []string
	for _, flag := range v.allFlags() {
		names = append(names, flag.Names()[0])
	}
	word, _, _ = strings.Cut(word, "=")
	if near, ok := suggest.Closest(name, names); ok {
		return wire.Misuse("%s has no flag %s; did you mean --%s?", v.name, word, near)
	}
	if v.launches {
		return wire.Misuse("%s has no flag %s; a command and its flags go after --", v.name, word)
	}
	return wire.Misuse("%s has no flag %s; see: shepherd help %s", v.name, word, v.name)
}

func (v verb) invoke(line []string) error {
	w, err := v.sort(line)
	if err != nil {
		return err
	}
	app := cli.App{
		Name: v.name, Flags: v.allFlags(), Writer: io.Discard, ErrWriter: io.Discard,
		HideHelp: true, DisableSliceFlagSeparator: true, ExitErrHandler: func(*cli.Context, error) {},
		OnUsageError: func(_ *cli.Context, err error, _ bool) error {
			return wire.Misuse("%s", strings.NewReplacer("for flag -", "for --", " for -", " for --").Replace(err.Error()))
		},
		Action: func(flags *cli.Context) error {
			return v.start(&invocation{ctx: flags.Context, verb: v, flags: flags, args: w.args, command: w.command})
		},
	}
	// The library would answer --help itself.
	cli.HelpFlag = nil
	return app.Run(append([]string{v.name}, w.flags...))
}

func (v verb) start(in *invocation) (err error) {
	if in.on("help") {
		return in.print(v.help())
	}
	if len(in.args) < v.least || v.most != unlimited && len(in.args) > v.most {
		return in.misuse(v.countFault(in.args))
	}
	flags, err := in.withNamedHerd(in.settingFlags())
	if err != nil {
		return err
	}
	switch v.needs {
	case needsSettings:
		in.Session, err = openSession(session.Open, flags...)
	case needsHerd:
		in.Session, err = openSession(session.OpenForWork, flags...)
	case needsHome:
		in.Home, err = home.Find()
	case needsNothing:
	}
	// The other verbs do not block, or draw a screen of their own.
	if v.needs == needsHerd || v.launches || v.name == "land" {
		in.Deferred = func() { hint("the daemon's machine does not answer; this is carried out once it does") }
		in.Stalled = sync.OnceFunc(hintStalled)
	}
	if err == nil {
		err = v.run(in)
	}
	return in.ownFailure(err)
}

// openSession lets the session look at an unused home without starting a daemon there.
func openSession(open func(...session.Flag) (session.Session, error), flags ...session.Flag) (session.Session, error) {
	s, err := open(flags...)
	s.AnswerUnused = func(request wire.Request) wire.Response {
		return daemon.AnswerUnused(s.Home, s.Host, present.List, request)
	}
	return s, err
}

func (in *invocation) settingFlags() (given []session.Flag) {
	for _, name := range []string{"herd", "max-running", "stale-after"} {
		if in.flags.IsSet(name) {
			given = append(given, session.Flag{Name: name, Value: in.text(name)})
		}
	}
	return given
}

// withNamedHerd lets a child that is given as HERD/NAME choose the herd.
func (in *invocation) withNamedHerd(flags []session.Flag) ([]session.Flag, error) {
	chosen := in.text("herd")
	for i, arg := range in.args {
		kind := in.verb.others
		if i == 0 {
			kind = in.verb.first
		}
		switch herd, _, named := strings.Cut(arg, "/"); {
		case !named || tasks.CheckName(herd) != nil || kind != anyChild && kind != liveChild && kind != recipient || herd == chosen:
		case chosen != "":
			return nil, wire.Misuse("%s is not in herd %s; a command acts on one herd", arg, chosen)
		default:
			chosen, flags = herd, append(flags, session.Flag{Name: "herd", Value: herd})
		}
	}
	return flags, nil
}

func (v verb) countFault(args []string) string {
	switch {
	case len(args) < v.least:
		return "an argument is missing"
	case v.launches:
		return "too many arguments (a command goes after --, and a text in quotes)"
	case strings.Contains(v.usage, "TEXT"):
		return "too many arguments (a text goes in quotes)"
	default:
		return "too many arguments"
	}
}

func hintStalled() { hint("the daemon was stopped; this goes on once another command starts it") }
