package verbs

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/urfave/cli/v2"

	"shepherd/internal/wire"
	"shepherd/pane"
	"shepherd/tasks"
)

func readVerb() verb {
	return verb{
		usage: "CHILD", least: 1, most: 1, first: anyChild,
		summary:  "Print a child's screen as plain text",
		examples: []string{"shepherd read server --lines 200"},
		flags:    []cli.Flag{countFlag("lines", "the last `N` lines instead, with history", "n"), stepFlag()},
		run: func(in *invocation) error {
			child, step, err := in.screenOf(in.args[0])
			var screen struct {
				Text string `json:"text"`
			}
			if err == nil && (child.Started() || step != "") {
				screen.Text, err = in.Host.Child(child.ID).Step(step).Read(in.count("lines"))
			}
			if err != nil {
				return naming(child, err)
			}
			return show(in, screen, screen.Text)
		},
	}
}

func keysVerb() verb {
	return verb{
		usage: "CHILD (KEY… | --text TEXT)", least: 1, most: unlimited, first: liveChild,
		summary:  "Press keys in a child, as to answer a dialog",
		details:  "Keys have tmux's names: y, Enter, Escape, Down, C-c, M-x. With both, the text comes first.",
		examples: []string{"shepherd keys deploy y Enter", "shepherd keys reviewer Enter --dialog 7", "shepherd keys py --text 'print(1)' Enter"},
		flags: []cli.Flag{
			textFlag("text", "type `TEXT` as it is, with no Enter"),
			textFlag("dialog", "only if the dialog `ID`, as status names it, is still showing"),
		},
		run: keys,
	}
}

func keys(in *invocation) (err error) {
	pressed := pane.Keys{Names: in.args[1:], ByProgram: in.InChild()}
	if pressed.Text, err = textOrInput(in.text("text")); err != nil {
		return err
	}
	if len(pressed.Names) == 0 && pressed.Text == "" {
		return in.misuse("no key to press")
	}
	child, err := in.running(in.args[0])
	if err != nil {
		return err
	}
	if err := in.Permit(in.ctx, tasks.Type, child.ID); err != nil {
		return err
	}
	if in.flags.IsSet("dialog") {
		if pressed.Dialog, _ = strconv.ParseUint(in.text("dialog"), 10, 64); pressed.Dialog == 0 {
			return fmt.Errorf("%s shows no dialog %q; see its id with: shepherd status %s", child.Name, in.text("dialog"), child.Name)
		}
	}
	switch err := in.Host.Child(child.ID).Press(pressed); {
	case errors.Is(err, pane.ErrUnknownKey):
		return wire.Misuse("%v", err)
	case err != nil:
		return fmt.Errorf("%s: %w", child.Name, err)
	}
	return nil
}
