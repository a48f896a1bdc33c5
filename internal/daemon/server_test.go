package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path"
	"runtime"
	"strings"
	"testing"
	"time"

	"shepherd/internal/config/home"
	"shepherd/internal/sys/socket"
	"shepherd/internal/wire"
	"shepherd/mailbox"
	"shepherd/tasks"
)

func TestOnlyPingAndStopWorkAcrossVersions(t *testing.T) {
	simulateEach(t, map[string]int{"this shepherd is older": wire.Version - 1, "the daemon is older": wire.Version + 1}, func(s *stage, version int) {
		other := s.with(func(r *wire.Request) { r.Version, r.Owner = version, "not a name" })
		refused(other, wire.List, wire.ListRequest{}, strings.ReplaceAll(path.Base(s.t.Name()), "_", " "))
		do(other, wire.Ping, wire.None{})
		do(other, wire.Stop, wire.None{})
	})
}

func TestAMalformedRequestIsRefused(t *testing.T) {
	simulate(t, func(s *stage) {
		refused(s.with(func(r *wire.Request) { r.Op = "fly" }), wire.List, wire.ListRequest{}, "the daemon is older")
		for _, id := range []string{"", strings.Repeat("x", maxRequestID+1)} {
			refused(s.with(func(r *wire.Request) { r.ID = id }), wire.List, wire.ListRequest{}, "no usable id")
		}
		refused(s.asOwner(tasks.Person), wire.List, wire.ListRequest{}, "reserved")
		refused(s.by("cleared"), wire.List, wire.ListRequest{}, "not in the registry")
		refused(s, wire.Resume, again("one", "two"), "takes one child")
		refused(s, wire.Resume, again(""), "takes one child")
	})
}

func TestAChildOnlyLooksAtAnotherHerdAndASandboxedOneNotEvenThat(t *testing.T) {
	simulate(t, func(s *stage) {
		s.inHerd("other").run("stranger")
		child, everywhere := s.by(s.run("child").id), wire.ListRequest{Scope: wire.Scope{AllHerds: true}}
		child.inHerd("other").status("stranger")
		refused(child.inHerd("other"), wire.Send, letter("stranger", "note"), "cannot act in another")
		refused(child.inHerd("other").fromSandbox(), wire.List, wire.ListRequest{}, "cannot act in another")
		equal(s, len(do(child, wire.List, everywhere).Children), 2)
		equal(s, len(do(child.fromSandbox(), wire.List, everywhere).Children), 1)
	})
}

func TestTheOutboxTakesFewVerbsInTheirOrder(t *testing.T) {
	simulate(t, func(s *stage) {
		child := s.run("child")
		gone, leave := context.WithCancel(s.ctx)
		leave()
		post := func(request wire.Request, unreadable error) (answer string, yielded bool) {
			data, _ := json.Marshal(request)
			s.server.serveOutbox(gone, child.id, mailbox.Call{
				Request: data, Err: unreadable, Answer: func(data []byte) { answer = string(data) }, Yield: func() { yielded = true },
			})
			return answer, yielded
		}
		answer, _ := post(requestOf(s, wire.Launch, launchOf("job")), nil)
		equal(s, strings.Contains(answer, "the outbox takes only"), true)
		answer, _ = post(wire.Request{}, errors.New("it is a link"))
		equal(s, strings.Contains(answer, "it is a link"), true)
		_, yielded := post(requestOf(s, wire.Send, letter(tasks.Person, "note")), nil)
		equal(s, yielded, false)
		_, yielded = post(requestOf(s, wire.Recv, wire.RecvRequest{}), nil)
		equal(s, yielded, true)
	})
}

func TestAnUnusedHomeAnswersWithoutAStore(t *testing.T) {
	for _, op := range []string{wire.Events.Name, wire.Examine.Name} {
		request := wire.Request{Version: wire.Version, ID: "id", Op: op, Herd: defaultHerd, Body: json.RawMessage("{}")}
		if err := AnswerUnused(home.Home(t.TempDir()), newFakeHost(), nil, request).Error; err != nil {
			t.Errorf("%s: %v", op, err)
		}
	}
}

func (s *stage) dial() net.Conn {
	s.t.Helper()
	conn, err := socket.Dial(s.home.Socket())
	s.check(err)
	s.t.Cleanup(func() { _ = conn.Close() })
	s.check(conn.SetDeadline(time.Now().Add(patience)))
	return conn
}

func bySocket[Q, A any](s *stage, op wire.Op[Q, A], question Q) (answer A, err error) {
	conn := s.dial()
	defer conn.Close()
	s.check(json.NewEncoder(conn).Encode(requestOf(s, op, question)))
	response, err := wire.Receive(conn)
	if err != nil {
		return answer, err
	}
	err = decode(response, &answer)
	return answer, err
}

func TestACallerIsTheChildThatItDescendsFromWhateverItSays(t *testing.T) {
	s := newStage(t)
	child, other := s.run("child"), s.run("other")
	s.host.change(func() { s.host.above = child.id })
	self, err := bySocket(s.with(func(r *wire.Request) { r.Child = other.id }), wire.WhoAmI, wire.None{})
	s.check(err)
	equal(s, self.Name, "child")
}

func TestACallWithNoRoomToWaitIsHungUpOnUnlessItsAnswerIsReady(t *testing.T) {
	s := newStage(t)
	s.server.blocked.Store(int64(capacity()))
	_, err := bySocket(s, wire.Recv, wire.RecvRequest{})
	equal(s, errors.Is(err, io.EOF), true)
	s.send(tasks.Person, "note")
	_, err = bySocket(s, wire.Recv, wire.RecvRequest{})
	s.check(err)
	for s.server.blocked.Load() != int64(capacity()) {
		s.check(s.ctx.Err())
		runtime.Gosched()
	}
}

func TestAConnectionCountsAsUnheardUntilItsRequestIsRead(t *testing.T) {
	s := newStage(t)
	s.dial()
	_, err := bySocket(s, wire.Ping, wire.None{})
	s.check(err)
	unheard := 0
	for range s.server.unheard.Range {
		unheard++
	}
	equal(s, unheard, 1)
}

func TestHearingCallersGivesUpOnASocketThatNobodyServes(t *testing.T) {
	s := newStage(t)
	deaf, err := socket.Listen(s.home.Socket())
	s.check(err)
	context.AfterFunc(s.ctx, func() { _ = deaf.Close() })
	s.server.hearCallers()
	s.check(s.ctx.Err())
}

func TestARequestIsBoundedInTimeAndSizeButItsCallIsNot(t *testing.T) {
	simulate(t, func(s *stage) {
		read := func(sent string) (net.Conn, error) {
			ours, theirs := net.Pipe()
			context.AfterFunc(s.ctx, func() { _ = theirs.Close() })
			go func() { _, _ = io.WriteString(theirs, sent) }()
			_, err := readRequest(ours)
			return ours, err
		}
		_, err := read("{")
		equal(s, errors.Is(err, os.ErrDeadlineExceeded), true)
		_, err = read(`"` + strings.Repeat("x", wire.MaxRequest))
		equal(s, fmt.Sprint(err), "a request may have 16 MiB at most")
		conn, err := read("{}")
		s.check(err)
		_, err = conn.Read(make([]byte, 1))
		equal(s, errors.Is(err, io.EOF), true)
	})
}
