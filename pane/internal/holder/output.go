package holder

import (
	"bytes"
	"time"

	"shepherd/pane/internal/folder"
	"shepherd/pane/internal/picture"
	"shepherd/pane/internal/protocol"
)

const (
	// settleDelay is how long after output the holder does the work that would be
	// wasted on every read: patterns, the summary, and writing out the history.
	settleDelay = 20 * time.Millisecond
	// maxScrolled is how much history is gathered for one write.
	maxScrolled = 32 << 10
	// maxQueuedAnswers keeps a child that asks and never reads from filling memory.
	maxQueuedAnswers = 16 << 10
)

// takeOutput and settleScreen allocate nothing but for links and colour queries, so a flood leaves the holder as small as it was.
func (h *holder) takeOutput(p []byte) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.log(p)
	h.draw(p)
}

func (h *holder) log(p []byte) {
	h.outputs++
	h.markChanging()
	_, _ = h.output.Write(p) // a full disk must not stop the child
}

func (h *holder) draw(p []byte) {
	if len(h.views) == 0 {
		h.screen.Write(p)
	} else {
		h.scratch.output = h.screen.WriteThrough(h.scratch.output[:0], p)
		for _, v := range h.views {
			v.show(h.scratch.output)
		}
	}
	h.noteFrame()
	h.screenWatchers.wake()
}

// markChanging notes that the screen is changing.
func (h *holder) markChanging() {
	if h.settling {
		return
	}
	h.settling = true
	h.writeSummary(false)
	h.settle.Reset(settleDelay)
}

func (h *holder) settleScreen() {
	h.catchUpScreen()
	if h.frameLeft() > 0 {
		h.settle.Reset(settleDelay)
		return
	}
	h.settling = false
	h.flushHistory()
	h.writeSummary(true)
	h.scheduleSweep()
	if h.exit == nil {
		h.matchPatterns()
		h.watchForPrompt()
	}
}

func (h *holder) lastLine() []byte {
	h.scratch.output = picture.AppendRows(h.scratch.output[:0], h.screen)
	h.scratch.line = picture.LastLineOf(h.scratch.line, h.scratch.output)
	return h.scratch.line
}

func (h *holder) writeSummary(current bool) {
	g := folder.Summary{Current: current}
	g.Cols, g.Rows = h.screen.Size()
	if current {
		g.LastLine = h.lastLine()
	}
	h.scratch.summary = g.Encode(h.scratch.summary)
	_, _ = h.lock.WriteAt(h.scratch.summary, 0)
}

func (h *holder) flushHistory() {
	_, _ = h.history.Write(h.scrolled)
	h.scrolled = h.scrolled[:0]
}

func (h *holder) snapshot() picture.Snapshot {
	h.flushHistory()
	// Drawn in the scratch space, the rows take one allocation of the right size.
	shot := picture.SnapshotOf(h.scratch.output, h.screen, h.history.End())
	h.scratch.output, shot.Text = shot.Text, bytes.Clone(shot.Text)
	return shot
}

func (h *holder) matchPatterns() {
	if len(h.patterns) == 0 {
		h.state.pattern = claim{}
	} else if h.frameLeft() <= 0 {
		h.state.pattern = h.readPatterns()
	}
	h.updateState()
}

func (h *holder) updateState() {
	if was := h.state.report.State; h.state.update() {
		if was == protocol.Idle && h.state.report.State == protocol.Working {
			h.input.beginTurn()
		}
		h.statusWatchers.wake()
	}
}

// recordOwnClaim records what the child says of itself.
func (h *holder) recordOwnClaim(own claim) {
	switch {
	case own == claim{} && h.stepsAway():
		own = h.state.own
		own.kind = awayKind
	case own.state != protocol.NeedsInput:
	case own != h.state.own:
		h.askedAt = time.Now()
	case h.answered == h.state.report.Seq:
		// The same words after an answer are a new dialog.
		h.askedAt = time.Now()
		h.state.report.Seq++
		h.statusWatchers.wake()
	}
	h.state.own, h.state.prompt = own, claim{}
	h.updateState()
}

// Answer is part of screen.Host. What goes down a pipe asks nothing of the terminal.
func (h *holder) Answer(reply []byte) {
	if !h.piped.drawing && h.pty.Queued() < maxQueuedAnswers {
		_ = h.pty.Send(reply)
	}
}

// ScrolledOff is part of screen.Host.
func (h *holder) ScrolledOff(row []byte, wrapped bool) {
	h.scrolled = picture.EndRow(append(h.scrolled, row...), wrapped)
	if int64(len(h.scrolled)) >= min(maxScrolled, h.spec.LogLimit/16) {
		h.flushHistory()
	}
}

// StatusReport is part of screen.Host.
func (h *holder) StatusReport(payload []byte) {
	switch c, part, ok := parseStatusReport(payload); {
	case ok && part == "":
		h.recordOwnClaim(c)
	case ok:
		h.state.background.notePart(part, c.state)
		h.updateState()
	}
}
