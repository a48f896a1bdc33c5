package session

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"

	"shepherd/internal/launch"
	"shepherd/internal/wire"
	"shepherd/pane"
)

// Output says how children's logs are read, and where they go.
type Output struct {
	pane.LogOptions
	// Step is read in place of the child itself.
	Step launch.StepKind
	// To gives the writer for one run.
	To func(wire.Child) io.Writer
}

// ErrCleared means that a child went between the listing and the reading.
var ErrCleared = errors.New("the child was cleared before its output could be read")

// CopyLogs copies the logs of runs in order. A follower goes on with the runs that come after them.
func (s Session) CopyLogs(ctx context.Context, runs Runs, out Output) error {
	err := s.copyRuns(ctx, runs, out)
	out.Last = nil
	for child := runs.Latest(); out.Follow && out.Step == "" && canGoOn(err); {
		var found bool
		if child, found = s.nextRun(ctx, child); !found {
			break
		}
		err = latestError(err, s.copyRun(ctx, child, out))
	}
	return err
}

// canGoOn reports whether err leaves the next run to be read.
func canGoOn(err error) bool {
	_, gap := errors.AsType[*pane.Gap](err)
	return err == nil || gap || errors.Is(err, ErrCleared)
}

// latestError keeps an error until there is a later one to tell of.
func latestError(earlier, later error) error {
	if later != nil {
		return later
	}
	return earlier
}

func (s Session) copyRuns(ctx context.Context, runs Runs, out Output) (err error) {
	if out.Step != "" {
		runs = runs[len(runs)-1:]
	}
	if out.Last != nil && len(runs) > 1 {
		runs, out.Last = s.runsWithLastLines(ctx, runs, out)
	}
	for _, child := range runs {
		if err = latestError(err, s.copyRun(ctx, child, out)); !canGoOn(err) {
			break
		}
		out.Last = nil
	}
	return err
}

// runsWithLastLines returns the runs that the last lines are in, and how many are in the first of them.
func (s Session) runsWithLastLines(ctx context.Context, runs Runs, out Output) (Runs, *int) {
	lacking := *out.Last
	out.Follow, out.Last = false, &lacking
	for i, child := range slices.Backward(runs[1:]) {
		var counter lineCounter
		out.To = func(wire.Child) io.Writer { return &counter }
		// The run before is kept while it may print more.
		if err := s.copyRun(ctx, child, out); err != nil || counter.lines() >= lacking && runs[i].Ended() {
			return runs[i+1:], &lacking
		}
		lacking = max(lacking-counter.lines(), 0)
	}
	return runs, &lacking
}

type lineCounter struct {
	ended   int
	unended bool
}

func (c *lineCounter) Write(text []byte) (int, error) {
	c.ended, c.unended = c.ended+bytes.Count(text, []byte("\n")), !bytes.HasSuffix(text, []byte("\n"))
	return len(text), nil
}

func (c *lineCounter) lines() int {
	if c.unended {
		return c.ended + 1
	}
	return c.ended
}

// copyRun shows the set-up of a child that has not started.
func (s Session) copyRun(ctx context.Context, child wire.Child, out Output) (err error) {
	to := out.To(child)
	read := func(step launch.StepKind) error {
		err := s.Host.Child(child.ID).Step(step).ReadLog(ctx, to, out.LogOptions)
		// The log's having lost its start is what log_limit asks for.
		if gap, ok := errors.AsType[*pane.Gap](err); ok && gap.During == 0 {
			return nil
		} else if errors.Is(err, fs.ErrNotExist) && s.Home.IsGuest() {
			return errors.New("its output is on another machine, which a child here cannot read")
		} else if errors.Is(err, fs.ErrNotExist) {
			return ErrCleared
		}
		return err
	}
	if out.Step != "" {
		return read(out.Step)
	}
	if !child.Started() && child.Step == launch.SetupStep {
		if err = read(child.Step); !canGoOn(err) {
			return err
		}
	}
	if !child.Started() && out.Follow {
		out.Last = nil // all that it prints is new
		if child, err = s.Started(ctx, child.ID); err != nil {
			return err
		}
	}
	if !child.Started() {
		return err
	}
	return read("")
}
