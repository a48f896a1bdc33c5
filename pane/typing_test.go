package pane

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"shepherd/pane/internal/client"
	"shepherd/pane/internal/folder"
	"shepherd/pane/internal/protocol"
)

func readyAgent(t *testing.T, startWords string) child {
	t.Helper()
	t.Parallel()
	c := start(t, agent(startWords))
	c.awaitState(Idle)
	return c
}

func (c child) typeIn(typing Typing, want Outcome, reason string) {
	c.Helper()
	typed, err := Type(context.Background(), c.dir, typing)
	c.check(err)
	if typed.Outcome != want || !strings.Contains(typed.Reason, reason) {
		c.Fatalf("got %+v, want %s because %q; the screen:\n%s", typed, want, reason, c.screen())
	}
}

func (c child) deliver(text string) {
	c.Helper()
	c.typeIn(Typing{Text: text}, Delivered, "")
}

func (c child) awaitGot(text string) {
	c.Helper()
	c.await("^" + regexp.QuoteMeta(fmt.Sprintf("got: %q", text)) + "$")
}

func TestTextStaysText(t *testing.T) {
	c := readyAgent(t, "")
	c.deliver("one\r\ntwo\x1b[201~\rthree\x03\x1b[20\x1b[201~1~\u009b\t日本\xff\n")
	c.awaitGot("one\ntwo\nthree[201~\t日本\ufffd")
	equal(t, "messages", strings.Count(c.log(), "got: "), 1)
}

func TestLargeMessage(t *testing.T) {
	c := readyAgent(t, "")
	c.deliver(strings.Repeat("0123456789abcde\n", 1<<16) + "fake:sh echo whole-$((1+1))")
	c.await("^whole-2$")
}

func TestWithoutPasteLinesAreJoined(t *testing.T) {
	c := readyAgent(t, "fake:nopaste")
	c.deliver("one\ntwo\tthree")
	c.awaitGot("one two three")
}

func TestHeldWhileWorkingEvenIfForced(t *testing.T) {
	c := readyAgent(t, "")
	c.deliver("fake:busy")
	c.typeIn(Typing{ID: "m", Text: "later", Force: true}, Held, "working")
	c.press("Escape")
	equal(t, "how the turn ended", c.awaitState(Idle).TurnEnd, "idle")
	c.typeIn(Typing{ID: "m", Text: "later"}, Delivered, "")
	c.awaitGot("later")
}

func TestHeldAtAStartUpDialog(t *testing.T) {
	t.Parallel()
	c := start(t, agent("fake:dialog"))
	c.typeIn(Typing{Text: "too soon"}, Held, "")
	dialog := c.awaitState(NeedsInput)
	equal(t, "dialog", dialog, Report{Seq: dialog.Seq, State: NeedsInput, Source: FromOSC, Kind: "permission", Text: "Allow this command?"})
	c.typeIn(Typing{Text: "y", Force: true}, Held, "dialog")
	failsAs(t, Press(c.dir, Keys{Text: "y", Dialog: dialog.Seq + 1}), protocol.ErrDialogGone)
	c.check(Press(c.dir, Keys{Text: "n", Dialog: dialog.Seq}))
	c.await("denied")
	c.awaitState(Idle)
	failsAs(t, Press(c.dir, Keys{Text: "y", Dialog: dialog.Seq}), protocol.ErrDialogGone)
	c.deliver("the answer left no unsent line")
}

func TestNoEnterIntoADialogThatOpensMidway(t *testing.T) {
	c := readyAgent(t, "fake:ambush")
	c.typeIn(Typing{Text: "hello"}, Unconfirmed, "dialog")
	c.press("n")
	equal(t, "answer", c.await("approved|denied"), "denied")
}

func TestHeldOverAnUnsentLine(t *testing.T) {
	c := readyAgent(t, "")
	c.check(Press(c.dir, Keys{Text: "ab"}))
	equal(t, "unsent", c.status().UnsentLine, true)
	c.typeIn(Typing{Text: "mail"}, Held, "not sent")
	c.press("BSpace", "BSpace")
	equal(t, "unsent", c.status().UnsentLine, false)
	c.deliver("mail")
	c.awaitGot("mail")
}

func TestOneMoreEnterAndNoMore(t *testing.T) {
	for swallowed, want := range map[int]Outcome{1: Delivered, 2: Unconfirmed} {
		t.Run(string(want), func(t *testing.T) {
			c := readyAgent(t, strings.Repeat("fake:swallow ", swallowed))
			c.typeIn(Typing{ID: "m", Text: "hello"}, want, "")
			c.typeIn(Typing{ID: "m", Text: "hello"}, want, "")
			if want == Unconfirmed {
				c.press("Enter")
			}
			equal(t, "message", c.await("^got: "), `got: "hello"`)
		})
	}
}

func TestTypingOutlivesItsCaller(t *testing.T) {
	c := readyAgent(t, "")
	first := must(client.Dial(context.Background(), folder.Dir(c.dir), protocol.Request{Op: protocol.OpType, ID: "m", Text: []byte("once")}))
	c.check(first.Close())
	c.await("once")
	c.typeIn(Typing{ID: "m", Text: "once"}, Delivered, "")
	c.awaitState(Idle)
	c.deliver("fake:exit")
	c.awaitExit()
	equal(t, "one echo and one message", strings.Count(c.log(), "once"), 2)
}

func TestTurnsAndHowTheyEnd(t *testing.T) {
	c := readyAgent(t, "")
	for turn, test := range []struct{ text, end, said string }{{"hello", "done", ""}, {"fake:fail", "error", "API error"}} {
		c.deliver(test.text)
		report := c.awaitState(Idle)
		equal(t, "turns", report.Turns, uint64(turn+1))
		equal(t, "end", report.TurnEnd, test.end)
		equal(t, "text", report.Text, test.said)
	}
}

func TestLongLineToAProgramWithNoState(t *testing.T) {
	t.Parallel()
	c := start(t, shell(`read -r line; printf %s "$line" >line`))
	text := strings.Repeat("é123456\n", 3000) + "end"
	c.typeIn(Typing{Text: text}, Held, "not reported")
	c.typeIn(Typing{Text: text, Force: true}, Delivered, "")
	c.awaitExit()
	equal(t, "the line is whole", string(must(os.ReadFile(filepath.Join(c.work, "line")))) == strings.ReplaceAll(text, "\n", " "), true)
}

func TestChildThatNeverReadsBlocksNothing(t *testing.T) {
	t.Parallel()
	c := start(t, shell(`stty raw -echo; i=0; while [ $i -lt 9000 ]; do printf '\033[6n'; i=$((i+1)); done; echo asked; exec sleep 60`))
	c.await("asked")
	c.typeIn(Typing{Text: "hello", Force: true}, Unconfirmed, "did not read")
	flood := Keys{Text: strings.Repeat("x", 5<<19)}
	c.check(Press(c.dir, flood))
	failsWith(t, Press(c.dir, flood), "not reading")
	equal(t, "last line", must(LastLine(c.dir)), "asked")
}

func TestPatternsDriveAPlainProgram(t *testing.T) {
	t.Parallel()
	spec := agent("fake:quiet")
	spec.Patterns = []Pattern{{State: NeedsInput, Regexp: `\[y/n\]$`}, {State: Idle, Regexp: `^> $`}}
	c := start(t, spec)
	equal(t, "source", c.awaitState(Idle).Source, FromPattern)
	c.deliver("fake:dialog")
	equal(t, "text", c.awaitState(NeedsInput).Text, "Allow this command? [y/n]")
	c.press("n")
	c.awaitState(Idle)
	c.deliver("fake:busy")
	c.awaitState(Working)
}

func TestTitlePatternsAndTheChildsOwnWord(t *testing.T) {
	t.Parallel()
	spec := shell(`read a; printf '\033]0;◇ Ready\007'; read b; printf '\033]7501;state=clear\007'; read c`)
	spec.Patterns = []Pattern{{State: Idle, Title: true, Regexp: "◇"}}
	c := start(t, spec)
	equal(t, "with no match", c.status().Report.State, Working)
	c.press("Enter")
	c.awaitState(Idle)
	report := must(Tell(c.dir, NeedsInput, "which\n\x1b[31mone?"))
	equal(t, "report", report, Report{Seq: 3, State: NeedsInput, Source: FromReport, Text: "which [31mone?", Turns: 1, TurnEnd: "idle"})
	equal(t, "a repeat", must(Tell(c.dir, NeedsInput, report.Text)), report)
	_, err := Tell(c.dir, "asleep", "")
	failsWith(t, err, `"asleep" is not a state`)
	c.press("Enter")
	equal(t, "source once cleared", c.awaitState(Idle).Source, FromPattern)
}

func TestScreenPatternFindsADialogAndSaysNothingElse(t *testing.T) {
	t.Parallel()
	spec := shell(`echo ready; read a; printf '│ Trust this │\n│ folder? │\n1. Yes\n'; read b; printf '\033[2J'; read c`)
	spec.Patterns = []Pattern{{State: NeedsInput, Screen: true, Regexp: `Trust this[^?]*\?`}}
	c := start(t, spec)
	equal(t, "with no match", c.status().Report.State, "")
	c.press("Enter")
	equal(t, "text", c.awaitState(NeedsInput).Text, "Trust this folder?")
	c.press("Enter")
	c.awaitState("")
}

func TestAGateHoldsBackIdleUntilItHasMatchedOnce(t *testing.T) {
	t.Parallel()
	// The gate stays open: opened again while the test still held it, it would give an end of file at once.
	spec := shell(`exec 3<>gate; printf '\033]2;ready\007loading'; read a <&3; echo loaded; read a <&3; printf '\033[2Jcleared'; read a`)
	spec.Dir = t.TempDir()
	if err := syscall.Mkfifo(spec.Dir+"/gate", 0o600); err != nil {
		t.Fatal(err)
	}
	spec.Patterns = []Pattern{{State: Idle, Screen: true, Gate: true, Regexp: "loaded"}, {State: Idle, Title: true, Regexp: "ready"}}
	c := start(t, spec)
	c.await("loading")
	c.typeIn(Typing{Text: "mail"}, Held, "working")
	c.check(os.WriteFile(spec.Dir+"/gate", []byte("\n"), 0o600))
	c.awaitState(Idle)
	c.check(os.WriteFile(spec.Dir+"/gate", []byte("\n"), 0o600))
	c.await("cleared")
	c.typeIn(Typing{Text: "mail"}, Delivered, "")
}

func TestSameDialogAfterAnAnswerIsANewOne(t *testing.T) {
	t.Parallel()
	c := start(t, shell(`while printf '\033]7501;state=blocked\007'; read a; do :; done`))
	first := c.awaitState(NeedsInput)
	c.press("Enter")
	c.awaitStatus(func(s Status) bool { return s.Report.Seq > first.Seq })
	failsAs(t, Press(c.dir, Keys{Text: "y", Dialog: first.Seq}), protocol.ErrDialogGone)
}

func TestKeysWaitUntilANewDialogTakesThem(t *testing.T) {
	t.Parallel()
	c := start(t, agent("fake:wary fake:dialog"))
	c.awaitState(NeedsInput)
	c.press("y")
	c.await("approved")
}

func TestOnlyOneOfTwoWaitingAnswersIsPressed(t *testing.T) {
	t.Parallel()
	c := start(t, agent("fake:dialog fake:dialog"))
	answer := Keys{Text: "y", Dialog: c.awaitState(NeedsInput).Seq}
	other := make(chan error)
	go func() { other <- Press(c.dir, answer) }()
	first, second := Press(c.dir, answer), <-other
	if first != nil {
		first, second = second, first
	}
	c.check(first)
	failsAs(t, second, protocol.ErrDialogGone)
}

func TestKeysFollowTheChildsModes(t *testing.T) {
	t.Parallel()
	c := start(t, shell(`stty raw -echo; printf '\033[?1hready\r\n'; exec cat -v`))
	c.await("ready")
	err := Press(c.dir, Keys{Names: []string{"a", "Entre"}})
	failsAs(t, err, ErrUnknownKey)
	failsWith(t, err, `"Entre"`)
	c.check(Press(c.dir, Keys{Text: "Up", Names: []string{"Up", "C-a", "Enter"}}))
	c.await(`^Up\^\[OA\^A\^M$`)
}

func TestWordlessDialogsAreReadFromTheScreen(t *testing.T) {
	t.Parallel()
	c := start(t, shell(`say() { printf '\033]7501;%s\007' "$1"; }
		say state=working; say state=blocked:id=helper; read a
		printf '* Why not?\n\n  Step 1/1\n  Run it?\n\n  $ make\n\n\n> 1. Yes\n  2. No\n'; say state=blocked:id=startup/trust; read a
		say state=clear:id=startup/trust; read a
		printf '\033[2JSure? [y/N] '; say state=blocked; read a`))
	c.awaitState(Working)
	c.press("Enter")
	equal(t, "above choices", c.awaitState(NeedsInput).Text, "Run it? $ make")
	c.press("Enter")
	c.awaitState(Working)
	c.press("Enter")
	equal(t, "at the cursor", c.awaitState(NeedsInput).Text, "Sure?")
}
