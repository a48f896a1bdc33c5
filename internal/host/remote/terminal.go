package remote

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"shepherd/internal/host"
	"shepherd/internal/host/link"
	"shepherd/internal/launch"
	"shepherd/internal/sys/disk"
	"shepherd/internal/text/plain"
	"shepherd/pane"
)

const (
	// lastLineFile lets a list show the line without waiting for a network. It may be lastLineLag behind.
	lastLineFile = "last-line"
	lastLineLag  = 2 * time.Second
	maxLastLine  = 1000
)

func (c child) Step(kind launch.StepKind) host.Terminal { return c.atStep(kind) }

func (c child) atStep(kind launch.StepKind) child {
	c.Child, c.step = c.Child.Step(kind).(host.Child), kind
	return c
}

// dir is the terminal's folder here.
func (c child) dir() string {
	if c.step != "" {
		return c.fleet.home.Step(c.id, string(c.step))
	}
	return c.fleet.home.Child(c.id)
}

// mark has package pane reach the terminal's holder through the daemon.
func (c child) mark(plan launch.Plan, dir string) error {
	greeting := strings.Join([]string{c.Dest, c.id, string(c.step)}, " ")
	return pane.Remote{Host: c.Dest, Socket: c.fleet.home.Links(), Greeting: greeting, LogLimit: plan.LogLimit}.Mark(dir)
}

func about[Q any](c child, question Q) link.AtStep[Q] {
	return link.AtStep[Q]{Step: c.step, Question: question}
}

// Read asks, since a copy would take the whole history.
func (c child) Read(lines int) (text string, err error) {
	if !pane.Fetched(c.dir()) {
		if text, err = askBriefly(c, link.Read, about(c, lines)); !errors.Is(err, pane.ErrLost) {
			return plain.Text(text), err
		}
	}
	text, err = c.Child.Read(lines)
	return plain.Text(text), err
}

func (c child) AwaitOutput(ctx context.Context, pattern *regexp.Regexp) (line string, err error) {
	if pane.Fetched(c.dir()) {
		line, err = c.Child.AwaitOutput(ctx, pattern)
	} else {
		line, err = insist(ctx, c, link.AwaitOutput, about(c, pattern.String()))
	}
	return plain.Text(line), err
}

func (c child) LastLine() (string, error) {
	if pane.Fetched(c.dir()) {
		line, err := c.Child.LastLine()
		return plain.Line(line), err
	}
	line, err := os.ReadFile(filepath.Join(c.dir(), lastLineFile))
	return string(line), err
}

func (c child) keepLastLine(ctx context.Context) {
	follow(ctx, c, link.LastLines, about(c, link.None{}), func(line string) {
		_ = disk.Replace(filepath.Join(c.dir(), lastLineFile), []byte(plain.Line(plain.Clip(line, maxLastLine))))
		time.Sleep(lastLineLag / 4) // however often it is told
	})
}

// Changes returns without waiting for the link, and signals once more when LastLine has caught up.
func (c child) Changes(ctx context.Context) (<-chan struct{}, error) {
	echoed := make(chan struct{})
	go func() {
		defer close(echoed)
		changes, _ := c.Child.Changes(ctx)
		for echo := time.After(lastLineLag); changes != nil || echo != nil; {
			select {
			case _, open := <-changes:
				if echo = time.After(lastLineLag); !open {
					changes = nil
				}
			case <-echo:
				echo = nil
			}
			select {
			case echoed <- struct{}{}:
			case <-ctx.Done():
				return
			}
		}
	}()
	return echoed, nil
}

func (c child) Tell(state pane.State, text string) (pane.Report, error) {
	report, err := c.Child.Tell(state, text)
	return believableReport(report), err
}

// Type outwaits a cut, as the holder types a message once at most.
func (c child) Type(ctx context.Context, typing pane.Typing) (pane.Typed, error) {
	typed, err := insist(ctx, c, link.Type, typing)
	if typed.Reason = note(typed.Reason); err == nil && typed.Failure != "" {
		err = errors.New(typed.Reason)
	}
	return typed.Typed, err
}
