package verbs

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"shepherd/internal/launch"
	"shepherd/internal/ui/dashboard"
	"shepherd/internal/ui/present"
	"shepherd/internal/ui/session"
	"shepherd/internal/wire"
	"shepherd/pane"
	"shepherd/pane/mux"
	"shepherd/tasks"
)

func attachVerb() verb {
	return verb{
		usage: "CHILD", least: 1, most: 1, first: anyChild,
		summary:  "Watch a child's screen, read-only",
		details:  "Arrows, Page Up, Page Down and the wheel scroll through its history, or a full-screen or ended agent's conversation, and q leaves. It works on an ended child too.",
		examples: []string{"shepherd attach tests", "shepherd attach cart --step check"},
		flags:    []cli.Flag{stepFlag()},
		run: func(in *invocation) error {
			child, step, err := in.screenOf(in.args[0])
			if err == nil && step == "" {
				if child, err = in.startedOrQueued(child.ID); err == nil {
					err = checkStarted(child)
				}
			}
			if err = cmp.Or(err, in.checkViewer(child)); err != nil {
				return err
			}
			in.Saw(in.ctx, child)
			return naming(child, dashboard.Attach(in.ctx, in.Session, child, step))
		},
	}
}

func (in *invocation) checkViewer(child wire.Child) error {
	switch {
	case !atTerminal():
		return wire.Misuse("%s needs a terminal; for the screen as text, use: shepherd read %s", in.verb.name, child.Name)
	case in.Host.Child(child.ID).IsCaller():
		return fmt.Errorf("%s cannot be shown on its own screen", child.Name)
	default:
		return nil
	}
}

func openVerb() verb {
	return verb{
		usage: "(CHILD | --next)", most: 1, first: liveChild,
		summary:  "Work in a child's terminal; Ctrl-] detaches",
		details:  "With --in it goes to the child's pane, or gives it one. Closing that pane only detaches.",
		examples: []string{"shepherd open reviewer", "shepherd open --next --in tmux"},
		flags:    []cli.Flag{switchFlag("next", "pick the child that has needed a person longest: at a dialog, unseen, or with a question"), placeFlag(), stepFlag(), allHerdsFlag()},
		run:      open,
	}
}

func open(in *invocation) error {
	if in.on("next") == (len(in.args) == 1) {
		return in.misuse("give a child, or --next")
	}
	if in.on("all-herds") && !in.on("next") {
		return in.misuse("--all-herds goes with --next; for a child of another herd, use --herd")
	}
	target, err := session.Target(in.text("in"))
	if err != nil {
		return err
	}
	if in.text("step") != "" {
		if len(in.args) == 0 || target.Place != "" {
			return in.misuse("--step takes a child, and no --in")
		}
		child, step, err := in.screenOf(in.args[0])
		if err != nil {
			return err
		}
		return in.goTo(child, target, step)
	}
	child, err := in.childToOpen()
	if err != nil {
		return err
	}
	return in.goTo(child, target, "")
}

// goTo opens a child in its pane, or with no target on this terminal.
func (in *invocation) goTo(child wire.Child, target mux.Target, step launch.StepKind) error {
	if child.Herd != in.Herd {
		in.Herd, in.HerdChosen = child.Herd, true
	}
	in.Saw(in.ctx, child)
	if q := child.Question; q != nil && q.To == tasks.Person && in.on("next") {
		defer hint(present.Need(child, tasks.Person))
	}
	if target.Place != "" {
		err := in.GoToPane(in.ctx, child.ID, target)
		if way := target.Hint(); err == nil && way != "" {
			hint("see it with: " + way)
		}
		return err
	}
	ended, err := in.workIn(child, step)
	for ended && step == "" {
		next := session.NextRun(in.ctx, in.Client, child.ID, child.Service != nil, func(text string) { hint("[" + text + "]") })
		if next == "" {
			break
		}
		child.ID = next
		ended, err = in.workIn(child, step)
	}
	if ended {
		hint("[" + child.Name + " has ended]")
	}
	return err
}

// workIn gives this terminal to a child, until the person detaches or the child ends.
func (in *invocation) workIn(child wire.Child, step launch.StepKind) (ended bool, err error) {
	if err := cmp.Or(in.checkViewer(child), in.Permit(in.ctx, tasks.Type, child.ID)); err != nil {
		return false, err
	}
	defer in.Host.Child(child.ID).FollowFolder()()
	switch err := in.Host.Child(child.ID).Step(step).Open(in.ctx, in.Settings.Terminal, os.Stdin, os.Stdout); {
	case errors.Is(err, pane.ErrEnded):
		return true, nil
	case err != nil:
		return false, naming(child, err)
	default:
		hint("[detached from " + child.Name + "]")
		return false, nil
	}
}

func (in *invocation) childToOpen() (wire.Child, error) {
	if len(in.args) == 1 {
		return in.running(in.args[0])
	}
	snapshot, err := call(in, wire.List, wire.ListRequest{Scope: in.scope(), Recent: true})
	if err != nil {
		return wire.Child{}, err
	}
	needy := slices.DeleteFunc(snapshot.Children, func(c wire.Child) bool { return !present.Row{Child: c}.WantsPerson() })
	if len(needy) == 0 && in.on("all-herds") {
		return wire.Child{}, errors.New("no child needs input")
	} else if len(needy) == 0 {
		return wire.Child{}, fmt.Errorf("no child in herd %s needs input", in.Herd)
	}
	return slices.MinFunc(needy, func(a, b wire.Child) int {
		return cmp.Or(cmp.Compare(urgency(a), urgency(b)), a.Since.Compare(b.Since))
	}), nil
}

// urgency puts a question last. Looking does not answer it, so it would keep the person from the others.
func urgency(c wire.Child) int { return slices.Index([]bool{c.NeedsPerson(), c.Unseen, true}, true) }

func topVerb() verb {
	return verb{
		summary:  "Show the dashboard",
		details:  "A row for each child, with the selected one's dialog, response or screen below. Its keys answer, start, review and land; ? lists them.",
		examples: []string{"shepherd top --all-herds"},
		flags:    []cli.Flag{allHerdsFlag()},
		run: func(in *invocation) error {
			if !atTerminal() {
				return wire.Misuse("top needs a terminal; for the rows as text, use: shepherd ls")
			}
			return dashboard.Run(in.ctx, in.Session, in.scope(), in.style(os.Stdout))
		},
	}
}
