package verbs

import (
	"cmp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"shepherd/internal/launch"
	"shepherd/internal/launch/agentdef"
	"shepherd/internal/launch/harness"
	"shepherd/internal/launch/harness/adapter"
	"shepherd/internal/ui/session"
	"shepherd/internal/wire"
	"shepherd/pane"
	"shepherd/tasks"
)

func launchFlags() []cli.Flag {
	return []cli.Flag{
		textFlag("label", "describe it in rows as `TEXT`"),
		textFlag("cwd", "start in the folder `DIR`"),
		listFlag("env", "set `KEY=VALUE` in its environment"),
		textFlag("host", "run it on `DEST`, which is anything that ssh takes; --cwd is then a folder there"),
		textFlag("slurm", "run it in a Slurm job with these `ARGS` for sbatch, submitted here or on --host"),
		textFlag("size", "its terminal's size, as `COLSxROWS` (default 120x40)"),
		placeFlag(),
		switchFlag("worktree", "give it a git worktree and branch of its own"),
		textFlag("branch", "call the worktree's branch `NAME` (default shepherd/CHILD)"),
		textFlag("base", "start the branch at `COMMIT` (default HEAD)"),
		textFlag("deliver", "`HOW` it gets mail: pull (default for a command) or type (for an agent)"),
		listFlag("state-screen", "it is in a state while its screen holds a match: `STATE=REGEX`"),
		listFlag("state-line", "it is in a state while the cursor's line matches: `STATE=REGEX`"),
		listFlag("state-title", "it is in a state while its title matches: `STATE=REGEX`"),
		textFlag("agent", "start the agent that the definition `TYPE` describes"),
		textFlag("harness", "run the agent on `NAME`: "+harness.Catalog{}.Choices()+", or one that harnesses lists"),
		textFlag("model", "the agent's `MODEL`"),
		textFlag("thinking", "the agent's thinking `LEVEL`, from off to max"),
		countFlag("max-turns", "tell the agent to wrap up after `N` turns of a task"),
		switchFlag("lead", "give the agent the MCP tools that start and await others"),
		switchFlag("wake", "hand it notices as they come, not only when it looks"),
		switchFlag("dry-run", "print the launch and start nothing"),
	}
}

func placeFlag() cli.Flag {
	return textFlag("in", "show it in a pane: `PLACE` is pty (none), tmux, tmux-right, tmux-down or zellij")
}

func taskFlags() []cli.Flag {
	return slices.Concat([]cli.Flag{
		spanFlag("timeout", "end the task as timed_out `D` after it leaves the queue"),
		listFlag("after", "hold it until `TASK` completes, or the service of that name is ready"),
		staleFlag(), landFlag(),
	}, queueFlags(), checkFlags())
}

func queueFlags() []cli.Flag {
	return []cli.Flag{
		numberFlag("priority", "leave the queue before tasks whose `N` is lower (default 0)"),
		spanFlag("delay", "hold it in the queue for `D`"),
		countFlag("retries", "try it up to `N` more times if it fails or times out, after a growing pause"),
	}
}

func landFlag() cli.Flag { return switchFlag("land", "land its worktree's work when it completes") }

func fromFlag() cli.Flag {
	return textFlag("from", "run after `TASK`, in a worktree that starts from that task's work")
}

func checkFlags() []cli.Flag {
	return []cli.Flag{
		textFlag("check", "the shell line `COMMAND` must pass first, in the child's folder and outside any sandbox"),
		switchFlag("no-check", "run no check"),
	}
}

func (in *invocation) checkCheckFlags() error {
	switch {
	case in.flags.IsSet("check") && in.on("no-check"):
		return in.misuse("give --check or --no-check, not both")
	case in.flags.IsSet("check") && strings.TrimSpace(in.text("check")) == "":
		return wire.Misuse("--check is empty; for none, pass --no-check")
	default:
		return nil
	}
}

func staleFlag() cli.Flag {
	return textFlag("stale-after", "remind once when a wait is `D` old; 0 is never")
}

func limitFlag() cli.Flag {
	return textFlag("max-running", "let `N` run tasks work at once, those already queued first; 0 is no limit")
}

func spawnVerb() verb {
	return verb{
		usage: "NAME (-- COMMAND… | --agent TYPE [-- ARGS…])", most: 1, launches: true,
		summary: "Start a lasting child, with no task",
		details: "The child gets a terminal of its own, and your folder and environment. It lives until it exits or you close it. Prints its id.\n\n" +
			"With --open it exits as the child does, if that ends while you are in it. NAME may then be left out, and it takes a free one.",
		examples: []string{
			"shepherd spawn reviewer --agent general-purpose --harness claude --in tmux",
			"shepherd spawn web --service --ready-port 3000 --after db -- npm run dev",
			"shepherd spawn py --state-line 'idle=^>>> ?$' -- python3",
		},
		flags: slices.Concat(launchFlags(), []cli.Flag{openFlag()}, serviceFlags()),
		run: func(in *invocation) error {
			if len(in.args) == 0 {
				return in.spawnNameless()
			}
			request, err := in.request(in.args[0])
			if err != nil {
				return err
			}
			return in.startLasting(request, nil)
		},
	}
}

func runVerb() verb {
	return verb{
		usage: "(-- COMMAND… | --agent TYPE TEXT [-- ARGS…])", most: 1, launches: true,
		summary: "Start a child for one task, or queue it",
		details: "A command's task settles by its exit status, with the end of its output as the result; an agent's, when it calls done. " +
			"Prints the task's id.\n\n" +
			"With --wait it ignores max_running, shows the command's output or the agent's result, and exits as the command did: " +
			"124 on a timeout, and 125 on a failure of its own. Ctrl-C then cancels the task.\n\n" +
			"Your standard input reaches the command only with --stdin -. With --no-tty and --wait, its output and errors arrive apart, byte for byte.",
		examples: []string{
			"shepherd run --name tests -- go test ./...",
			`shepherd run --agent explore --wait "Where are sessions stored?"`,
			"shepherd run --after tests --timeout 10m -- make release",
			"shepherd run --wait --no-tty --stdin - -- gzip < dump.sql > dump.sql.gz",
		},
		flags: slices.Concat([]cli.Flag{
			textFlag("name", "call the child `NAME` (default: after its command or agent)"),
			switchFlag("wait", "show its output and exit as it does"),
			textFlag("stdin", "the command reads `FILE`, or with - your standard input, to its end"),
			switchFlag("no-tty", "give the command pipes in place of a terminal"),
			limitFlag(), fromFlag(),
		}, taskFlags(), launchFlags()),
		run: run,
	}
}

func run(in *invocation) error {
	switch agent := in.namesAgent(); {
	case agent && len(in.args) == 0:
		return in.misuse("the agent's task is missing")
	case !agent && len(in.args) > 0:
		return in.misuse("a command goes after --")
	case in.flags.IsSet("stdin") && in.text("stdin") == "":
		return wire.Misuse("--stdin is empty; give a file, or - for your standard input")
	}
	work, err := in.work(0)
	if err != nil {
		return err
	}
	request, err := in.request(in.text("name"))
	if err != nil {
		return err
	}
	if work.Urgent = in.on("wait"); work.Urgent {
		in.Client = in.Within(0)
		return runToEnd(in, request, work)
	}
	launched, err := in.launch(request, &work)
	if err != nil || launched == nil {
		return err
	}
	return in.showNew(*launched.Task)
}

func delegateVerb() verb {
	return verb{
		usage: "CHILD TEXT", least: 2, most: 2, first: liveChild,
		summary:  "Give a lasting child a task",
		details:  "The task goes behind any that the child has, and stays open until the child calls done. Prints the task's id.",
		examples: []string{`shepherd delegate reviewer "Review the last commit" && shepherd wait reviewer`, "shepherd delegate writer - < brief.md"},
		flags:    append([]cli.Flag{textFlag("label", "describe it in rows as `TEXT`")}, taskFlags()...),
		run: func(in *invocation) error {
			work, err := in.work(1)
			if err != nil {
				return err
			}
			t, err := in.Delegate(in.ctx, in.args[0], work)
			if err != nil {
				return err
			}
			return in.showNew(t)
		},
	}
}

func (in *invocation) work(textIndex int) (session.Work, error) {
	text, err := in.textArg(textIndex)
	return session.Work{
		Text: text, Label: in.text("label"), Timeout: in.span("timeout"), After: in.list("after"),
		From: in.text("from"), Check: in.text("check"), NoCheck: in.on("no-check"), Land: in.on("land"),
		Priority: in.number("priority"), Delay: in.span("delay"), Retries: in.count("retries"),
	}, cmp.Or(err, in.checkCheckFlags())
}

// showNew prints a new task, and why it is not at work if it is not.
func (in *invocation) showNew(t wire.Task) error {
	in.hintHeld(t)
	hint(t.Advice)
	return show(in, t, t.ID)
}

func (in *invocation) namesAgent() bool { return in.text("agent") != "" || in.text("harness") != "" }

func (in *invocation) request(name string) (launch.Request, error) {
	patterns, err := in.patterns()
	service, misused := in.service()
	if in.flags.IsSet("host") && in.text("host") == "" {
		misused = in.misuse("--host is empty; name one, or leave it out to run here")
	}
	var slurm *string
	if in.flags.IsSet("slurm") {
		slurm = new(in.text("slurm"))
	}
	return launch.Request{
		Name: name, Label: in.text("label"), Command: in.command, Agent: in.text("agent"),
		Flags: agentdef.Flags{
			Harness: in.text("harness"), Model: in.text("model"), Thinking: in.text("thinking"),
			MaxTurns: in.count("max-turns"), Worktree: in.on("worktree"),
		},
		Lead: in.on("lead"), Wake: in.on("wake"), Dir: in.text("cwd"), Env: in.list("env"), Size: in.text("size"),
		Place: in.text("in"), Deliver: in.text("deliver"), Branch: in.text("branch"), Base: in.text("base"), Patterns: patterns,
		Stdin: in.text("stdin"), NoTTY: in.on("no-tty"), Service: service, Host: in.text("host"), Slurm: slurm,
	}, cmp.Or(err, misused)
}

// launch returns nil for a dry run, which it has printed.
func (in *invocation) launch(request launch.Request, work *session.Work) (*wire.Launched, error) {
	return in.launchWith(new(pipes), request, work)
}

func (in *invocation) launchWith(p *pipes, request launch.Request, work *session.Work) (*wire.Launched, error) {
	planned, err := in.Plan(in.ctx, request, work)
	if err != nil {
		return nil, err
	}
	if hint(planned.Plan.Notes()...); in.on("dry-run") {
		return nil, in.showPlan(planned.Plan)
	}
	launched, err := p.start(in, planned)
	if err != nil {
		return nil, err
	}
	if way := planned.Plan.Target.Hint(); launched.Warning != "" {
		hint(launched.Child.Name + ": " + launched.Warning)
	} else if way != "" {
		hint("see it with: " + way)
	}
	if !launched.Child.UnreachableSince.IsZero() {
		hint(cmp.Or(launched.Child.Host, "its job") + " is unreachable; the launch goes on once it is back")
	}
	if s := launched.Child.Service; s != nil && s.Reason != "" {
		hint(launched.Child.Name + ": " + s.Reason)
	}
	if launched.Child.Step == launch.SetupStep && !in.on("wait") && !in.on("open") {
		hint("its worktree is being set up; watch with: shepherd attach " + launched.Child.Name)
	}
	return &launched, nil
}

func (in *invocation) patterns() (patterns []pane.Pattern, err error) {
	for _, place := range adapter.PatternPlaces {
		found, err := adapter.ParsePatterns("--state-"+place, place, in.list("state-"+place))
		if err != nil {
			return nil, wire.Misuse("%v", err)
		}
		patterns = append(patterns, found...)
	}
	return patterns, nil
}

func reportableStates() []string {
	return []string{string(tasks.Working), string(tasks.Idle), string(tasks.NeedsInput)}
}
