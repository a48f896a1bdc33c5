package pane

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"shepherd/pane/internal/folder"
	"shepherd/pane/internal/holder"
	"shepherd/pane/internal/protocol"
)

const defaultLogLimit = 64 << 20

// Spec describes a launch.
type Spec struct {
	Command       []string
	Path          string // the executable, resolved
	Dir           string
	Env           []string // complete, but for TERM, and COLORTERM if it names no terminal
	Umask         *int     // the holder's if nil
	Cols, Rows    int      // 120x40 if zero
	LogLimit      int64    // 64 MiB if zero
	CloseGrace    time.Duration
	Revive        []string // a command that brings a supervisor back, and returns at once
	Patterns      []Pattern
	DetectPrompts bool
	Terminal      Terminal // what the child is told of until a view opens

	// NoTTY gives the child pipes for its output, and an empty input unless it has Stdin or Fed.
	NoTTY bool
	Stdin string // a file that is its standard input
	// Waiter is a file that a caller keeps locked with flock. While it does, the child's output waits for its call to Output.
	Waiter string
	Fed    bool // its standard input is what the Waiter passes to Feed
}

// Pattern gives a state to a program that reports none. The first that matches
// wins. With none matching the program is Working, unless all are for dialogs on its screen.
type Pattern struct {
	State  State
	Title  bool // match the title rather than the cursor's line
	Regexp string
	Screen bool // match the whole screen rather than the cursor's line
	// Gate makes it give no state, but keep the others from giving Idle until it has
	// matched once, a person has pressed a key at no dialog, or a minute has passed.
	Gate bool
}

// Prepare writes the launch for Start. It holds the environment, so it is deleted
// as soon as the child has started or failed to. A power cut may lose it, as it
// would the child a moment later.
func Prepare(dir string, spec Spec) error {
	spec.Cols, spec.Rows = cmp.Or(spec.Cols, protocol.DefaultCols), cmp.Or(spec.Rows, protocol.DefaultRows)
	spec.LogLimit = cmp.Or(spec.LogLimit, defaultLogLimit)
	if len(spec.Command) == 0 {
		return errors.New("no command to run")
	}
	if min(spec.Cols, spec.Rows) < 1 || max(spec.Cols, spec.Rows) > protocol.MaxSide {
		return fmt.Errorf("cannot make a %dx%d screen: each side must be from 1 to %d", spec.Cols, spec.Rows, protocol.MaxSide)
	}
	patterns := make([]protocol.Pattern, len(spec.Patterns))
	for i, p := range spec.Patterns {
		patterns[i] = protocol.Pattern{State: protocol.State(p.State), Title: p.Title, Regexp: p.Regexp, Screen: p.Screen, Gate: p.Gate}
	}
	if err := holder.CheckPatterns(patterns); err != nil {
		return err
	}
	return folder.Dir(dir).WriteSpec(protocol.Spec{
		Command: protocol.Convert[[]byte](spec.Command), Env: protocol.Convert[[]byte](spec.Env), Revive: protocol.Convert[[]byte](spec.Revive),
		Path: []byte(spec.Path), Dir: []byte(spec.Dir), Umask: spec.Umask, Cols: spec.Cols, Rows: spec.Rows,
		LogLimit: spec.LogLimit, CloseGrace: spec.CloseGrace, Patterns: patterns, DetectPrompts: spec.DetectPrompts,
		Terminal: spec.Terminal.recall(), NoTTY: spec.NoTTY, Stdin: []byte(spec.Stdin), Waiter: []byte(spec.Waiter), Fed: spec.Fed,
	})
}
