package ssh

import (
	"bufio"
	"errors"
	"io"
	"strings"
	"testing"
	"time"
	"unicode"

	"shepherd/internal/testing/capped"
)

// hearing is a handshake with a machine that has sent this.
func hearing(t *testing.T, sent string) handshake {
	stalled := time.NewTimer(patience)
	t.Cleanup(func() { stalled.Stop() })
	return handshake{stream: &stream{reader: bufio.NewReader(strings.NewReader(sent))}, stalled: stalled}
}

// What a machine says is short and harmless in an error, and no noise hides our line or takes from what follows.
func FuzzHandshake(f *testing.F) {
	f.Add("Welcome\n" + mark + "cannot \x1b[6n no room\r\n")
	f.Add("me@box: Permission denied (publickey).\n" + askedMark + " Password:\x1b]0;\n")
	f.Fuzz(func(t *testing.T, noise string) {
		h := hearing(t, noise)
		word, detail, _ := h.next()
		for _, text := range []string{word + detail, loginFailure(&h.said, nil).Error()} {
			if len(text) > 2*longestReason || strings.ContainsFunc(text, unicode.IsControl) {
				t.Errorf("it would say %q", text)
			}
		}
		if strings.Contains(noise, mark) {
			return
		}
		h = hearing(t, noise+"\n"+mark+"run\nthe link")
		word, _, err := h.next()
		if rest, _ := io.ReadAll(h.reader); word != "run" || string(rest) != "the link" {
			t.Errorf("got %q, %v, and then %q", word, err, rest)
		}
	})
}

func TestNoiseBeforeTheGreetingIsBounded(t *testing.T) {
	capped.Run(t, func() {
		for size, want := range map[int]error{mostNoise - 1: nil, mostNoise: errNoise} {
			h := hearing(t, strings.Repeat("x", size-1)+"\n"+mark+"hello\n")
			if _, _, err := h.next(); !errors.Is(err, want) || len(h.said.String()) != tailSize {
				t.Errorf("after %d bytes: %v, with %d kept", size, err, len(h.said.String()))
			}
		}
	})
}

func TestAHostsNameIsBounded(t *testing.T) {
	if name := strings.Repeat("a", 255); CheckDest(name) != nil || CheckDest(name+"a") == nil {
		t.Error(CheckDest(name), CheckDest(name+"a"))
	}
}
