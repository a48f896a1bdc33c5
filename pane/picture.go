package pane

import (
	"fmt"
	"time"

	"github.com/charmbracelet/x/ansi"

	"shepherd/pane/internal/screen"
)

// frameInterval is the least time between two pictures of a screen that keeps changing.
const frameInterval = 16 * time.Millisecond

const (
	// beginPicture hides the cursor and turns wrapping off, in case the terminal
	// finds a row wider than the model does.
	beginPicture = "\x1b[?2026h\x1b[?25l\x1b[?7l\x1b[m"
	endPicture   = "\x1b[?7h\x1b[?2026l"
)

// corner returns the top left cell of the part of a screen to show in a window:
// the part with the cursor, and as much as fits of the text below it.
func (s snapshot) corner(window size) (x, y int) {
	bottom := s.CursorY
	for row, text := range splitRows(s.rows) {
		if len(text) > 0 {
			bottom = max(bottom, row)
		}
	}
	y = max(bottom+1-window.Rows, 0)
	if !s.CursorHidden {
		y = min(y, s.CursorY)
		if s.CursorX >= window.Cols {
			x = min(s.CursorX-window.Cols*3/4, s.Cols-window.Cols)
		}
	}
	return x, y
}

// cropRow gives cols cells of a row, from the cell left.
func cropRow(row []byte, left, cols int) []byte {
	if left > 0 {
		row = []byte(ansi.TruncateLeft(string(row), left, ""))
	}
	return screen.Clip(nil, row, cols)
}

func appendRowAt(dst []byte, y int, row []byte) []byte {
	return append(append(fmt.Appendf(dst, "\x1b[%dH\x1b[2K", y+1), row...), "\x1b[m"...)
}

func appendCursorAt(dst []byte, x, y int) []byte {
	return fmt.Appendf(dst, "\x1b[%d;%dH\x1b[?25h", y+1, x+1)
}

// appendPicture draws a screen on a terminal of another size.
func appendPicture(dst []byte, shot snapshot, terminal size) []byte {
	left, top := shot.corner(terminal)
	rows := splitRows(shot.rows)
	dst = append(dst, beginPicture+"\x1b[r\x1b[4l"...)
	for y := range terminal.Rows {
		var row []byte
		if top+y < len(rows) {
			row = cropRow(rows[top+y], left, terminal.Cols)
		}
		dst = appendRowAt(dst, y, row)
	}
	if !shot.CursorHidden {
		dst = appendCursorAt(dst, shot.CursorX-left, shot.CursorY-top)
	}
	return append(dst, endPicture...)
}
