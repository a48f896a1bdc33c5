package pane

import (
	"bytes"
	"time"
)

const (
	// settleDelay is how long after output the holder does the work that would be
	// wasted on every read: patterns, the glance, and writing out the history.
	settleDelay = 20 * time.Millisecond
	// maxScrolled is how much history is gathered for one write.
	maxScrolled = 32 << 10
	// maxQueuedAnswers keeps a child that asks and never reads from filling memory.
	maxQueuedAnswers = 16 << 10
)

// takeOutput and settleScreen allocate nothing, so a flood leaves the holder as small as it was.
func (h *holder) takeOutput(p []byte) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.outputs++
	h.unsettle()
	_, _ = h.output.Write(p) // a full disk must not stop the child
	if len(h.views) == 0 {
		h.screen.Write(p)
	} else {
		h.scratch.output = h.screen.WriteThrough(h.scratch.output[:0], p)
		for _, v := range h.views {
			v.show(h.scratch.output)
		}
	}
	h.screenWatchers.wake()
}

// unsettle notes that the screen is changing.
func (h *holder) unsettle() {
	if h.settling {
		return
	}
	h.settling = true
	h.writeGlance(false)
	h.settle.Reset(settleDelay)
}

func (h *holder) settleScreen() {
	h.settling = false
	h.flushHistory()
	h.writeGlance(true)
	h.scheduleSweep()
	if h.exit == nil {
		h.matchPatterns()
		h.watchForPrompt()
	}
}

func (h *holder) lastLine() []byte {
	h.scratch.output = appendRows(h.scratch.output[:0], h.screen)
	h.scratch.line = lastLineOf(h.scratch.line, h.scratch.output)
	return h.scratch.line
}

func (h *holder) writeGlance(current bool) {
	g := glance{current: current}
	g.cols, g.rows = h.screen.Size()
	if current {
		g.lastLine = h.lastLine()
	}
	h.scratch.glance = g.encode(h.scratch.glance)
	_, _ = h.lock.WriteAt(h.scratch.glance, 0)
}

func (h *holder) flushHistory() {
	_, _ = h.history.Write(h.scrolled)
	h.scrolled = h.scrolled[:0]
}

func (h *holder) snapshot() snapshot {
	h.flushHistory()
	// Drawn in the scratch space, the rows take one allocation of the right size.
	shot := snapshotOf(h.scratch.output, h.screen, h.history.End())
	h.scratch.output, shot.rows = shot.rows, bytes.Clone(shot.rows)
	return shot
}

func (h *holder) matchPatterns() {
	h.state.pattern = matchPatterns(h.patterns, h.screen)
	h.weighState()
}

func (h *holder) weighState() {
	if h.state.weigh() {
		h.statusWatchers.wake()
	}
}

// takeWord records what the child says of itself.
func (h *holder) takeWord(word claim) {
	switch {
	case word.state != NeedsInput:
	case word != h.state.word:
		h.askedAt = time.Now()
	case h.answered == h.state.report.Seq:
		// The same words after an answer are a new dialog.
		h.askedAt = time.Now()
		h.state.report.Seq++
		h.statusWatchers.wake()
	}
	h.state.word, h.state.prompt = word, claim{}
	h.weighState()
}

// Answer is part of screen.Host.
func (h *holder) Answer(reply []byte) {
	if h.pty.Queued() < maxQueuedAnswers {
		_ = h.pty.Send(reply)
	}
}

// ScrolledOff is part of screen.Host.
func (h *holder) ScrolledOff(row []byte, wrapped bool) {
	h.scrolled = endRow(append(h.scrolled, row...), wrapped)
	if int64(len(h.scrolled)) >= min(maxScrolled, h.spec.LogLimit/16) {
		h.flushHistory()
	}
}

// StatusReport is part of screen.Host.
func (h *holder) StatusReport(payload []byte) {
	if word, ok := parseStatusReport(payload); ok {
		h.takeWord(word)
	}
}
