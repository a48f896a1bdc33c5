package holder

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"shepherd/pane/internal/picture"
	"shepherd/pane/internal/protocol"
	"shepherd/pane/internal/screen"
)

const begin, end = "\x1b[?2026h", "\x1b[?2026l"

func TestAReaderWaitsForTheEndOfAFrame(t *testing.T) {
	const gap = framePatience * 2 / 5
	for name, test := range map[string]struct {
		pieces []string // a gap apart
		want   string
		waited time.Duration
	}{
		"no frame":              {[]string{"one", " two"}, "one", 0},
		"a whole frame":         {[]string{begin + "one" + end, " two"}, "one", 0},
		"a frame in pieces":     {[]string{begin + "one", " two", " three" + end, " four"}, "one two three", 2 * gap},
		"a frame that stalls":   {[]string{begin + "one"}, "one", framePatience},
		"a frame that drags on": {[]string{begin + "one", " two", " three", " four"}, "one two three", framePatience},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				h := &holder{screen: screen.New(40, 1, picture.NopHost{})}
				h.draw([]byte(test.pieces[0]))
				for i, piece := range test.pieces[1:] {
					defer time.AfterFunc(time.Duration(i+1)*gap, func() { h.locked(func() { h.draw([]byte(piece)) }) }).Stop()
				}
				began := time.Now()
				h.betweenFrames(func() {
					got := strings.Join(picture.PlainLines(picture.AppendRows(nil, h.screen)), "")
					if waited := time.Since(began); got != test.want || waited != test.waited {
						t.Errorf("read %q after %s, want %q after %s", got, waited, test.want, test.waited)
					}
				})
			})
		})
	}
}

func TestPatternsPassOverHalfAFrame(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		patterns, err := compilePatterns([]protocol.Pattern{
			{State: protocol.Working, Regexp: "busy", Screen: true},
			{State: protocol.Idle, Regexp: "top", Screen: true},
		})
		if err != nil {
			t.Fatal(err)
		}
		h := &holder{screen: screen.New(40, 1, picture.NopHost{}), patterns: patterns}
		check := func(output string, want protocol.State) {
			t.Helper()
			h.draw([]byte(output))
			if h.matchPatterns(); h.state.report.State != want {
				t.Errorf("after %q it is %q, want %q", output, h.state.report.State, want)
			}
		}
		const top = begin + "\r\x1b[Ktop"
		check(top+" busy"+end, protocol.Working)
		check(top, protocol.Working)
		check(" busy"+end, protocol.Working)
		check(top, protocol.Working)
		time.Sleep(framePatience)
		check("", protocol.Idle)
	})
}
