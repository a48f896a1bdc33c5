package local

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"syscall"

	"shepherd/internal/launch/harness"
	"shepherd/pane"
)

func (c child) Read(lines int) (string, error) { return pane.Read(c.dir, lines) }
func (c child) Picture() ([]string, error)     { return pane.Picture(c.dir) }
func (c child) LastLine() (string, error)      { return pane.LastLine(c.dir) }
func (c child) Press(keys pane.Keys) error     { return pane.Press(c.dir, keys) }

func (c child) Changes(ctx context.Context) (<-chan struct{}, error) { return pane.Changes(ctx, c.dir) }

func (c child) Logs(ctx context.Context, to io.Writer, follow bool) error {
	return c.ReadLog(ctx, to, pane.LogOptions{Follow: follow})
}

func (c child) ReadLog(ctx context.Context, to io.Writer, options pane.LogOptions) error {
	defer c.keep()()
	return pane.ReadLog(ctx, c.dir, to, options)
}

func (c child) AwaitOutput(ctx context.Context, pattern *regexp.Regexp) (string, error) {
	defer c.keep()()
	return pane.AwaitOutput(ctx, c.dir, pattern)
}

func (c child) Tell(state pane.State, text string) (pane.Report, error) {
	return pane.Tell(c.dir, state, text)
}

// Type puts an agent's briefing ahead of the first mail, if its command line could not carry that.
func (c child) Type(ctx context.Context, typing pane.Typing) (pane.Typed, error) {
	path := filepath.Join(c.dir, agentFolder, harness.UntoldFile)
	untold, _ := os.ReadFile(path)
	typing.Text = string(untold) + typing.Text
	typed, err := pane.Type(ctx, c.dir, typing)
	if untold != nil && err == nil && typed.Outcome != pane.Held {
		_ = os.Remove(path)
	}
	return typed, err
}

func (c child) Attach(ctx context.Context, in, out *os.File, header <-chan string) error {
	defer c.keep()()
	return pane.Attach(ctx, c.dir, in, out, header)
}

func (c child) Open(ctx context.Context, on pane.Terminal, in, out *os.File) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	c.LendSSHAgent(ctx)
	if c.home.OwnChild() == "" { // a child's terminal only repeats what is remembered
		on = c.remembering(on)
	}
	return on.Open(ctx, c.dir, in, out)
}

func (c child) remembering(terminal pane.Terminal) pane.Terminal {
	terminal.Memory = c.home.Terminal()
	return terminal
}

func (c child) IsCaller() bool { return c.home.OwnChild() == c.id }

// keep holds off Remove, so that a slow reader gets all the output of a child that is cleared meanwhile.
func (c child) keep() (release func()) {
	folder, err := os.Open(c.dir)
	if err != nil {
		return func() {}
	}
	_ = syscall.Flock(int(folder.Fd()), syscall.LOCK_SH|syscall.LOCK_NB)
	return func() { _ = folder.Close() }
}

func (c child) InSight() (seen, viewed bool, err error) { return pane.InSight(c.dir) }
