package remote

import (
	"context"
	"net"
	"testing"

	"shepherd/internal/host/link"
	"shepherd/mailbox"
)

func TestACallPast4096WaitsItsTurn(t *testing.T) {
	const most = 4096
	ours, theirs := net.Pipe()
	daemon, relay := link.NewDaemonEnd(ours), link.NewRelayEnd(theirs)
	defer daemon.Close()
	from, served := &connection{}, make(chan mailbox.Call, most+1)
	f := &Fleet{heard: map[string]*connection{"child": from}, serveOutbox: func(callerWaits context.Context, _ string, call mailbox.Call) {
		served <- call
		<-callerWaits.Done()
	}}
	go f.takeCalls(from, daemon)
	begin := func() *link.Stream {
		conn, err := relay.Open()
		if err != nil {
			t.Fatal(err)
		}
		s, err := link.Begin(t.Context(), conn, link.Call, "child", link.Posted{Request: []byte("{}")})
		if err != nil {
			t.Fatal(err)
		}
		return s
	}
	await := func() mailbox.Call {
		select {
		case call := <-served:
			return call
		case <-daemon.Done():
			t.Fatal("the link was cut")
			return mailbox.Call{}
		}
	}
	first, firstCall := begin(), await()
	for range most - 1 {
		begin()
		await()
	}
	begin()
	// The open calls go on meanwhile, which gives the last one every chance to be served.
	for range 200 {
		firstCall.Yield()
		if _, err := link.Receive[link.Reply](first); err != nil {
			t.Fatal(err)
		}
	}
	if len(served) > 0 {
		t.Fatalf("%d calls are open", most+1)
	}
	_ = first.Close()
	await()
}
