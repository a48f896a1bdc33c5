package pane

import (
	"context"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"shepherd/pane/internal/folder"
)

// Screens as the agents draw them. The cursor is left at the |.
const (
	emptyPrompt    = "───\n❯ |\n───"
	promptInTurn   = "───\n\x1b[38;5;246m❯ \x1b[0m|\n───"
	transcriptView = "  Showing detailed transcript|"
)

// A puppet is an agent whose screen and reports the test supplies.
type puppet struct {
	child
	output *os.File
	frames int
}

func startPuppet(t *testing.T) *puppet {
	t.Parallel()
	p := &puppet{child: prepare(t, shell(`stty raw -echo; printf '\033[?2004h'; cat output & exec cat >input`))}
	fifo := filepath.Join(p.work, "output")
	p.check(syscall.Mkfifo(fifo, 0o600))
	p.output = must(os.OpenFile(fifo, os.O_RDWR, 0))
	t.Cleanup(func() { _ = p.output.Close() })
	p.check(Start(p.dir, self()))
	p.show(emptyPrompt, "state=idle")
	return p
}

// show returns once the holder has the screen and the reports.
func (p *puppet) show(screen string, reports ...string) {
	p.frames++
	frame := fmt.Sprintf("\x1b[?2026h\x1b[2J\x1b[Hframe %d\r\n%s\x1b8", p.frames, strings.NewReplacer("\n", "\r\n", "|", "\x1b7").Replace(screen))
	for _, report := range reports {
		frame += "\x1b]7501;" + report + "\a"
	}
	must(p.output.WriteString(frame + "\x1b[?2026l"))
	p.await(fmt.Sprintf("^frame %d$", p.frames))
}

func (p *puppet) input() string {
	input, _ := os.ReadFile(filepath.Join(p.work, "input"))
	return string(input)
}

// pressAndShow has the agent answer keys with a screen.
func (p *puppet) pressAndShow(keys, screen string, reports ...string) {
	before := p.input()
	p.check(Press(p.dir, Keys{Text: keys}))
	eventually(p, "it has read the keys", func() bool { return p.input() == before+keys })
	p.show(screen, reports...)
}

// takes checks that mail is typed and sent, and leaves the agent at work on it.
func (p *puppet) takes(mail string) {
	p.Helper()
	typed := make(chan Typed, 1)
	go func() { typed <- must(Type(context.Background(), p.dir, Typing{Text: mail})) }()
	eventually(p, "the mail is sent or refused", func() bool { return len(typed) > 0 || strings.Contains(p.input(), mail+"\x1b[201~\r") })
	p.show(promptInTurn, "state=working")
	equal(p, "the mail", <-typed, Typed{Outcome: Delivered})
}

func TestMailWaitsUntilThePromptIsBack(t *testing.T) {
	for name, test := range map[string]struct{ keys, screen, reason string }{
		"transcript":          {"\x0f", "an old answer\n───\n  Showing detailed transcript|", "not showing its prompt"},
		"shell mode":          {"!\x1b", "───\n! |\n───", "not sent"},
		"search":              {"\x1bOR", "───\n❯ \n───\nFind: |", "not showing its prompt"},
		"picker":              {"\x1bp", "❯ |1. Default\n  2. Other", "not sent"},
		"text from an editor": {"\x07", "───\n❯ unsent|\n───", "not sent"},
		"a second line":       {"\x07", "───\n❯ |\n  unsent\n───", "not sent"},
		"a subagent's prompt": {"\x1b[B", "───\n❯ |\x1b[2mMessage @scout\x1b[0m\n───", "not showing its prompt"},
	} {
		t.Run(name, func(t *testing.T) {
			p := startPuppet(t)
			p.pressAndShow(test.keys, test.screen)
			p.typeIn(Typing{Text: "mail"}, Held, test.reason)
			p.pressAndShow("\x1b", "───\n❯ |\x1b[2mTry something\x1b[0m\n───")
			p.takes("mail")
		})
	}
}

func TestALineThatComesBackWithNoKeyHoldsMail(t *testing.T) {
	p := startPuppet(t)
	p.pressAndShow("unsent\x13", emptyPrompt)
	p.takes("mail")
	p.show("───\n❯ unsent|\n───", "state=done")
	p.typeIn(Typing{Text: "more"}, Held, "not sent")
	p.pressAndShow("\x15", emptyPrompt)
	p.takes("more")
}

func TestMailLeftInThePromptHoldsNoOther(t *testing.T) {
	p := startPuppet(t)
	p.pressAndShow("\x0f", emptyPrompt)
	p.typeIn(Typing{Text: "mail"}, Unconfirmed, "did not react")
	p.show("───\n❯ mail|\n───")
	p.takes("more")
}

// pressAndTell is pressAndShow for a screen of which the supervisor must hear.
func (p *puppet) pressAndTell(keys, screen string) {
	p.Helper()
	link := must(Supervise(p.dir))
	defer link.Close()
	defer time.AfterFunc(patience, func() { _ = link.Close() }).Stop()
	must(link.Next())
	p.pressAndShow(keys, screen)
	_, err := link.Next()
	p.check(err)
}

func TestTheSupervisorHearsOnceThePromptIsFree(t *testing.T) {
	p := startPuppet(t)
	p.pressAndShow("\x0f", transcriptView)
	p.typeIn(Typing{Text: "mail"}, Held, "not showing its prompt")
	p.pressAndTell("\x0f", emptyPrompt)
	p.takes("mail")
}

func TestTheSupervisorHearsOfANewReasonToHoldMail(t *testing.T) {
	type obstacle struct{ screen, reason string }
	menu, view := obstacle{"❯ |1. Default\nesc to cancel", "a menu"}, obstacle{transcriptView, "not showing its prompt"}
	line := obstacle{"───\n❯ unsent|\n───", "not sent"}
	for name, test := range map[string]struct{ from, to obstacle }{
		"menu to line": {menu, line},
		"menu to view": {menu, view},
		"view to line": {view, line},
		"view to menu": {view, menu},
		"line to view": {line, view},
	} {
		t.Run(name, func(t *testing.T) {
			p := startPuppet(t)
			p.pressAndShow("\x0f", test.from.screen)
			p.typeIn(Typing{Text: "mail"}, Held, test.from.reason)
			p.pressAndTell("\x0f", test.to.screen)
			p.typeIn(Typing{Text: "mail"}, Held, test.to.reason)
		})
	}
}

func TestAnAgentBehindAnEditorIsIdleAndTakesNoMail(t *testing.T) {
	p := startPuppet(t)
	p.pressAndShow("\x07", "editing\n|", "state=clear")
	report := p.status().Report
	equal(t, "report", report, Report{Seq: report.Seq, State: Idle, Source: FromOSC, Kind: "away"})
	p.typeIn(Typing{Text: "mail", Force: true}, Held, "not showing its prompt")
	p.pressAndShow("\x1b", emptyPrompt, "state=idle")
	p.takes("mail")
}

func TestAnAgentThatQuitsIsNotBehindAnEditor(t *testing.T) {
	for name, key := range map[string]string{"Enter": "\r", "Ctrl-C": "\x03", "Ctrl-D": "\x04"} {
		t.Run(name, func(t *testing.T) {
			p := startPuppet(t)
			p.pressAndShow(key, "$ |", "state=clear")
			equal(t, "state", p.status().Report.State, "")
		})
	}
}

func TestWorkInTheBackgroundIsNoTurn(t *testing.T) {
	shells := "state=working:msg=" + base64.StdEncoding.EncodeToString([]byte("1 shell still running"))
	for name, end := range map[string]struct{ screen, report string }{
		"by its report": {promptInTurn, shells},
		"by its prompt": {emptyPrompt, "state=working"},
	} {
		t.Run(name, func(t *testing.T) {
			p := startPuppet(t)
			p.takes("a task")
			p.show(promptInTurn, "state=working:id=job")
			eventually(t, "the holder has looked", func() bool { return folder.Dir(p.dir).Summary().Current })
			equal(t, "in the turn", p.status().Report.State, Working)
			p.show(end.screen, end.report)
			equal(t, "an end that brings no reminder", p.awaitState(Idle).TurnEnd, "idle")
			equal(t, "kind", p.status().Report.Kind, "background")
			p.takes("a note")
			p.show(emptyPrompt, "state=clear:id=job")
			equal(t, "in a turn with nothing beside it", p.status().Report.State, Working)
		})
	}
}

func TestATurnIsThePersonsFromTheirLineOn(t *testing.T) {
	p := startPuppet(t)
	own := func(when string, want bool) {
		t.Helper()
		equal(t, "own turn "+when, p.status().Report.OwnTurn, want)
	}
	p.pressAndShow("hello\r", promptInTurn, "state=working")
	own("after their line", true)
	p.show(emptyPrompt, "state=done")
	own("at its end", true)
	p.takes("mail")
	own("after mail", false)
	p.pressAndShow("and this\r", promptInTurn)
	own("after a line in mid-turn", true)
}
