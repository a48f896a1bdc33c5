package holder

import (
	"bytes"
	"encoding/base64"
	"strings"

	"shepherd/pane/internal/protocol"
)

const maxReportKind, maxPartID = 32, 128

// claim is what one source says of a child. The zero claim says nothing.
type claim struct {
	state      protocol.State
	source     protocol.Source
	kind, text string
	turnEnd    string // if not plain idleness
	startUp    bool   // it is about a start-up dialog, and not the whole program
}

// lacksText reports whether this is a dialog whose report does not say what it asks.
func (c claim) lacksText() bool {
	return c.state == protocol.NeedsInput && c.source == protocol.FromOSC && c.text == ""
}

// tracker weighs the sources' claims into one Report.
type tracker struct {
	own         claim // the child's own: an OSC report or Tell
	underDialog claim // the own claim that holds again once a start-up dialog has gone
	pattern     claim
	prompt      claim
	// question is what the screen shows of a dialog that lacks text, once it has been read.
	question   *string
	person     personsTurn
	background background
	inTurn     bool // it outlasts a time without reports, as while an agent has an editor open
	report     protocol.Report
}

func (t *tracker) strongest() claim {
	switch {
	case t.prompt.state != "" && t.admitsPrompt():
		return t.prompt
	case t.background.explains(t.own):
		// The turn's end is not "done", which would bring a reminder: the work will wake the agent.
		return claim{state: protocol.Idle, source: t.own.source, kind: backgroundKind, text: t.own.text}
	case t.own.state != "":
		return t.own
	}
	return t.pattern
}

// admitsPrompt reports whether reading the terminal says anything new. A script
// that told of its work may still run into a prompt; an agent always reads.
func (t *tracker) admitsPrompt() bool {
	return t.own.state == "" && t.pattern.state == "" || t.own.state == protocol.Working && t.own.source == protocol.FromReport
}

// update brings the report up to date, and reports whether it changed.
func (t *tracker) update() bool {
	if !t.own.startUp {
		t.underDialog = t.own
	} else if t.own.state != protocol.NeedsInput {
		t.own = t.underDialog
	}
	c, next := t.strongest(), t.report
	switch {
	case !c.lacksText():
		t.question = nil
	case t.question != nil:
		c.text = *t.question
	case next.State == protocol.Working || next.State == "" && c.startUp:
		// Nothing is typed meanwhile, so the dialog can wait for its text and have one id.
		return false
	}
	next.State, next.Source, next.Kind, next.Text = c.state, c.source, c.kind, c.text
	if c.state == protocol.Idle && t.inTurn {
		next.Turns++
		next.TurnEnd, next.OwnTurn = "idle", t.person.endTurn()
		if c.turnEnd != "" {
			next.TurnEnd = c.turnEnd
		}
	}
	if c.state != "" {
		t.inTurn = c.state != protocol.Idle
	}
	if c.state == protocol.Working {
		t.person.beginTurn()
	}
	if t.inTurn {
		next.OwnTurn = t.person.own
	}
	if next == t.report {
		return false
	}
	next.Seq++
	t.report = next
	return true
}

// parseStatusReport reads the body of an OSC 7501 sequence. The part is empty if
// it speaks for the program. It reports false for one that names no state that is known.
func parseStatusReport(payload []byte) (c claim, part string, ok bool) {
	c = claim{source: protocol.FromOSC}
	var state, title string
	for field := range bytes.SplitSeq(payload, []byte(":")) {
		key, value, _ := bytes.Cut(field, []byte("="))
		switch value := string(bytes.TrimSpace(value)); string(bytes.TrimSpace(key)) {
		case "id":
			// Codex has no record of its own yet when it asks for trust.
			if c.startUp = strings.HasPrefix(value+"/", "startup/"); !c.startUp {
				part = protocol.FirstBytes(value, maxPartID)
			}
		case "state":
			state = value
		case "kind":
			c.kind = protocol.FirstBytes(protocol.Printable(value), maxReportKind)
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
		return claim{startUp: c.startUp}, part, true
	case "blocked":
		c.state = protocol.NeedsInput
	case "working":
		c.state, c.kind = protocol.Working, ""
	case "idle", "done", "error":
		c.state, c.kind, c.turnEnd = protocol.Idle, "", state
	default:
		return claim{}, "", false
	}
	return c, part, true
}

func decodeReportText(encoded string) string {
	text, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "="))
	if err != nil {
		return ""
	}
	return protocol.ReportText(string(text))
}
