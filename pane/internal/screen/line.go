package screen

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/clipperhouse/displaywidth"
)

// appendTo appends the row in the form that AppendRow documents.
func (r *row) appendTo(dst []byte) []byte { return r.appendCells(dst, 0, r.length()) }

// appendCells appends the cells in [from, to), starting and ending in the
// default style.
func (r *row) appendCells(dst []byte, from, to int) []byte {
	var style cell
	for cells := r.cells[from:to]; len(cells) > 0; {
		if !cells[0].sameStyle(style) {
			style = cells[0]
			dst = appendStyle(dst, style)
		}
		var n int
		dst, n = r.appendRun(dst, cells)
		cells = cells[n:]
	}
	if !style.sameStyle(cell{}) {
		dst = append(dst, defaultStyle...)
	}
	return dst
}

// appendRun appends the text of the leading cells that share a style, and
// counts them.
func (r *row) appendRun(dst []byte, cells []cell) ([]byte, int) {
	style := cells[0]
	dst = slices.Grow(dst, len(cells))
	n := narrowASCII(dst[len(dst):cap(dst)], cells)
	dst = dst[:len(dst)+n]
	for ; n < len(cells) && cells[n].sameStyle(style); n++ {
		switch g := cells[n].glyph; {
		case g == wideTail:
		case g&clustered != 0:
			dst = append(dst, r.cluster(g)...)
		case g&^wide >= 0x800 && g&^wide <= 0xffff: // CJK, without a call
			dst = append(dst, 0xe0|byte(g>>12), 0x80|byte(g>>6)&0x3f, 0x80|byte(g)&0x3f)
		default:
			dst = utf8.AppendRune(dst, g.rune())
		}
	}
	return dst, n
}

// narrowASCII copies the leading ASCII cells that share a style into text.
func narrowASCII(text []byte, cells []cell) int {
	style := cells[0]
	text = text[:len(cells)]
	for i, c := range cells {
		if c.glyph-1 >= utf8.RuneSelf-1 || !c.sameStyle(style) {
			return i
		}
		text[i] = byte(c.glyph)
	}
	return len(cells)
}

// cutStyle splits a row around its first SGR sequence.
func cutStyle(line []byte) (text, style, rest []byte) {
	start := bytes.IndexByte(line, esc)
	if start < 0 {
		return line, nil, nil
	}
	size := bytes.IndexByte(line[start:], 'm') + 1
	if size == 0 {
		return line[:start], nil, nil
	}
	return line[:start], line[start : start+size], line[start+size:]
}

// Plain appends a row without its styles.
func Plain(dst, line []byte) []byte {
	for len(line) > 0 {
		var text []byte
		text, _, line = cutStyle(line)
		dst = append(dst, text...)
	}
	return dst
}

// Clip appends as much of a row as fits in cols cells, and closes its style.
func Clip(dst, line []byte, cols int) []byte {
	styled := false
	for len(line) > 0 && cols > 0 {
		var text, style []byte
		text, style, line = cutStyle(line)
		for clusters := displaywidth.BytesGraphemes(text); cols >= 0 && clusters.Next(); {
			if cols -= clusters.Width(); cols >= 0 {
				dst = append(dst, clusters.Value()...)
			}
		}
		if cols > 0 && style != nil {
			dst = append(dst, style...)
			styled = string(style) != defaultStyle
		}
	}
	if styled {
		dst = append(dst, defaultStyle...)
	}
	return dst
}
