package holder

import (
	"bytes"
	"strconv"
	"time"
)

// A pipe carries output many times faster than a screen can draw it. So the log
// gets all of a flood, and the screen only its latest part, each time that it settles.
const (
	drawBurst     = 2 << 20
	drawPerSecond = 1 << 20
	maxUndrawn    = 16 << 10
)

// pipedOutput is the state of drawing what came through pipes.
type pipedOutput struct {
	spent   float64 // of drawBurst
	spentAt time.Time
	undrawn []byte
	skipped int64 // what came before undrawn, and will never be drawn
	scratch []byte
	drawing bool
}

func (h *holder) takePiped(p []byte) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.log(p)
	o, now := &h.piped, time.Now()
	o.spent, o.spentAt = max(o.spent-now.Sub(o.spentAt).Seconds()*drawPerSecond, 0), now
	if len(o.undrawn) == 0 && o.spent < drawBurst {
		h.drawPiped(p)
		return
	}
	excess := max(len(o.undrawn)+len(p)-maxUndrawn, 0)
	old := min(excess, len(o.undrawn))
	o.undrawn = append(append(o.undrawn[:0], o.undrawn[old:]...), p[excess-old:]...)
	o.skipped += int64(excess)
	h.screenWatchers.wake() // they follow the log too
}

// catchUpScreen draws the end of a flood.
func (h *holder) catchUpScreen() {
	o := &h.piped
	rest := o.undrawn
	if o.skipped > 0 {
		// It starts with a whole line, if that leaves enough for a result.
		part := bytes.IndexByte(rest[:len(rest)-tailBytes], '\n') + 1
		rest = rest[part:]
		// CAN ends a sequence that was cut, and half a line is erased.
		o.scratch = strconv.AppendInt(append(o.scratch[:0], "\x18\x1b[m\r\x1b[K["...), o.skipped+int64(part), 10)
		h.draw(append(o.scratch, " bytes came too fast to draw; see shepherd logs]\r\n"...))
	}
	if len(rest) > 0 {
		h.drawPiped(rest)
	}
	o.undrawn, o.skipped = o.undrawn[:0], 0
}

// drawPiped ends lines as a terminal's driver would.
func (h *holder) drawPiped(p []byte) {
	o := &h.piped
	o.spent += float64(len(p))
	o.scratch = o.scratch[:0]
	for line := range bytes.Lines(p) {
		if o.scratch = append(o.scratch, line...); line[len(line)-1] == '\n' {
			o.scratch = append(o.scratch[:len(o.scratch)-1], "\r\n"...)
		}
	}
	o.drawing = true
	h.draw(o.scratch)
	o.drawing = false
}
