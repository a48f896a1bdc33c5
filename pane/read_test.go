package pane

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"shepherd/pane/internal/folder"
)

func numbers(from, to int, end string) string {
	var text strings.Builder
	for n := from; n <= to; n++ {
		fmt.Fprint(&text, n, end)
	}
	return text.String()
}

func TestReadingIsTheSameLiveAndEnded(t *testing.T) {
	t.Parallel()
	spec := shell(`seq 1 50; echo 'a long line that wraps over three rows of this screen'; printf '\033[1mbold\033[m\n'; stty -echo; read go`)
	spec.Cols, spec.Rows = 20, 4
	c := start(t, spec)
	c.await("bold")
	const long = "a long line that wraps over three rows of this screen\n"
	look := func() {
		equal(t, "screen", c.screen(), "ps over three rows o\nf this screen\nbold\n")
		equal(t, "2 lines", must(Read(c.dir, 2)), long+"bold\n")
		equal(t, "5 lines", must(Read(c.dir, 5)), numbers(48, 50, "\n")+long+"bold\n")
		equal(t, "all lines", must(Read(c.dir, 1<<40)), numbers(1, 50, "\n")+long+"bold\n")
		equal(t, "last line", must(LastLine(c.dir)), "bold")
		equal(t, "styled", strings.Contains(must(Picture(c.dir))[2], "1mbold"), true)
		equal(t, "match", c.await("wraps.*screen")+"\n", long)
	}
	look()
	c.check(End(c.dir))
	c.awaitHolderGone()
	look()
}

func TestLogIsCapped(t *testing.T) {
	t.Parallel()
	spec := shell(`seq 1 100000`)
	spec.LogLimit = 64 << 10
	c := start(t, spec)
	c.awaitExit()
	log := c.log()
	if size := int64(len(log)); size > spec.LogLimit || size < spec.LogLimit/2 || !strings.HasSuffix(numbers(1, 100000, "\r\n"), log) {
		t.Errorf("the log has %d bytes, or is not the end of the output", size)
	}
	var history int64
	for _, file := range must(filepath.Glob(folder.Dir(c.dir).Path(folder.HistoryFile + ".*"))) {
		history += must(os.Stat(file)).Size()
	}
	equal(t, "the history is capped", history <= spec.LogLimit/2, true)
	equal(t, "lines", must(Read(c.dir, 2000)), numbers(98001, 100000, "\n"))
}

func TestFollowingLosesNothing(t *testing.T) {
	t.Parallel()
	spec := shell(`seq 1 50000; sleep 0.05; seq 50001 100000`)
	spec.LogLimit = 1 << 20
	c := start(t, spec)
	var log strings.Builder
	c.check(Logs(context.Background(), c.dir, &log, true))
	equal(t, "the log is whole", log.String() == numbers(1, 100000, "\r\n"), true)
}

func TestAwaitOutputGivesALineThatIsPrintedInPiecesWhole(t *testing.T) {
	t.Parallel()
	c := start(t, shell(`printf 'Listening on'; sleep 0.5; echo ' 8000'; read -r _`))
	line, err := awaitOutput(t.Context(), c.dir, regexp.MustCompile("Listening"), patience)
	c.check(err)
	equal(t, "the line", line, "Listening on 8000")
}

func TestAwaitOutputFindsErasedDrawnAndUnfinishedLines(t *testing.T) {
	t.Parallel()
	c := start(t, shell(`printf '\033[1merased\033[m\n\033[H\033[2Jdrawn\033[Capart\n'; seq 1 99; printf 'name? '; read a`))
	c.await(`^name\? $`)
	c.await("^erased$")
	c.await("^drawn apart$")
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	_, err := AwaitOutput(ctx, c.dir, regexp.MustCompile("never"))
	failsAs(t, err, context.Canceled)
	c.press("Enter")
	_, err = AwaitOutput(context.Background(), c.dir, regexp.MustCompile("never"))
	failsAs(t, err, ErrEnded)
}

func TestChangesSignalsAndCloses(t *testing.T) {
	t.Parallel()
	c := start(t, shell(`read a`))
	changes := must(Changes(context.Background(), c.dir))
	c.press("x")
	_, open := <-changes
	equal(t, "open", open, true)
	equal(t, "screen", c.screen(), "x\n")
	c.press("Enter")
	for open {
		_, open = <-changes
	}
	c.awaitExit()
}

// stalledLog takes its first bytes only after stall has returned.
type stalledLog struct {
	strings.Builder
	stall func()
}

func (l *stalledLog) Write(p []byte) (int, error) {
	if l.Len() == 0 {
		l.stall()
	}
	return l.Builder.Write(p)
}

func TestAFollowerIsToldWhatItMissed(t *testing.T) {
	t.Parallel()
	spec := shell(`stty -echo; echo ready; read go; seq 1 100000`)
	spec.LogLimit = 64 << 10
	c := start(t, spec)
	c.await("ready")
	printed := int64(len("ready\r\n" + numbers(1, 100000, "\r\n")))
	follow := func(stall func()) (gap *Gap, missing int64) {
		log := stalledLog{stall: stall}
		if err := Logs(context.Background(), c.dir, &log, true); !errors.As(err, &gap) {
			t.Fatal("no gap: ", err)
		}
		equal(t, "it went on to the end", strings.HasSuffix(log.String(), "\n100000\r\n"), true)
		return gap, printed - int64(log.Len())
	}
	gap, missing := follow(func() {
		c.press("Enter")
		c.awaitExit()
	})
	equal(t, "a slow follower's gap", *gap, Gap{During: missing})
	gap, missing = follow(func() {})
	equal(t, "a late follower's gap", *gap, Gap{Before: missing})
}
