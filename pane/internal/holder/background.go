package holder

import (
	"slices"

	"shepherd/internal/text/lazy"
	"shepherd/pane/internal/protocol"
)

// While a command or a subagent runs in the background, Claude Code reports that it
// is working although its turn has ended. Two things tell that from a turn: its
// report may say so, and its prompt's mark is dimmed only during a turn.

// backgroundKind is the Kind of an idle report while such work goes on.
const backgroundKind = "background"

// maxParts bounds what a child's reports can make the holder remember.
const maxParts = 64

var onlyShellsRun = lazy.Regexp(`^\d+ shells? still running$`)

// background follows the work that goes on beside an agent's turns.
type background struct {
	parts []string // the ids of the parts that have reported work
	dims  bool     // the mark has been seen to be dimmed in a turn
	// undimmedAt is the claim of work under which the mark was last seen to be plain.
	undimmedAt claim
}

func (b *background) notePart(id string, state protocol.State) {
	b.parts = slices.DeleteFunc(b.parts, func(other string) bool { return other == id })
	if state == protocol.Working && len(b.parts) < maxParts {
		b.parts = append(b.parts, id)
	}
	if len(b.parts) == 0 {
		b.undimmedAt = claim{}
	}
}

// explains reports whether a claim of work is about the background alone.
func (b *background) explains(c claim) bool {
	return len(b.parts) > 0 && c.state == protocol.Working && c.source == protocol.FromOSC &&
		(c == b.undimmedAt || onlyShellsRun().MatchString(c.text))
}

func (h *holder) watchBackground(row inputRow) {
	b, own := &h.state.background, h.state.own
	switch {
	case own.state != protocol.Working:
		b.undimmedAt = claim{}
	case row.mark == 0 || row.mark != h.input.mark:
	case row.styled:
		b.dims, b.undimmedAt = true, claim{}
	case b.dims && len(b.parts) > 0:
		b.undimmedAt = own
	}
	h.updateState()
}
