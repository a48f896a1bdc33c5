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
	ended := make(chan struct{}, most+1)
	callers, leave := context.WithCancel(t.Context())
	defer leave()
	f := &Fleet{heard: map[string]*connection{"child": from}, serveOutbox: func(callerWaits context.Context, _ string, call mailbox.Call) {
		served <- call
		<-callerWaits.Done()
		ended <- struct{}{}
	}}
	go f.takeCalls(from, daemon)
	begin := func() *link.Stream {
		conn, err := relay.Open()
		if err != nil {
			t.Fatal(err)
		}
		s, err := link.Begin(callers, conn, link.Call, "child", link.Posted{Request: []byte("{}")})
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
		t.Errorf("%d calls are open", most+1)
	}
	_ = first.Close()
	await()
	// The calls end before the link does, as yamux's readers spin while it closes, and thousands of them starve it.
	leave()
	for range most + 1 {
		<-ended
	}
}
