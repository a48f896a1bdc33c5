package link

import (
	"bytes"
	"io"
	"net"
	"strings"
	"testing"
	"unicode"

	"shepherd/internal/testing/capped"
)

// replay is a connection whose other end has sent some bytes, and hung up.
func replay(sent []byte) net.Conn {
	ours, theirs := net.Pipe()
	go func() { _, _ = io.Copy(io.Discard, theirs) }()
	go func() {
		_, _ = theirs.Write(sent)
		_ = theirs.Close()
	}()
	return ours
}

func FuzzStream(f *testing.F) {
	f.Add([]byte(`{"body":{"op":"call","child":"c","body":{"request":"e30=","age":5}}}` + "\n" + `{"body":{"PID":1,"Exit":{}}}` + "\n3\r\nabc\r\n0\r\n" + `{"body":{}}` + "\n"))
	f.Add([]byte(`{"body":{"op":"call","body":{}}}` + "\n" + `{"fault":{"code":"lost","message":"\u001b[6n"}}` + "\nffffffffffffffff\r\n"))
	f.Add([]byte(`{"body":{"op":"\u001b]0;"}}` + "\n"))
	f.Fuzz(func(t *testing.T, sent []byte) {
		harmless := func(err error) {
			if err != nil && (strings.ContainsFunc(err.Error(), unicode.IsControl) || len(err.Error()) > 4*maxFault) {
				t.Errorf("the error is %q", err)
			}
		}
		Serve(t.Context(), replay(sent), []Route{OnStream(Call, func(s *Stream, _ string, _ Posted) error {
			_, err := Receive[Status](s)
			harmless(err)
			harmless(s.ReceiveBytes(func(from io.Reader) error {
				if n, _ := io.Copy(io.Discard, from); n > int64(len(sent)) {
					t.Errorf("%d bytes came of %d", n, len(sent))
				}
				return nil
			}))
			return nil
		})})
	})
}

// Whatever comes, a session ends with its pipe, and gives no more than was sent.
func FuzzSession(f *testing.F) {
	f.Add([]byte("\x00\x01\x00\x01\x00\x00\x00\x02\x00\x00\x00\x00" + "\x00\x00\x00\x00\x00\x00\x00\x02\x00\x00\x00\x03{}\n"))
	f.Add([]byte("\x00\x00\x00\x01\x00\x00\x00\x02\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, sent []byte) {
		session := NewDaemonEnd(replay(sent))
		var given int64
		for conn, err := session.Accept(); err == nil; conn, err = session.Accept() {
			n, _ := io.Copy(io.Discard, conn)
			given += n
		}
		if <-session.Done(); given > int64(len(sent)) {
			t.Errorf("%d bytes came of %d", given, len(sent))
		}
	})
}

func TestAnEndlessFrameIsRefused(t *testing.T) {
	capped.Run(t, func() {
		s := NewStream(t.Context(), replay(bytes.Repeat([]byte("x"), MaxFrame+1<<20)))
		defer s.Close()
		if _, err := Receive[string](s); err == nil || !strings.Contains(err.Error(), "limit of 24 MiB") {
			t.Error(err)
		}
	})
}

func TestPingsWhoseAnswersAreNotReadEndTheLink(t *testing.T) {
	capped.Run(t, func() {
		ours, theirs := net.Pipe()
		defer NewDaemonEnd(ours).Close()
		const ping = "\x00\x02\x00\x01\x00\x00\x00\x00\x00\x00\x00\x00"
		if _, err := theirs.Write(bytes.Repeat([]byte(ping), 20_000)); err == nil {
			t.Error("it keeps an answer for each")
		}
	})
}

func TestDataIsNotTakenForPings(t *testing.T) {
	ours, theirs := net.Pipe()
	daemon, relay := NewDaemonEnd(ours), NewRelayEnd(theirs)
	defer daemon.Close()
	sent := bytes.Repeat([]byte("\x00\x02\x00\x01\x00\x00\x00\x00\x00\x00\x00\x00"), 500_000)
	go func() {
		for range 2 * maxUnanswered {
			_, _ = relay.mux.Ping()
		}
		if conn, err := relay.Open(); err == nil {
			_, _ = conn.Write(sent)
			_ = conn.Close()
		}
	}()
	conn, err := daemon.Accept()
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := io.ReadAll(conn); !bytes.Equal(got, sent) {
		t.Errorf("%d bytes came of %d", len(got), len(sent))
	}
}
