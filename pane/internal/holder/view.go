package holder

import (
	"encoding/json"
	"slices"
	"time"

	"shepherd/pane/internal/folder"
	"shepherd/pane/internal/frame"
	"shepherd/pane/internal/keyboard"
	"shepherd/pane/internal/picture"
	"shepherd/pane/internal/profile"
	"shepherd/pane/internal/protocol"
)

// maxBacklog is how far a view may fall behind before it is given a redraw instead.
const maxBacklog = 128 << 10

// view is a writable view, as the holder knows it.
//
// The view that last opened, resized or typed leads: the child has its size,
// its colours and its clipboard. Views of that size get the child's output as
// it comes, and any of another size gets pictures.
type view struct {
	size     protocol.Size
	viewer   protocol.Viewer
	terminal *profile.Profile // nil until it has said

	keys, untranslated keyboard.Decoder
	translating        bool // its terminal has been asked for other keys than the child's, on either screen

	backlog    []byte
	stale      bool // the backlog was dropped, and the whole screen is due
	scrollback scrollback
	copies     [][]byte
	due        wakeup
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
		v.size = withinLimits(terminal)
		h.lead(v)
		v.redraw()
	})
	return v
}

func (h *holder) removeView(v *view) {
	h.locked(func() {
		if h.views = slices.DeleteFunc(h.views, func(other *view) bool { return other == v }); len(h.views) > 0 {
			h.lead(h.views[len(h.views)-1])
		}
	})
}

// lead puts a view last, and gives the child its terminal.
func (h *holder) lead(v *view) {
	h.views = append(slices.DeleteFunc(h.views, func(other *view) bool { return other == v }), v)
	h.resize(v.size)
	if v.terminal != nil && !v.keys.Pasting() { // it may tell the child
		h.screen.SetTerminal(v.terminal.After(h.screen.Terminal()))
	}
}

func (h *holder) fits(v *view) bool {
	cols, rows := h.screen.Size()
	return v.size == protocol.Size{Cols: cols, Rows: rows}
}

func withinLimits(size protocol.Size) protocol.Size {
	return protocol.Size{Cols: max(min(size.Cols, protocol.MaxSide), 1), Rows: max(min(size.Rows, protocol.MaxSide), 1)}
}

func (h *holder) resize(to protocol.Size) {
	var from protocol.Size
	if from.Cols, from.Rows = h.screen.Size(); to == from || h.exit != nil {
		return
	}
	h.folder.RecordResize(folder.Resize{At: h.output.End(), From: from, To: to})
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
	h.awaitTypist()
	if !slices.Contains(h.views, v) {
		return nil
	}
	if kind == protocol.KindResize {
		var change protocol.TerminalChange
		err := json.Unmarshal(payload, &change)
		if err == nil {
			h.changeTerminal(v, change)
		}
		return err
	}
	payload = h.translation(v).Append(nil, &v.untranslated, payload)
	// As at any terminal, what a child leaves unread for long enough is lost.
	if h.pty.Send(payload) == nil && h.noteKeys(&v.keys, payload) {
		h.lead(v)
		v.viewer.Away = false
	}
	v.noteFocus(payload)
	return nil
}

func (h *holder) changeTerminal(v *view, change protocol.TerminalChange) {
	if change.Profile != nil {
		if v.terminal = change.Profile; h.views[len(h.views)-1] == v {
			h.lead(v)
		}
		v.due.wake()
		return
	}
	inStep := v.scrollback.end == h.historyEnd() && (!v.stale || v.scrollback.resized)
	v.size = withinLimits(change.Size)
	if h.lead(v); inStep {
		v.scrollback = scrollback{end: h.historyEnd(), resized: true, cursorRow: h.screen.MainRow()}
	}
	v.redraw()
}

func (h *holder) translation(v *view) keyboard.Translation {
	if v.terminal == nil {
		return keyboard.Translate(h.screen.Keyboard(), keyboard.NotAsked, false)
	}
	return h.screen.Translation(v.terminal)
}

// Copied is part of screen.Host. With no view there is no clipboard.
func (h *holder) Copied(payload []byte) {
	if len(h.views) > 0 {
		const most = 3 // a program may set each of the selections in turn
		v := h.views[len(h.views)-1]
		v.copies = append(v.copies[max(len(v.copies)+1-most, 0):], slices.Concat([]byte(protocol.CopyPrefix), payload, []byte("\a")))
	}
}

func (h *holder) serveView(c *client, v *view) error {
	var output, frames []byte
	for c.await(v.due) {
		var missed missedRows
		h.mu.Lock()
		fits, ended, copies := h.fits(v), h.exit != nil, v.copies
		switch {
		case !fits:
			output = h.screen.AppendInputModes(picture.Append(output[:0], h.snapshot(), v.size))
		case v.stale:
			missed, output = h.missedBy(v), h.screen.AppendRedraw(output[:0])
		default:
			output, v.backlog = v.backlog, output
		}
		// The output may hold the child's own request, so this follows each part of it.
		if translation := h.translation(v); translation.Needed() || v.translating || !fits && v.terminal != nil {
			output, v.translating = translation.AppendRequest(output), v.translating || translation.Needed()
		}
		if v.stale, v.backlog, v.copies = !fits, v.backlog[:0], nil; fits {
			v.scrollback = scrollback{end: h.historyEnd()}
		}
		h.mu.Unlock()

		if err := h.sendRows(c, missed); err != nil {
			return err
		}
		frames = frame.AppendStream(frames[:0], protocol.KindData, output)
		if _, err := c.conn.Write(frames); err != nil {
			return err
		}
		for _, copied := range copies {
			if _, err := c.conn.Write(frame.Append(nil, protocol.KindData, copied)); err != nil {
				return err
			}
			h.locked(h.scheduleSweep)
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
