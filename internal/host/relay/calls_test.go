package relay

import (
	"net"
	"sync"
	"testing"

	"shepherd/internal/host/link"
)

func TestLargeRequestsAreSentEightAtATime(t *testing.T) {
	ours, theirs := net.Pipe()
	daemon, r := link.NewDaemonEnd(ours), &relay{session: link.NewRelayEnd(theirs)}
	var posting sync.WaitGroup
	defer posting.Wait()
	defer daemon.Close()
	post := func(child string, size int) {
		posting.Go(func() { _, _ = r.post(child, link.Posted{Request: make([]byte, size)}) })
	}
	accept := func() net.Conn {
		conn, err := daemon.Accept()
		if err != nil {
			t.Fatal(err)
		}
		return conn
	}
	childOf := func(conn net.Conn) (child string) {
		link.Serve(t.Context(), conn, []link.Route{link.OnStream(link.Call, func(_ *link.Stream, id string, _ link.Posted) error {
			child = id
			return nil
		})})
		return child
	}
	// In base64 each is over a window, so it is on its way until it is read.
	for range 9 {
		post("large", 2<<20)
	}
	first := accept()
	for range 7 {
		accept()
	}
	// Small ones go ahead, which gives the ninth every chance to come.
	for range 30 {
		post("small", largeRequest)
		if got := childOf(accept()); got != "small" {
			t.Fatalf("after eight large requests came one of %q", got)
		}
	}
	if got := childOf(first) + " " + childOf(accept()); got != "large large" {
		t.Errorf("the first and the ninth are of %q", got)
	}
}
