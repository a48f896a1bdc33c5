package pane

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"

	"shepherd/pane/internal/screen"
)

const (
	maxReportText = 2048
	maxReportKind = 32
)

// claim is what one source says of a child. The zero claim says nothing.
type claim struct {
	state      State
	source     Source
	kind, text string
	turnEnd    string // if not plain idleness
	startUp    bool   // it is about a start-up dialog, and not the whole program
}

// wordless reports whether this is a dialog whose report does not say what it asks.
func (c claim) wordless() bool { return c.state == NeedsInput && c.source == FromOSC && c.text == "" }

// tracker weighs the sources' claims into one Report.
type tracker struct {
	word    claim // the child's own: an OSC report or Tell
	beneath claim // the word that holds again once a start-up dialog has gone
	pattern claim
	prompt  claim
	// question is what the screen shows of a wordless dialog, once it has been read.
	question *string
	report   Report
}

func (t *tracker) strongest() claim {
	switch {
	case t.prompt.state != "" && t.admitsPrompt():
		return t.prompt
	case t.word.state != "":
		return t.word
	}
	return t.pattern
}

// admitsPrompt reports whether reading the terminal says anything new. A script
// that told of its work may still run into a prompt; an agent always reads.
func (t *tracker) admitsPrompt() bool {
	return t.word.state == "" && t.pattern.state == "" || t.word.state == Working && t.word.source == FromReport
}

// weigh brings the report up to date, and reports whether it changed.
func (t *tracker) weigh() bool {
	if !t.word.startUp {
		t.beneath = t.word
	} else if t.word.state != NeedsInput {
		t.word = t.beneath
	}
	c, next := t.strongest(), t.report
	switch {
	case !c.wordless():
		t.question = nil
	case t.question != nil:
		c.text = *t.question
	case next.State == Working || next.State == "" && c.startUp:
		// Nothing is typed meanwhile, so the dialog can wait for its text and have one id.
		return false
	}
	next.State, next.Source, next.Kind, next.Text = c.state, c.source, c.kind, c.text
	if c.state == Idle && (t.report.State == Working || t.report.State == NeedsInput) {
		next.Turns++
		next.TurnEnd = "idle"
		if c.turnEnd != "" {
			next.TurnEnd = c.turnEnd
		}
	}
	if next == t.report {
		return false
	}
	next.Seq++
	t.report = next
	return true
}

// parseStatusReport reads the body of an OSC 7501 sequence. It reports false for
// one that does not speak for the program or names no state that is known.
func parseStatusReport(payload []byte) (claim, bool) {
	c := claim{source: FromOSC}
	var state, title string
	for field := range bytes.SplitSeq(payload, []byte(":")) {
		key, value, _ := bytes.Cut(field, []byte("="))
		switch value := string(bytes.TrimSpace(value)); string(bytes.TrimSpace(key)) {
		case "id":
			// Codex has no record of its own yet when it asks for trust.
			if c.startUp = strings.HasPrefix(value+"/", "startup/"); value != "" && !c.startUp {
				return claim{}, false
			}
		case "state":
			state = value
		case "kind":
			c.kind = firstBytes(printable(value), maxReportKind)
		case "msg":
			c.text = decodeReportText(value)
		case "title":
			title = decodeReportText(value)
		}
	}
	if c.text == "" {
		c.text = title
	}
	switch state {
	case "clear":
		return claim{startUp: c.startUp}, true
	case "blocked":
		c.state = NeedsInput
	case "working":
		c.state, c.kind = Working, ""
	case "idle", "done", "error":
		c.state, c.kind, c.turnEnd = Idle, "", state
	default:
		return claim{}, false
	}
	return c, true
}

func decodeReportText(encoded string) string {
	text, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "="))
	if err != nil {
		return ""
	}
	return reportText(string(text))
}

func reportText(text string) string {
	return firstBytes(strings.TrimSpace(printable(text)), maxReportText)
}

type compiledPattern struct {
	Pattern
	re *regexp.Regexp
}

func compilePatterns(patterns []Pattern) ([]compiledPattern, error) {
	var compiled []compiledPattern
	for _, p := range patterns {
		re, err := regexp.Compile(p.Regexp)
		if err != nil {
			return nil, fmt.Errorf("pattern %q: %w", p.Regexp, err)
		}
		if !p.State.valid() {
			return nil, fmt.Errorf("pattern %q: %w", p.Regexp, unknownState(p.State))
		}
		compiled = append(compiled, compiledPattern{p, re})
	}
	return compiled, nil
}

func unknownState(state State) error {
	return fmt.Errorf("%q is not a state; use working, idle or needs_input", state)
}

func matchPatterns(patterns []compiledPattern, s *screen.Screen) claim {
	if len(patterns) == 0 {
		return claim{}
	}
	line := cursorLine(s)
	for _, p := range patterns {
		text := line
		if p.Title {
			text = s.Title()
		}
		// A pattern may or may not spell out the blank after a prompt.
		if !p.re.MatchString(text) && !p.re.MatchString(strings.TrimRight(text, " ")) {
			continue
		}
		if p.State == NeedsInput {
			return claim{state: NeedsInput, source: FromPattern, text: reportText(text)}
		}
		return claim{state: p.State, source: FromPattern}
	}
	return claim{state: Working, source: FromPattern}
}
