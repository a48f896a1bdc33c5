package holder

import (
	"encoding/json"
	"slices"
	"time"

	"shepherd/pane/internal/frame"
	"shepherd/pane/internal/keyboard"
	"shepherd/pane/internal/picture"
	"shepherd/pane/internal/protocol"
)

// maxBacklog is how far a view may fall behind before it is given a redraw instead.
const maxBacklog = 128 << 10

// view is a writable view, as the holder knows it.
//
// The screen has the size of the view that last opened, resized or typed. That
// view gets the child's output as it comes; any of another size gets pictures.
type view struct {
	size    protocol.Size
	viewer  protocol.Viewer
	keys    keyboard.Decoder
	backlog []byte
	stale   bool // the backlog was dropped, and the whole screen is due
	due     wakeup
}

func (v *view) show(output []byte) {
	if v.stale || len(v.backlog)+len(output) > maxBacklog {
		v.redraw()
		return
	}
	v.backlog = append(v.backlog, output...)
	v.due.wake()
}

func (v *view) redraw() {
	v.stale, v.backlog = true, v.backlog[:0]
	v.due.wake()
}

func (h *holder) addView(terminal protocol.Size, viewer protocol.Viewer) *view {
	v := &view{viewer: viewer, due: newWakeup()}
	h.locked(func() {
		h.views = append(h.views, v)
		h.resizeView(v, terminal)
	})
	return v
}

func (h *holder) removeView(v *view) {
	h.locked(func() {
		h.views = slices.DeleteFunc(h.views, func(other *view) bool { return other == v })
		if len(h.views) > 0 && !slices.ContainsFunc(h.views, h.fits) {
			h.resize(h.views[len(h.views)-1].size)
		}
	})
}

func (h *holder) fits(v *view) bool {
	cols, rows := h.screen.Size()
	return v.size == protocol.Size{Cols: cols, Rows: rows}
}

func (h *holder) resizeView(v *view, terminal protocol.Size) {
	v.size = protocol.Size{Cols: max(min(terminal.Cols, protocol.MaxSide), 1), Rows: max(min(terminal.Rows, protocol.MaxSide), 1)}
	h.resize(v.size)
	v.redraw()
}

func (h *holder) resize(to protocol.Size) {
	if cols, rows := h.screen.Size(); to == (protocol.Size{Cols: cols, Rows: rows}) || h.exit != nil {
		return
	}
	h.screen.Resize(to.Cols, to.Rows)
	_ = h.pty.Resize(to.Cols, to.Rows)
	h.markChanging()
	h.screenWatchers.wake()
	for _, v := range h.views {
		v.redraw()
	}
}

func (h *holder) fromView(v *view, kind frame.Kind, payload []byte) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if kind == protocol.KindResize {
		var terminal protocol.Size
		if err := json.Unmarshal(payload, &terminal); err != nil {
			return err
		}
		h.resizeView(v, terminal)
		return nil
	}
	h.awaitTypist()
	// As at any terminal, what a child leaves unread for long enough is lost.
	if h.pty.Send(payload) == nil && h.noteKeys(&v.keys, payload) {
		h.resize(v.size)
		v.viewer.Away = false
	}
	v.noteFocus(payload)
	return nil
}

func (h *holder) serveView(c *client, v *view) error {
	var output, frames []byte
	for c.await(v.due) {
		h.mu.Lock()
		fits, ended := h.fits(v), h.exit != nil
		switch {
		case !fits:
			output = picture.Append(output[:0], h.snapshot(), v.size)
		case v.stale:
			output = h.screen.AppendRedraw(output[:0])
		default:
			output, v.backlog = v.backlog, output
		}
		v.stale, v.backlog = !fits, v.backlog[:0]
		h.mu.Unlock()

		frames = frame.AppendStream(frames[:0], protocol.KindData, output)
		if _, err := c.conn.Write(frames); err != nil {
			return err
		}
		if ended {
			return protocol.ErrEnded
		}
		if !fits {
			time.Sleep(picture.FrameInterval)
		}
	}
	return nil
}
