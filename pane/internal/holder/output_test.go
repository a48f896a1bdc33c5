package holder

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"shepherd/pane/internal/picture"
	"shepherd/pane/internal/screen"
)

func TestAReaderWaitsForTheEndOfAFrame(t *testing.T) {
	const begin, end, gap = "\x1b[?2026h", "\x1b[?2026l", framePatience * 2 / 5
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
