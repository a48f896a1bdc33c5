package rig

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"

	"shepherd/pane"
)

// Terminal is a person's terminal with a program in it. It is a holder of no
// home, so what runs there is the person and not a child.
type Terminal struct {
	t T
	// Dir is for the functions of package pane.
	Dir string
}

// Terminal starts a program in a terminal of the given size.
func (r *Rig) Terminal(cols, rows int, program string, args ...string) *Terminal {
	terminal := &Terminal{t: r.t, Dir: fmt.Sprintf("%s/terminals/%d", r.Root, len(r.terminals))}
	path, err := exec.LookPath(r.resolve(program))
	terminal.must(err)
	terminal.must(os.MkdirAll(terminal.Dir, 0o700))
	terminal.must(pane.Prepare(terminal.Dir, pane.Spec{
		Command: append([]string{program}, args...), Path: path, Dir: r.Dir, Env: r.Env, Cols: cols, Rows: rows, CloseGrace: Patience / 10,
	}))
	terminal.must(pane.Start(terminal.Dir, Exe()))
	r.terminals = append(r.terminals, terminal)
	return terminal
}

func (t *Terminal) must(err error) {
	if err != nil {
		t.t.Fatal(err)
	}
}

// Press presses keys, by tmux's names.
func (t *Terminal) Press(keys ...string) { t.must(pane.Press(t.Dir, pane.Keys{Names: keys})) }

// Type sends bytes as they are.
func (t *Terminal) Type(text string) { t.must(pane.Press(t.Dir, pane.Keys{Text: text})) }

// See waits until the screen matches pattern, and returns the screen.
func (t *Terminal) See(pattern string) string { return t.await(pattern, true) }

// SeeNo waits until the screen does not match pattern, and returns the screen.
func (t *Terminal) SeeNo(pattern string) string { return t.await(pattern, false) }

func (t *Terminal) await(pattern string, present bool) string {
	wanted := regexp.MustCompile("(?m)" + pattern)
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	changes, err := pane.Changes(ctx, t.Dir)
	t.must(err)
	for more := true; ; _, more = <-changes {
		screen, err := pane.Read(t.Dir, 0)
		if t.must(err); wanted.MatchString(screen) == present {
			return screen
		}
		if !more {
			t.t.Fatal(fmt.Sprintf("a match for %q should be %t on this screen:\n%s", pattern, present, screen))
		}
	}
}

// Wait returns the program's exit status once it has ended, or -1 if it does not.
func (t *Terminal) Wait() int {
	link, err := pane.Supervise(t.Dir)
	if err != nil {
		return -1
	}
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = link.Close() })
	for {
		if status, err := link.Next(); err != nil {
			return -1
		} else if status.Exit != nil {
			return status.Exit.Code
		}
	}
}

func (t *Terminal) close() {
	_ = pane.End(t.Dir)
	t.Wait()
}
