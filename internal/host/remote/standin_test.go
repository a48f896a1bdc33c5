package remote_test

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"

	"shepherd/internal/host/link"
	"shepherd/internal/testing/capped"
	"shepherd/internal/testing/rig"
	"shepherd/internal/wire"
	"shepherd/pane"
)

const bridgeVerb = "bridge"

func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == bridgeVerb {
		bridge(os.Args[2])
		return
	}
	rig.Main(m)
}

// bridge takes the place of ssh, and leads to the test's own socket.
func bridge(socket string) {
	conn, err := net.Dial("unix", socket)
	if err != nil {
		panic(err)
	}
	fmt.Println("shepherd-link:hello")
	input := bufio.NewReader(os.Stdin)
	for script := "\n"; script == "\n"; {
		script, _ = input.ReadString('\n')
	}
	fmt.Println("shepherd-link:run")
	link.Join(conn, struct {
		io.Reader
		io.WriteCloser
	}{input, os.Stdout})
}

// standIn is a relay that runs nothing, and says what its test tells it to.
type standIn struct {
	*rig.Rig
	t *testing.T

	mu      sync.Mutex
	session *link.Session
	// heard is all that the daemon has sent.
	heard strings.Builder
	ends  map[string]chan struct{}
}

// newStandIn serves the routes, and for any other operation answers as a harmless relay would.
func newStandIn(t *testing.T, routes ...link.Route) *standIn {
	s := &standIn{Rig: rig.New(t), t: t, ends: map[string]chan struct{}{}}
	s.Programs["shepherd"] = capped.Program(t, s.Root, rig.Exe())
	listener, err := net.Listen("unix", s.Root+"/relay")
	s.must(err)
	s.Closing = listener.Close
	self, err := os.Executable()
	s.must(err)
	s.Env = append(s.Env, "SHEPHERD_SSH="+self+" "+bridgeVerb+" "+s.Root+"/relay")
	routes = append(routes, s.harmlessRoutes()...)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go s.serve(conn, routes)
		}
	}()
	return s
}

func (s *standIn) Write(sent []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.heard.Write(sent)
}

func (s *standIn) serve(conn net.Conn, routes []link.Route) {
	session := link.NewRelayEnd(struct {
		io.Reader
		io.WriteCloser
	}{io.TeeReader(conn, s), conn})
	s.mu.Lock()
	s.session = session
	s.mu.Unlock()
	for stream, err := session.Accept(); err == nil; stream, err = session.Accept() {
		go link.Serve(context.Background(), stream, routes)
	}
}

func answer[Q, A any](op link.Op[Q, A], with A) link.Route {
	return link.On(op, func(context.Context, string, Q) (A, error) { return with, nil })
}

func (s *standIn) end(child string) chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ends[child] == nil {
		s.ends[child] = make(chan struct{}, 1)
	}
	return s.ends[child]
}

func (s *standIn) harmlessRoutes() []link.Route {
	none := link.None{}
	return []link.Route{
		answer(link.Hello, link.Version), answer(link.Plan, link.Worked{Dir: "/there"}), answer(link.Start, link.Worked{}),
		answer(link.HasProgram, []bool{true}), answer(link.Hear, none), answer(link.Drain, none), answer(link.Remove, none),
		answer(link.Supply, link.Stock{}), answer(link.MakeWorktree, link.Checkout{Path: "/there/work"}), answer(link.InspectWorktree, "1 commit"),
		link.On(link.End, func(_ context.Context, child string, _ link.None) (link.None, error) {
			select {
			case s.end(child) <- struct{}{}:
			default:
			}
			return none, nil
		}),
		link.OnStream(link.Follow, func(stream *link.Stream, child string, _ link.None) error {
			_ = link.Send(stream, link.Status{Status: pane.Status{PID: 1}})
			select {
			case <-s.end(child):
			case <-s.t.Context().Done(): // the rig is about to shut down
			}
			return link.Send(stream, link.Status{Status: pane.Status{PID: 1, Exit: &pane.Exit{}}})
		}),
	}
}

// call makes a request in a child's name, and gives the answer or the refusal.
func call[Q, A any](s *standIn, child string, op wire.Op[Q, A], question Q, change ...func(*wire.Request)) string {
	body, err := json.Marshal(question)
	s.must(err)
	request := wire.Request{Version: wire.Version, ID: rand.Text(), Op: op.Name, Herd: "default", Body: body}
	for _, do := range change {
		do(&request)
	}
	posted, err := json.Marshal(request)
	s.must(err)
	s.mu.Lock()
	conn, err := s.session.Open()
	s.mu.Unlock()
	s.must(err)
	reply, err := link.Ask(s.t.Context(), conn, link.Call, child, link.Posted{Request: posted})
	if err != nil {
		return err.Error()
	}
	return string(reply.Answer)
}

func (s *standIn) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *standIn) want(text, pattern string) {
	s.t.Helper()
	if !regexp.MustCompile(pattern).MatchString(text) {
		s.t.Errorf("no match for %q in %q", pattern, text)
	}
}

func (s *standIn) refuse(text, pattern string) {
	s.t.Helper()
	if found := regexp.MustCompile(pattern).FindString(text); found != "" {
		s.t.Errorf("found %q in %.2000q", found, text)
	}
}
