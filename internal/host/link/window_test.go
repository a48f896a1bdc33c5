package link

import (
	"net"
	"testing"
	"time"
)

// The bound on what a link buffers follows from this.
func TestAStreamThatIsNotReadHoldsOneWindow(t *testing.T) {
	ours, theirs := net.Pipe()
	daemon, relay := NewDaemonEnd(ours), NewRelayEnd(theirs)
	defer daemon.Close()
	sender, err := relay.Open()
	if err != nil {
		t.Fatal(err)
	}
	call, err := daemon.Accept()
	if err != nil {
		t.Fatal(err)
	}
	_ = call.Close() // which ends only our half
	_ = sender.SetDeadline(time.Now().Add(time.Minute))
	if _, err := sender.Write(make([]byte, 2<<20)); err != nil {
		t.Fatal(err)
	}
	_ = sender.SetDeadline(time.Now().Add(100 * time.Millisecond))
	if n, _ := sender.Write([]byte("x")); n > 0 {
		t.Error("it takes more than 2 MiB")
	}
}
