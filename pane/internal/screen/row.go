package screen

import (
	"slices"
	"unicode/utf8"
)

// row is one row of cells. Its methods never leave half of a wide character.
type row struct {
	cells    []cell
	used     int      // the cells from here on are zero
	clusters []byte   // the text of clustered glyphs, with garbage in between
	links    []string // those that cells refer to, with garbage in between
	placed   bool     // the cursor was put into it after a cluster, so its text may count on the model's widths
	wrapped  bool     // the line goes on in the next row
}

func newRows(cols, count int) []*row {
	cells := make([]cell, cols*count)
	rows := make([]row, count)
	lines := make([]*row, count)
	for y := range rows {
		rows[y].cells = cells[y*cols : (y+1)*cols : (y+1)*cols]
		lines[y] = &rows[y]
	}
	return lines
}

// cut blanks a wide character that lies across the left edge of cell x.
func (r *row) cut(x int) {
	if x < r.used && r.cells[x].glyph == wideTail {
		r.cells[x-1], r.cells[x] = cell{}, cell{}
	}
}

// claim returns the cells in [from, to) for the caller to overwrite.
func (r *row) claim(from, to int) []cell {
	r.cut(from)
	r.cut(to)
	r.used = max(r.used, to)
	return r.cells[from:to]
}

// put writes a glyph of either width at x.
func (r *row) put(x int, g glyph, style cell) {
	cells := r.claim(x, x+g.width())
	style.glyph = wideTail
	cells[len(cells)-1] = style
	style.glyph = g
	cells[0] = style
}

func (r *row) erase(from, to int, blank cell) {
	if from >= to {
		return
	}
	if from == 0 && to == len(r.cells) {
		r.wrapped, r.placed, r.clusters, r.links = false, false, r.clusters[:0], nil
	}
	if blank.face == 0 && to >= r.used {
		if from < r.used {
			r.cut(from)
			clear(r.cells[from:r.used])
			r.used = from
		}
		return
	}
	fill(r.claim(from, to), blank)
}

func (r *row) reset(blank cell) { r.erase(0, len(r.cells), blank) }

func fill(cells []cell, with cell) {
	for i := range cells {
		cells[i] = with
	}
}

// insert opens n cells at x; those pushed over the right edge are lost.
func (r *row) insert(x, n int, blank cell) {
	cols := len(r.cells)
	n = min(n, cols-x)
	r.cut(x)
	r.cut(cols - n)
	r.used = min(max(r.used, x)+n, cols)
	copy(r.cells[x+n:r.used], r.cells[x:])
	fill(r.cells[x:x+n], blank)
}

// remove closes n cells at x; blanks come in from the right.
func (r *row) remove(x, n int, blank cell) {
	cols := len(r.cells)
	n = min(n, cols-x)
	r.claim(x, x+n)
	copy(r.cells[x:], r.cells[x+n:])
	fill(r.cells[cols-n:], blank)
	r.used = cols
}

// start returns the column of the character that covers cell x.
func (r *row) start(x int) int {
	if r.cells[x].glyph == wideTail {
		return x - 1
	}
	return x
}

// length counts the cells up to the last one that belongs to the row's text.
func (r *row) length() int {
	n := r.used
	for n > 0 && r.cells[n-1].invisible() && (!r.wrapped || r.cells[n-1].glyph == 0) {
		n--
	}
	return n
}

func (r *row) appendGlyph(dst []byte, g glyph) []byte {
	if g&clustered != 0 {
		return append(dst, r.cluster(g)...)
	}
	return utf8.AppendRune(dst, g.rune())
}

func (r *row) cluster(g glyph) []byte {
	offset, size := g.span()
	return r.clusters[offset : offset+size]
}

// store keeps text, which must not lie in the row's own store, and returns
// its glyph. The store grows only when most of it is in use.
func (r *row) store(text []byte) glyph {
	if len(r.clusters)+len(text) > cap(r.clusters) {
		r.compact()
		r.clusters = slices.Grow(r.clusters, len(r.clusters)+4*maxCluster)
	}
	r.clusters = append(r.clusters, text...)
	return clusterGlyph(len(r.clusters)-len(text), len(text))
}

// compact drops the text that no cell refers to.
func (r *row) compact() {
	var stack [2048]byte
	live := stack[:0]
	for x := range r.cells[:r.used] {
		if g := &r.cells[x].glyph; *g&clustered != 0 {
			text := r.cluster(*g)
			*g = *g&wide | clusterGlyph(len(live), len(text))
			live = append(live, text...)
		}
	}
	r.clusters = append(r.clusters[:0], live...)
}
