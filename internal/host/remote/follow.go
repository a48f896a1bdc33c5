package remote

import (
	"context"
	"errors"
	"slices"
	"time"

	"shepherd/internal/host"
	"shepherd/internal/host/link"
	"shepherd/internal/text/plain"
	"shepherd/pane"
)

// These are a holder's own limits.
const maxReport, maxTail, maxWord = 2 << 10, 8 << 10, 32

// holderPatience is longer than a cut takes to be noticed.
const holderPatience = 10 * time.Second

var jobCodes = []string{"time_limit", "preempted", "node_failed", "out_of_memory", "job_cancelled", "start_failed"}

// follower follows a holder across cuts. After one it gives no status before the child's calls have been
// heard, and the child counts as cut off until that status has been recorded.
type follower struct {
	child
	ctx     context.Context
	cancel  context.CancelFunc
	release func()
	stream  *link.Stream
	// given counts the statuses of the present stream, and begun says that any has had one.
	given int
	begun bool
	// gaveFirst says that it gave a status before it had a stream.
	gaveFirst bool
}

func (c child) Link() (host.Link, error) {
	ctx, cancel := context.WithCancel(context.Background())
	c.fleet.followed.Store(c.id, true)
	go c.keepLastLine(ctx)
	return &follower{child: c, ctx: ctx, cancel: cancel, release: c.fleet.connection(c.Dest).hold()}, nil
}

func (f *follower) Next() (pane.Status, error) {
	if first, came := f.fleet.justStarted.LoadAndDelete(f.id); came {
		f.gaveFirst = true
		return believable(first.(link.Status)), nil
	}
	var status link.Status
	err := f.patiently(f.ctx, f.cut, func() (err error) {
		status, err = f.next()
		if over := status.Exit != nil || errors.Is(err, pane.ErrLost); over && f.IsJob {
			if failure := f.awaitJob(true); failure != nil {
				return failure
			} else if err != nil {
				// The job may have left its node a moment before it was asked. Its exit is then in the shared folder.
				status, err = ask(f.ctx, f.child, link.Probe, link.None{})
			}
		}
		return f.explain(err)
	})
	return believable(status), err
}

func (f *follower) cut() {
	if f.fleet.observer.Reach(f.id, false); f.stream != nil {
		_ = f.stream.Close()
	}
	f.stream, f.given, f.begun = nil, 0, f.begun || f.gaveFirst
}

func (f *follower) next() (status link.Status, err error) {
	if f.stream == nil && f.IsJob {
		if err := f.awaitJob(false); err != nil {
			return status, err
		}
	}
	if f.stream == nil && f.begun {
		err = f.hear(f.ctx)
	} else if f.given == 1 {
		// The supervisor has tried to hear the child too, but cannot say whether that succeeded.
		if err = f.hear(f.ctx); err == nil {
			f.fleet.observer.Reach(f.id, true)
		}
	}
	if err == nil && f.stream == nil {
		f.stream, err = begin(f.ctx, f.child, link.Follow, link.None{})
	} else if err == nil {
		err = link.Send(f.stream, link.None{})
	}
	if err == nil {
		status, err = f.receive()
	}
	if err == nil {
		f.given, f.begun = f.given+1, true
	} else if !errors.Is(err, pane.ErrLost) && !errors.Is(f.explain(err), pane.ErrUnreachable) && f.stream != nil {
		_ = f.stream.Close()
		f.fleet.observer.Reach(f.id, true) // the fault is the holder's
	}
	return status, err
}

// receive does not take a stopped holder for a cut, as it is a deadline that has such a one woken.
func (f *follower) receive() (link.Status, error) {
	if f.given == 0 {
		shown := make(chan struct{})
		silence := time.AfterFunc(holderPatience, func() {
			defer close(shown)
			f.fleet.observer.Reach(f.id, true)
		})
		defer func() {
			if !silence.Stop() {
				<-shown
			}
		}()
	}
	return link.Receive[link.Status](f.stream)
}

// awaitJob reports each change until the job can be followed, or is over.
func (f *follower) awaitJob(untilOver bool) error {
	return converse(f.ctx, f.child, link.AwaitJob, untilOver, func(s *link.Stream) error {
		for {
			job, err := link.Receive[link.Job](s)
			if err != nil {
				return err
			}
			if !slices.Contains(jobCodes, job.Code) {
				job.Code = ""
			}
			job.ID, job.Reason = word(job.ID), note(job.Reason)
			if f.fleet.observer.Job(f.id, job.Job); job.Last {
				return nil
			} else if !f.begun {
				f.fleet.observer.Reach(f.id, true) // it has done nothing yet
			}
		}
	})
}

func (f *follower) Confirm() {
	if f.stream != nil {
		_ = link.Send(f.stream, link.None{})
		_ = f.stream.Close()
	}
}

func (f *follower) Close() error {
	f.cancel()
	f.release()
	return nil
}

// believable is a status as a holder could have given it, by this machine's clock.
func believable(sent link.Status) pane.Status {
	status := sent.Status
	status.Report, status.Exiting = believableReport(status.Report), sent.Exiting
	if exit := status.Exit; exit != nil {
		exit.Signal, exit.Tail, exit.At = word(exit.Signal), plain.Text(plain.Clip(exit.Tail, maxTail)), time.Time{}
		if sent.Age != nil {
			exit.At = time.Now().Add(-max(*sent.Age, 0))
		}
	}
	return status
}

func believableReport(r pane.Report) pane.Report {
	if !slices.Contains([]pane.State{pane.Working, pane.Idle, pane.NeedsInput}, r.State) {
		r.State = ""
	}
	r.Source, r.Kind, r.TurnEnd = pane.Source(word(string(r.Source))), word(r.Kind), word(r.TurnEnd)
	r.Text = plain.Line(plain.Clip(r.Text, maxReport))
	return r
}

func word(text string) string { return plain.Line(plain.Clip(text, maxWord)) }

func note(text string) string { return plain.Line(plain.Clip(text, maxNote)) }
