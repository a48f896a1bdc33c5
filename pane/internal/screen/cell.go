package screen

// cell is one position on the screen, in 16 bytes and without pointers. The
// zero value is a blank in the default style. A cell without a glyph also
// serves as a style.
type cell struct {
	glyph          glyph
	underlineColor color // and in its spare bits, the number of the cell's link in its row
	face           face
}

func (c cell) sameStyle(d cell) bool {
	return c.face == d.face && (c.underlineColor^d.underlineColor)&^linkBits == 0
}

// invisible reports whether the cell looks like one that was never written.
func (c cell) invisible() bool {
	return (c.glyph == 0 || c.glyph == ' ') && c.face&showsOnBlank == 0
}

// glyph is a rune, or with the clustered bit the place of several runes in the
// row's cluster store. Zero is a cell that holds nothing.
type glyph uint32

const (
	wide      glyph = 1 << 31 // the left half of a wide character
	wideTail  glyph = 1 << 30 // the right half; it has no other bits
	clustered glyph = 1 << 29

	clusterSizeBits = 6
)

func clusterGlyph(offset, size int) glyph {
	return clustered | glyph(offset<<clusterSizeBits|size)
}

func (g glyph) span() (offset, size int) {
	place := int(g & (clustered - 1))
	return place >> clusterSizeBits, place & (1<<clusterSizeBits - 1)
}

func (g glyph) rune() rune {
	if g == 0 {
		return ' '
	}
	return rune(g &^ wide)
}

func (g glyph) width() int { return 1 + int(g>>31) }

// color is a kind and a 24-bit value. Zero is the terminal's default.
type color uint32

const (
	basicColor   color = 1 << 24 // SGR 30-37 and 90-97, as 0-15
	indexedColor color = 2 << 24
	trueColor    color = 3 << 24
	colorKind    color = 3 << 24

	colorBits = 26
)

// face packs the foreground, the background and the attributes.
type face uint64

const (
	foreground face = 1<<colorBits - 1
	background face = foreground << colorBits

	underlineShift      = 2*colorBits + 8
	underline      face = 7 << underlineShift // 0 for none, then as in SGR 4:n

	showsOnBlank = background | reverse | underline | struck | overlined
)

const (
	bold face = 1 << (2*colorBits + iota)
	faint
	italic
	blinking
	reverse
	concealed
	struck
	overlined
)

func (f *face) setForeground(c color) { *f = *f&^foreground | face(c) }
func (f *face) setBackground(c color) { *f = *f&^background | face(c)<<colorBits }
func (f *face) setUnderline(kind int) { *f = *f&^underline | face(kind)<<underlineShift }
