package holder

import (
	"bufio"
	"bytes"
	"strings"

	"shepherd/pane/internal/folder"
	"shepherd/pane/internal/frame"
	"shepherd/pane/internal/protocol"
	"shepherd/pane/internal/screen"
	"shepherd/pane/internal/spool"
)

// How much of the history a view's terminal is given at a time.
const (
	dedicatedRows = 10_000
	borrowedRows  = 2000
	maxReplay     = 512 << 10
)

// scrollback is how much of the child's history a view's terminal has in its own.
type scrollback struct {
	end   int64
	erase bool // it is to be written anew
	// resized means that the terminal may have pulled rows out of it, above the screen whose cursor is in cursorRow.
	resized   bool
	cursorRow int
}

// missedRows is a part of the history that a terminal of this height lacks.
type missedRows struct {
	from, to     int64
	most, height int
	scrollback
}

func (h *holder) historyEnd() int64 { return h.history.End() + int64(len(h.scrolled)) }

// HistoryErased is part of screen.Host. The history itself stays, and so does a scrollback that is the person's.
func (h *holder) HistoryErased() {
	h.erasedUntil = h.historyEnd()
	for _, v := range h.views {
		if v.viewer.Dedicated {
			v.scrollback.erase = true
			v.redraw()
		}
	}
}

func (h *holder) missedBy(v *view) missedRows {
	h.flushHistory()
	missed := missedRows{from: h.erasedUntil, to: h.historyEnd(), most: borrowedRows, height: v.size.Rows, scrollback: v.scrollback}
	if v.viewer.Dedicated {
		missed.most = dedicatedRows
	}
	if !missed.erase {
		missed.from = max(missed.from, v.scrollback.end)
	}
	return missed
}

// sendRows prints them on a cleared screen, and scrolls them off it. A redraw must follow.
func (h *holder) sendRows(c *client, missed missedRows) (err error) {
	if missed.from >= missed.to && !missed.erase && !missed.resized {
		return nil
	}
	output := append(screen.AppendRelease(nil), "\x1b[?25l"...)
	if missed.resized {
		// From the screen's first row, wherever that is now, this scrolls off just the rows above it.
		output = append(output, strings.Repeat("\x1b[A", missed.cursorRow)+strings.Repeat("\n", missed.height-1)...)
	}
	if output = append(output, screen.Wipe...); missed.erase {
		output = append(output, "\x1b[3J"...)
	}
	var frames []byte
	send := func() {
		if frames = frame.Append(frames[:0], protocol.KindData, output); err == nil {
			_, err = c.conn.Write(frames)
		}
		output = output[:0]
	}
	// A history that cannot be read leaves the view its screen.
	_ = h.folder.WithSpool(folder.HistoryFile, func(history *spool.Reader) error {
		from, _ := history.Back(missed.to, missed.most)
		from = max(from, missed.from)
		rows := bufio.NewScanner(history.Range(max(from, missed.to-maxReplay), missed.to))
		rows.Buffer(nil, maxReplay)
		rows.Split(scanRows)
		if missed.to-maxReplay > from {
			rows.Scan() // it was cut
		}
		ending := ""
		for rows.Scan() && err == nil {
			row, wrapped := bytes.CutSuffix(rows.Bytes(), []byte("\r"))
			if output = append(append(output, ending...), row...); len(output) > maxScrolled {
				send()
			}
			if ending = "\r\n"; wrapped {
				ending = ""
			}
		}
		if from < missed.to {
			output = append(output, bytes.Repeat([]byte("\n"), missed.height)...)
		}
		return nil
	})
	send()
	h.locked(h.scheduleSweep)
	return err
}

// scanRows is bufio.ScanLines, but keeps the carriage return of a row that wraps.
func scanRows(data []byte, _ bool) (advance int, row []byte, err error) {
	if row, _, found := bytes.Cut(data, []byte("\n")); found {
		return len(row) + 1, row, nil
	}
	return 0, nil, nil
}
