package remote_test

import (
	"context"
	"encoding/json"
	"errors"
	"sync/atomic"
	"syscall"
	"testing"

	"shepherd/internal/host/link"
	"shepherd/internal/wire"
	"shepherd/pane"
)

// cut ends the link, which the daemon then makes again.
func (s *standIn) cut() {
	s.mu.Lock()
	session := s.session
	s.mu.Unlock()
	session.Close()
}

// followTwice has a child run until its link is cut, and answers the next links with later.
func followTwice(later func(*link.Stream) error) link.Route {
	var followed atomic.Bool
	return link.OnStream(link.Follow, func(stream *link.Stream, _ string, _ link.None) error {
		if followed.Swap(true) {
			return later(stream)
		}
		_ = link.Send(stream, link.Status{Status: pane.Status{PID: 1}})
		<-stream.UntilHangUp().Done()
		return nil
	})
}

func sendExit(stream *link.Stream) error {
	return link.Send(stream, link.Status{Status: pane.Status{PID: 1, Exit: &pane.Exit{}}})
}

func TestDeadlinesWaitUntilAnExitDuringACutIsRecorded(t *testing.T) {
	s := newStandIn(t, followTwice(sendExit))
	s.Run("run", "--name", "own", "--host", "first", "--", "true")
	s.cut()
	s.Run("wait", "own")
	events := s.Run("events")
	s.want(events, `(?s)child\.unreachable.*child\.exited`)
	s.refuse(events, `child\.reachable`)
}

func TestDeadlinesWaitUntilAStartDuringACutIsFollowed(t *testing.T) {
	var toCut atomic.Pointer[standIn]
	asked, answered := make(chan struct{}), make(chan struct{})
	s := newStandIn(t,
		link.On(link.Start, func(context.Context, string, link.Launch) (link.Worked, error) {
			if s := toCut.Swap(nil); s != nil {
				s.cut()
			}
			return link.Worked{}, nil
		}),
		link.OnStream(link.Follow, func(stream *link.Stream, _ string, _ link.None) error {
			close(asked)
			<-answered
			return sendExit(stream)
		}),
	)
	toCut.Store(s)
	s.Run("run", "--name", "own", "--host", "first", "--", "true")
	<-asked
	s.want(s.Run("status", "own", "--json"), "unreachableSince")
	close(answered)
	s.Run("wait", "own")
}

func TestAHolderThatFailsIsNoCut(t *testing.T) {
	for name, fail := range map[string]func(*testing.T) error{
		"stopped":  func(t *testing.T) error { <-t.Context().Done(); return pane.ErrLost },
		"refusing": func(*testing.T) error { return errors.New("too many open files") },
	} {
		t.Run(name, func(t *testing.T) {
			s := newStandIn(t, followTwice(func(stream *link.Stream) error {
				if t.Context().Err() != nil {
					return sendExit(stream)
				}
				return fail(t)
			}))
			s.Run("spawn", "own", "--host", "first", "--", "cat")
			s.cut()
			s.Until(`child\.reachable`, "events")
		})
	}
}

func TestALaunchIsPlannedAgainIfTheDaemonDiesUnderIt(t *testing.T) {
	var toKill atomic.Int64
	s := newStandIn(t, link.OnStream(link.Plan, func(stream *link.Stream, _ string, _ link.Launch) error {
		if pid := toKill.Swap(0); pid != 0 {
			_ = syscall.Kill(int(pid), syscall.SIGKILL)
			<-stream.UntilHangUp().Done()
			return nil
		}
		return link.Send(stream, link.Worked{Dir: "/there"})
	}))
	s.Run("run", "--name", "before", "--host", "first", "--", "true")
	var daemon wire.Daemon
	s.must(json.Unmarshal([]byte(s.Run("daemon", "status", "--json")), &daemon))
	toKill.Store(int64(daemon.PID))
	s.Run("run", "--name", "during", "--host", "first", "--", "true")
	s.want(s.Run("ls"), "during")
	if toKill.Load() != 0 {
		t.Error("the daemon was not killed")
	}
}
