// Package picture turns a screen into rows of text, and draws those on a terminal.
package picture

import (
	"fmt"
	"time"

	"github.com/charmbracelet/x/ansi"

	"shepherd/pane/internal/protocol"
	"shepherd/pane/internal/screen"
)

// FrameInterval is the least time between two pictures of a screen that keeps changing.
const FrameInterval = 16 * time.Millisecond

const (
	// Begin hides the cursor and turns wrapping off, in case the terminal
	// finds a row wider than the model does.
	Begin = "\x1b[?2026h\x1b[?25l\x1b[?7l\x1b[m"
	// End follows a picture.
	End = "\x1b[?7h\x1b[?2026l"
)

// Corner returns the top left cell of the part of a screen to show in a window:
// the part with the cursor, and as much as fits of the text below it.
func (s Snapshot) Corner(window protocol.Size) (x, y int) {
	bottom := s.CursorY
	for row, text := range SplitRows(s.Text) {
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

// CropRow gives cols cells of a row, from the cell left.
func CropRow(row []byte, left, cols int) []byte {
	if left > 0 {
		row = []byte(ansi.TruncateLeft(string(row), left, ""))
	}
	return screen.Clip(nil, row, cols)
}

// AppendRowAt draws a row over row y of a terminal.
func AppendRowAt(dst []byte, y int, row []byte) []byte {
	return append(append(fmt.Appendf(dst, "\x1b[%dH\x1b[2K", y+1), row...), "\x1b[m"...)
}

// AppendCursorAt shows the cursor at a cell.
func AppendCursorAt(dst []byte, x, y int) []byte {
	return fmt.Appendf(dst, "\x1b[%d;%dH\x1b[?25h", y+1, x+1)
}

// Append draws a screen on a terminal of another size.
func Append(dst []byte, shot Snapshot, terminal protocol.Size) []byte {
	left, top := shot.Corner(terminal)
	rows := SplitRows(shot.Text)
	dst = append(dst, Begin+"\x1b[r\x1b[4l"...)
	for y := range terminal.Rows {
		var row []byte
		if top+y < len(rows) {
			row = CropRow(rows[top+y], left, terminal.Cols)
		}
		dst = AppendRowAt(dst, y, row)
	}
	if !shot.CursorHidden {
		dst = AppendCursorAt(dst, shot.CursorX-left, shot.CursorY-top)
	}
	return append(dst, End...)
}
