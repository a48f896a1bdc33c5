package view

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/clipperhouse/displaywidth"

	"shepherd/pane/internal/client"
	"shepherd/pane/internal/folder"
	"shepherd/pane/internal/keyboard"
	"shepherd/pane/internal/picture"
	"shepherd/pane/internal/protocol"
	"shepherd/pane/internal/tty"
)

const (
	enterAttach = "\x1b[?1049h\x1b[?1000h\x1b[?1006h"
	leaveAttach = "\x1b[?1006l\x1b[?1000l\x1b[m\x1b[?25h\x1b[?1049l"
)

// Attach is pane.Attach. The scrollback may be nil.
func Attach(ctx context.Context, f folder.Dir, in, out *os.File, header <-chan string, scrollback Scrollback) error {
	ctx, end, resized := viewContext(ctx)
	defer end(nil)
	changes, err := client.Changes(ctx, f, end)
	if err != nil {
		return unlessDetached(err)
	}
	a := attachment{pager: pager{folder: f}, out: newDisplay(out)}
	if scrollback != nil {
		a.conversation.fetch = func(from string, older bool) (string, string) { return scrollback(ctx, from, older) }
	}
	if err = a.look(ctx); err != nil {
		return unlessDetached(err)
	}
	pressed := make(chan []keyboard.Key)
	console, err := tty.TakeConsole(in, out, attachKeys(ctx, end, pressed))
	if err != nil {
		return err
	}
	_, err = out.WriteString(enterAttach)
	defer func() {
		end(nil)
		_, _ = out.WriteString(leaveAttach)
		console.Release()
	}()
	a.resize(consoleSize(console))

	// While a frame is fresh, changes wait.
	listening, nextFrame := changes, (<-chan time.Time)(nil)
	for err == nil {
		if err = a.draw(); err != nil {
			break
		}
		select {
		case <-ctx.Done():
			err = context.Cause(ctx)
		case <-resized:
			a.resize(consoleSize(console))
		case title, open := <-header:
			if open {
				a.title = protocol.Printable(title)
			} else {
				header = nil
			}
		case keys := <-pressed:
			a.fetchHistory(ctx)
			err = a.scroll(keys)
		case <-nextFrame:
			listening = changes
		case _, open := <-listening:
			if !open {
				changes, a.ended = nil, true
			}
			listening, nextFrame = nil, time.After(picture.FrameInterval)
			err = a.look(ctx)
		}
	}
	return unlessDetached(err)
}

func attachKeys(ctx context.Context, end context.CancelCauseFunc, pressed chan<- []keyboard.Key) func([]byte) bool {
	var decoder keyboard.Decoder
	return func(typed []byte) bool {
		var keys []keyboard.Key
		leave := len(typed) == 0
		decoder.Feed(typed, func(key keyboard.Key, _ int) {
			keys = append(keys, key)
			leave = leave || key == keyboard.Key{Code: 'q'} || key.With == keyboard.Ctrl && (key.Code == 'c' || key.Code == ']')
		})
		if leave {
			end(errDetached)
			return false
		}
		select {
		case pressed <- keys:
		case <-ctx.Done():
		}
		return true
	}
}

// attachment draws a pager and its header, sending only the rows that changed.
type attachment struct {
	pager
	out    *display
	title  string
	height int
	drawn  [][]byte
	cursor []byte
	// fetched is how far a remote history has been copied.
	fetched int64
}

// look keeps the last screen during a cut.
func (a *attachment) look(ctx context.Context) error {
	shot, err := client.Snapshot(ctx, a.folder)
	if errors.Is(err, protocol.ErrUnreachable) {
		return nil
	}
	if a.shot = shot; a.top != nil {
		a.fetchHistory(ctx)
	}
	return err
}

// fetchHistory leaves the pager what it has, if no more can be had.
func (a *attachment) fetchHistory(ctx context.Context) {
	if a.fetched < a.shot.HistoryEnd && client.Fetch(ctx, a.folder, folder.HistoryFile) == nil {
		a.fetched = a.shot.HistoryEnd
	}
}

func (a *attachment) resize(terminal protocol.Size) {
	a.height, a.window = terminal.Rows, protocol.Size{Cols: terminal.Cols, Rows: max(terminal.Rows-1, 1)}
	a.drawn = nil
	a.conversation.resize(a.window.Cols)
	a.moveInConversation(0)
}

func (a *attachment) draw() error {
	page, err := a.page()
	if err != nil {
		return err
	}
	rows := append([][]byte{a.header(page.position)}, page.rows...)[:a.height]
	var changed, cursor []byte
	for y, row := range rows {
		if a.drawn == nil || !bytes.Equal(row, a.drawn[y]) {
			changed = picture.AppendRowAt(changed, y, row)
		}
	}
	if page.cursorShown {
		cursor = picture.AppendCursorAt(nil, page.cursorX, page.cursorY+1)
	}
	if len(changed) > 0 || !bytes.Equal(cursor, a.cursor) {
		_, err = fmt.Fprintf(a.out, "%s%s%s%s", picture.Begin, changed, cursor, picture.End)
	}
	a.drawn, a.cursor = rows, cursor
	return err
}

// header has the title on the left and, on the right, the longest hint that fits.
func (a *attachment) header(position string) []byte {
	title, cols := " "+a.title, a.window.Cols
	hints := []string{
		"read-only (shepherd open types) · ↑↓ PgUp PgDn scroll · q leaves",
		"read-only (open types) · ↑↓ scroll · q leaves",
		"read-only (open types) · q leaves",
		"read-only · q",
	}
	if a.ended {
		hints = []string{"read-only (ended) · ↑↓ PgUp PgDn scroll · q leaves", "read-only · q"}
	}
	var hint string
	for _, hint = range hints {
		if hint = "  " + position + hint + " "; displaywidth.String(title+hint) <= cols {
			break
		}
	}
	room := max(cols-displaywidth.String(hint), 0)
	title = string(picture.CropRow([]byte(title), 0, room))
	line := title + strings.Repeat(" ", max(room-displaywidth.String(title), 0)) + hint
	return append([]byte("\x1b[7m"), picture.CropRow([]byte(line), 0, cols)...)
}
