// Package screen models the terminal that a child draws on. It turns the
// child's output into a grid of styled cells, answers the child's queries,
// hands over the rows that scroll away, and can bring a real terminal to the
// same state.
//
// It speaks the xterm dialect in UTF-8. Everything that the output controls is
// bounded, so a Screen's memory follows its size and not what was written.
// A Screen is not safe for concurrent use.
package screen

import (
	"shepherd/pane/internal/keyboard"
	"shepherd/pane/internal/profile"
)

const maxSide = 1000

// Host receives what leaves a Screen. The slices are valid during the call
// only, and the methods must not write to the Screen or resize it.
type Host interface {
	// Answer takes the reply to a terminal query, once and in order.
	Answer(reply []byte)
	// ScrolledOff takes a row that left the top of the main screen, in the
	// form that AppendRow gives.
	ScrolledOff(line []byte, wrapped bool)
	// StatusReport takes what follows "7501;" in a status report.
	StatusReport(payload []byte)
	// Copied takes what follows "52;" in a command that sets the clipboard.
	Copied(payload []byte)
	// HistoryErased says that the child no longer wants the rows that have scrolled off.
	HistoryErased()
}

// Screen is one terminal.
type Screen struct {
	host       Host
	cols, rows int

	*buffer         // the one on show
	main, alternate buffer

	cursor
	mainCursor  cursor // where the main screen was left for the alternate one
	top, bottom int    // the scroll region, inclusive
	tabs        tabStops
	modes       Modes
	title       title
	link        string // that of the text being printed, as in OSC 8
	decorations decorations
	last        rune // what REP repeats, or 0

	terminal  profile.Profile
	toldKitty keyboard.KittyAnswer

	parser    parser
	view      view
	segmenter segmenter
	scratch   []byte
}

// buffer is what the main and the alternate screen each have of their own.
type buffer struct {
	lines []*row
	saved cursor
	kitty kittyStack
}

// New returns a blank screen, which promises nothing of a terminal until SetTerminal. Each side is clamped to 1..1000.
func New(cols, rows int, host Host) *Screen {
	s := &Screen{host: host, cols: clampSide(cols), rows: clampSide(rows)}
	s.main.lines = newRows(s.cols, s.rows)
	s.buffer = &s.main
	s.bottom = s.rows - 1
	return s
}

func clampSide(n int) int { return clamp(n, 1, maxSide) }

func clamp(n, low, high int) int { return max(low, min(n, high)) }

// Size returns the width and height in cells.
func (s *Screen) Size() (cols, rows int) { return s.cols, s.rows }

// Cursor returns the cursor's cell, counted from 0.
func (s *Screen) Cursor() (x, y int) { return min(s.x, s.cols-1), s.y }

// MainRow is the cursor's row on the main screen, or where it will return to.
func (s *Screen) MainRow() int {
	if s.modes.AltScreen {
		return s.mainCursor.y
	}
	return s.y
}

// Modes returns the modes in force.
func (s *Screen) Modes() Modes {
	modes := s.modes
	modes.KittyFlags = s.kitty.flags()
	return modes
}

// AppendRow appends row y as text with SGR sequences, starting and ending in
// the default style, and reports whether its line goes on in the next row.
// Trailing blanks are trimmed, except that a wrapped row keeps the spaces that
// were printed on it: they lie in the middle of its line. A row outside the
// screen is empty.
func (s *Screen) AppendRow(dst []byte, y int) (line []byte, wrapped bool) {
	if y < 0 || y >= s.rows {
		return dst, false
	}
	return s.lines[y].appendTo(dst), s.lines[y].wrapped
}

func (s *Screen) sendToHistory(r *row) {
	s.scratch = r.appendTo(s.scratch[:0])
	s.host.ScrolledOff(s.scratch, r.wrapped)
}

// softReset is DECSTR.
func (s *Screen) softReset() {
	s.cursor = cursor{x: min(s.x, s.cols-1), y: s.y}
	s.saved = cursor{}
	s.top, s.bottom = 0, s.rows-1
	m := &s.modes
	m.CursorHidden, m.AppCursorKeys, m.AppKeypad, m.Insert, m.NoWrap = false, false, false, false, false
	s.view.send("\x1b[r\x1b[?25h\x1b[?1l\x1b>\x1b[4l\x1b[?7h")
	s.showCursor()
}

// fullReset is RIS. A view is not sent RIS itself, which would also wipe its
// scrollback and its user's settings.
func (s *Screen) fullReset() {
	s.main = buffer{lines: s.main.lines}
	s.alternate = buffer{lines: s.alternate.lines}
	s.buffer = &s.main
	s.cursor, s.modes, s.tabs, s.link = cursor{}, Modes{}, tabStops{}, ""
	s.top, s.bottom = 0, s.rows-1
	s.clearScreen()
	s.view.send(release + "\x1b[H\x1b[2J")
}
