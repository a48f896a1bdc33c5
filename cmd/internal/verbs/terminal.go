package verbs

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/urfave/cli/v2"

	"shepherd/internal/launch"
	"shepherd/internal/wire"
	"shepherd/pane"
	"shepherd/tasks"
)

func readVerb() verb {
	return verb{
		name: "read", usage: "CHILD", least: 1, most: 1, first: anyChild,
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

func logsVerb() verb {
	return verb{
		name: "logs", usage: "CHILD", least: 1, most: 1, first: anyChild,
		summary: "Print a child's raw output",
		details: "Escape sequences are kept, and only the last log_limit bytes. With --json, each piece is an object with a text field. " +
			"Until the child has started, it is the output of its worktree's set-up.",
		examples: []string{"shepherd logs tests -f", "shepherd logs cart --step check"},
		flags:    []cli.Flag{followFlag(), stepFlag()},
		run:      logs,
	}
}

func logs(in *invocation) error {
	child, step, err := in.screenOf(in.args[0])
	if err == nil && step != "" {
		if err = in.copyLog(child, step); in.flags.IsSet("step") || !in.on("follow") {
			return err
		}
	}
	if err == nil && in.on("follow") {
		child, err = in.started(child.ID)
	}
	if err != nil || !child.Started() {
		return err
	}
	return in.copyLog(child, "")
}

func (in *invocation) copyLog(child wire.Child, step launch.StepKind) error {
	var out io.Writer = os.Stdout
	if in.on("json") {
		out = &jsonPieces{}
	}
	err := in.Host.Child(child.ID).Step(step).Logs(in.ctx, out, in.on("follow"))
	// The log's having lost its start is what log_limit asks for.
	if gap, ok := errors.AsType[*pane.Gap](err); ok && gap.During == 0 {
		return nil
	}
	return naming(child, err)
}

// jsonPieces prints each write as a JSON object.
type jsonPieces struct {
	// partial is the start of a character that the next write completes.
	partial []byte
}

func (j *jsonPieces) Write(output []byte) (int, error) {
	text := slices.Concat(j.partial, output)
	whole := len(text)
	for back := 1; back < utf8.UTFMax && back <= len(text); back++ {
		if at := len(text) - back; utf8.RuneStart(text[at]) && !utf8.FullRune(text[at:]) {
			whole = at
		}
	}
	j.partial = text[whole:]
	return len(output), printJSON(struct {
		Text string `json:"text"`
	}{string(text[:whole])})
}

func keysVerb() verb {
	return verb{
		name: "keys", usage: "CHILD (KEY… | --text TEXT)", least: 1, most: unlimited, first: liveChild,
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
