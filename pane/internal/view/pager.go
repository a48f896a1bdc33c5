package view

import (
	"bufio"
	"bytes"
	"fmt"
	"io"

	"shepherd/pane/internal/folder"
	"shepherd/pane/internal/keyboard"
	"shepherd/pane/internal/picture"
	"shepherd/pane/internal/protocol"
	"shepherd/pane/internal/screen"
	"shepherd/pane/internal/spool"
)

// pager is a window on a child's history, or its conversation, followed by its screen.
type pager struct {
	folder folder.Dir
	shot   picture.Snapshot
	window protocol.Size
	top    *place // nil while the window follows the cursor
	pan    int    // columns to the right of where the cursor puts the window
	ended  bool

	conversation reader
}

// place is a row: so many after a position in the history. It stays the same
// row when more of the screen scrolls into the history.
type place struct {
	position int64
	skip     int
}

type page struct {
	rows             [][]byte
	cursorShown      bool
	cursorX, cursorY int
	position         string
}

func (p *pager) page() (page, error) {
	left, top := p.shot.Corner(p.window)
	left = max(min(left+p.pan, p.shot.Cols-p.window.Cols), 0)
	shown := page{cursorX: p.shot.CursorX - left, cursorY: p.shot.CursorY - top}
	var err error
	var above [][]byte
	switch {
	case p.conversation.scrolled():
		above, top = p.conversation.rows(p.window.Rows)
		shown.rows = picture.SplitRows(p.shot.Text)
		shown.rows, shown.position = shown.rows[min(top, len(shown.rows)):], "conversation (End: screen) · "
	case p.top == nil:
		shown.rows = picture.SplitRows(p.shot.Text)
		shown.rows = shown.rows[min(top, len(shown.rows)):]
		shown.cursorShown = !p.shot.CursorHidden && shown.cursorX >= 0 && shown.cursorX < p.window.Cols
	default:
		err = p.folder.WithSpool(folder.HistoryFile, func(history *spool.Reader) error {
			rows, err := p.rowsFrom(history, *p.top, p.window.Rows)
			if p.folder.IsRemote() {
				rows = screen.HarmlessRows(rows)
			}
			shown.rows = picture.SplitRows(rows)
			start := history.Start()
			shown.position = fmt.Sprintf("history %d%% (End: live) · ",
				100*max(p.top.position-start, 0)/max(p.shot.HistoryEnd-start, 1))
			return err
		})
	}
	rows := make([][]byte, p.window.Rows)
	for y, row := range above {
		rows[y] = picture.CropRow(row, 0, p.window.Cols)
	}
	for y := range min(len(rows)-len(above), len(shown.rows)) {
		rows[len(above)+y] = picture.CropRow(shown.rows[y], left, p.window.Cols)
	}
	shown.rows = rows
	return shown, err
}

// rowsFrom reads up to n rows, going on from the history into the screen.
func (p *pager) rowsFrom(history *spool.Reader, from place, n int) (rows []byte, err error) {
	all := bufio.NewReader(io.MultiReader(history.Range(from.position, p.shot.HistoryEnd), bytes.NewReader(p.shot.Text)))
	for i := 0; i < from.skip+n && err == nil; i++ {
		var row []byte
		if row, err = all.ReadBytes('\n'); i >= from.skip {
			rows = append(rows, row...)
		}
	}
	if err == io.EOF {
		err = nil
	}
	return rows, err
}

func (p *pager) scroll(keys []keyboard.Key) error {
	return p.folder.WithSpool(folder.HistoryFile, func(history *spool.Reader) error {
		for _, key := range keys {
			if err := p.press(history, key); err != nil {
				return err
			}
		}
		return nil
	})
}

func (p *pager) press(history *spool.Reader, key keyboard.Key) error {
	const wheelRows, panCols = 3, 8
	switch key.Code {
	case keyboard.Up, 'k':
		return p.move(history, -1)
	case keyboard.Down, 'j', keyboard.Enter:
		return p.move(history, 1)
	case keyboard.WheelUp:
		return p.move(history, -wheelRows)
	case keyboard.WheelDown:
		return p.move(history, wheelRows)
	case keyboard.PageUp, 'b':
		return p.move(history, -p.window.Rows)
	case keyboard.PageDown, 'f', ' ':
		return p.move(history, p.window.Rows)
	case keyboard.Home, 'g':
		if p.hasConversation() {
			p.conversation.leave()
			if p.conversation.move(0, p.window.Rows); p.conversation.scrolled() {
				return nil
			}
		}
		p.top = &place{position: history.Start()}
		return p.move(history, 0)
	case keyboard.End, 'G', keyboard.Escape:
		p.top, p.pan = nil, 0
		p.conversation.leave()
	case keyboard.Left, 'h':
		p.panBy(-panCols)
	case keyboard.Right, 'l':
		p.panBy(panCols)
	}
	return nil
}

func (p *pager) panBy(cols int) {
	left, _ := p.shot.Corner(p.window)
	p.pan = max(min(left+p.pan+cols, p.shot.Cols-p.window.Cols), 0) - left
}

// hasConversation goes by the history too, as an older holder does not say which screen is on.
func (p *pager) hasConversation() bool {
	fills := p.ended || p.shot.AltScreen || p.shot.HistoryEnd == 0
	return p.conversation.scrolled() || p.conversation.fetch != nil && p.top == nil && fills
}

// moveInConversation reports whether there is one to move in.
func (p *pager) moveInConversation(rows int) bool {
	r := &p.conversation
	_, liveTop := p.shot.Corner(p.window)
	if !p.hasConversation() || !r.scrolled() && (rows >= 0 || !r.enter(liveTop)) {
		return false
	}
	if r.move(rows, p.window.Rows); r.top >= r.height()+liveTop {
		r.leave()
	}
	return true
}

// move goes down by some rows, or up. Reaching the live window follows it again.
func (p *pager) move(history *spool.Reader, rows int) (err error) {
	if p.moveInConversation(rows) {
		return nil
	}
	_, liveTop := p.shot.Corner(p.window)
	at := place{p.shot.HistoryEnd, liveTop}
	if p.top != nil {
		at = *p.top
	}
	at = place{min(max(at.position, history.Start()), p.shot.HistoryEnd), at.skip + rows}
	if at.skip < 0 {
		at.position, err = history.Back(at.position, -at.skip)
		at.skip = 0
	}
	for passed := bufio.NewReader(history.Range(at.position, p.shot.HistoryEnd)); at.skip > 0; at.skip-- {
		row, err := passed.ReadBytes('\n')
		if at.position += int64(len(row)); err != nil {
			break
		}
	}
	if p.top = &at; at.position >= p.shot.HistoryEnd && at.skip >= liveTop {
		p.top = nil
	}
	return err
}
