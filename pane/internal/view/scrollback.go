package view

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// Scrollback is pane.Scrollback.
type Scrollback func(ctx context.Context, from string, older bool) (text, mark string)

// keptPassages bounds how many are held above the window, and how many below it.
const keptPassages = 200

type passage struct {
	mark, text string
	rows       [][]byte
}

// reader is a window on a scrollback followed by a screen. It fetches passages as they come into view.
type reader struct {
	fetch func(from string, older bool) (text, mark string)
	cols  int
	// passages follow each other. There are none while the window is not scrolled.
	passages []passage
	// top is the window's first row, counted from the first passage's.
	top int
}

func (r *reader) scrolled() bool { return r.passages != nil }

// enter puts the top at a row of the screen, below the last passage, and reports whether there is one.
func (r *reader) enter(screenRow int) bool {
	if rows := r.extend(true); rows > 0 {
		r.top = rows + screenRow
	}
	return r.scrolled()
}

func (r *reader) leave() { r.passages, r.top = nil, 0 }

func (r *reader) height() (rows int) {
	for _, p := range r.passages {
		rows += len(p.rows)
	}
	return rows
}

// extend adds a passage at one end, and gives its height, which is 0 if there is none.
func (r *reader) extend(older bool) (rows int) {
	from, at := "", 0
	if r.scrolled() && older {
		from = r.passages[0].mark
	} else if r.scrolled() {
		from, at = r.passages[len(r.passages)-1].mark, len(r.passages)
	}
	text, mark := r.fetch(from, older)
	if mark == "" {
		return 0
	}
	p := passage{mark, text, wrap(text, r.cols)}
	r.passages = slices.Insert(r.passages, at, p)
	return len(p.rows)
}

// move goes down by some rows, or up, and fetches enough to fill a window.
func (r *reader) move(rows, window int) {
	r.top += rows
	for added := 1; r.top < 0 && added > 0; r.top += added {
		added = r.extend(true)
	}
	r.top = max(r.top, 0)
	for height, added := r.height(), 1; height < r.top+window && added > 0; height += added {
		added = r.extend(false)
	}
	r.trim(window)
}

// first gives the passage that holds the top row, or else the last, and the row at which it starts.
func (r *reader) first() (i, start int) {
	for ; i < len(r.passages)-1 && start+len(r.passages[i].rows) <= r.top; i++ {
		start += len(r.passages[i].rows)
	}
	return i, start
}

func (r *reader) trim(window int) {
	i, _ := r.first()
	r.passages = slices.Delete(r.passages, min(i+window+keptPassages, len(r.passages)), len(r.passages))
	for ; i > keptPassages; i-- {
		r.top -= len(r.passages[0].rows)
		r.passages = slices.Delete(r.passages, 0, 1)
	}
}

// resize keeps the same passage at the top.
func (r *reader) resize(cols int) {
	if cols == r.cols {
		return
	}
	first, start := r.first()
	r.cols, r.top = cols, r.top-start
	for i := range r.passages {
		p := &r.passages[i]
		before := len(p.rows)
		p.rows = wrap(p.text, cols)
		if i == first {
			r.top = r.top * len(p.rows) / before
		}
	}
	for _, p := range r.passages[:first] {
		r.top += len(p.rows)
	}
}

// rows gives up to n from the top, and how far into the screen those after them start.
func (r *reader) rows(n int) (rows [][]byte, skip int) {
	skip = r.top
	for _, p := range r.passages {
		from := min(skip, len(p.rows))
		rows, skip = append(rows, p.rows[from:min(from+n-len(rows), len(p.rows))]...), skip-from
	}
	return rows, skip
}

// wrap gives each row of a line the style that the line starts with.
func wrap(text string, cols int) (rows [][]byte) {
	for line := range strings.SplitSeq(strings.ReplaceAll(text, "\t", "    "), "\n") {
		style := ""
		if strings.HasPrefix(line, "\x1b[") {
			style = line[:strings.IndexByte(line, 'm')+1]
		}
		for row := range bytes.SplitSeq([]byte(ansi.Wrap(line[len(style):], cols, "")), []byte("\n")) {
			rows = append(rows, append([]byte(style), row...))
		}
	}
	return rows
}
