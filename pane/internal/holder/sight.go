package holder

import (
	"bytes"
	"time"

	"shepherd/pane/internal/protocol"
)

// turnDelay is how soon a turn must follow a line to be its turn. A line such as /model starts none.
const turnDelay = 10 * time.Second

// personsTurn follows whether a turn is one that a person asked for.
type personsTurn struct {
	sentAt       time.Time
	own, touched bool
}

func (p *personsTurn) sendLine(state protocol.State) {
	p.sentAt, p.own = time.Now(), p.own || state == protocol.Working
}

func (p *personsTurn) beginTurn() {
	p.sentAt, p.own = time.Time{}, p.own || time.Since(p.sentAt) < turnDelay
}

func (p *personsTurn) endTurn() (own bool) {
	own, *p = p.own, personsTurn{}
	return own
}

// noteFocus reads the reports that a terminal sends to a child that has asked for them.
func (v *view) noteFocus(input []byte) {
	if in, out := bytes.LastIndex(input, []byte("\x1b[I")), bytes.LastIndex(input, []byte("\x1b[O")); in != out {
		v.viewer.Away = out > in
	}
}

func (h *holder) sight() (sight protocol.Sight) {
	h.locked(func() {
		sight.Touched = h.state.person.touched
		for _, v := range h.views {
			sight.Viewers = append(sight.Viewers, v.viewer)
		}
	})
	return sight
}
