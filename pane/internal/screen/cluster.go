package screen

import (
	"unicode/utf8"

	"github.com/clipperhouse/displaywidth"
	"github.com/clipperhouse/uax29/v2/graphemes"
)

const (
	// maxCluster bounds the bytes in one cell. The longest emoji takes 35.
	maxCluster = 48

	emojiSelector = '\ufe0f'
)

// runeClass says how a rune takes its place on the screen.
type runeClass uint8

const (
	narrowRune runeClass = iota + 1
	wideRune
	flagRune    // a regional indicator: wide, and two of them share a cell
	markRune    // belongs to the character before it
	controlRune // C1: ignored
)

// classCache remembers recent runes, each with its class in the low byte.
type classCache [512]uint32

func (c *classCache) of(r rune) runeClass {
	if r >= 0x4e00 && r <= 0x9fff { // ideographs are too many to cache
		return wideRune
	}
	entry := &c[uint32(r)%uint32(len(c))]
	if rune(*entry>>8) != r {
		*entry = uint32(r)<<8 | uint32(classify(r))
	}
	return runeClass(*entry)
}

func classify(r rune) runeClass {
	switch {
	case r >= 0x80 && r < 0xa0:
		return controlRune
	case r >= 0xac00 && r <= 0xd7a3: // Hangul syllables
		return wideRune
	case isFlagHalf(r):
		return flagRune
	}
	width := displaywidth.Rune(r)
	// A Hangul base also draws in the vowels and finals of its own script.
	if width == 0 || joins([]byte("가"), r) {
		return markRune
	}
	if width == 2 {
		return wideRune
	}
	return narrowRune
}

func isFlagHalf(r rune) bool { return r >= 0x1f1e6 && r <= 0x1f1ff }

// joins reports whether no grapheme boundary lies between text and r.
func joins(text []byte, r rune) bool {
	var room [maxCluster + utf8.UTFMax]byte
	both := utf8.AppendRune(append(room[:0], text...), r)
	size, _, _ := graphemes.SplitFunc(both, true)
	return size == len(both)
}

// continuesCluster reports whether r, which could stand alone, belongs to the
// character before the cursor: the second half of a flag, an emoji after a
// joiner, a consonant in a conjunct.
func (s *Screen) continuesCluster(r rune, class runeClass) bool {
	line := s.lines[s.y]
	if s.x == 0 || class != flagRune && len(line.clusters) == 0 {
		return false
	}
	return line.continuedBy(line.start(s.x-1), r)
}

func (r *row) continuedBy(x int, next rune) bool {
	g := r.cells[x].glyph
	if g&clustered == 0 {
		return isFlagHalf(next) && isFlagHalf(g.rune())
	}
	return next >= utf8.RuneSelf && joins(r.cluster(g), next)
}

// extendCluster adds r to the character before the cursor, and reports whether
// there was one, with room for it.
func (s *Screen) extendCluster(r rune) bool {
	if s.x == 0 {
		return false
	}
	line := s.lines[s.y]
	x := line.start(s.x - 1)
	base := line.cells[x]
	var room [maxCluster + utf8.UTFMax]byte
	text := utf8.AppendRune(line.appendGlyph(room[:0], base.glyph), r)
	widens := r == emojiSelector && base.glyph&(wide|clustered) == 0
	if len(text) > maxCluster || widens && s.x == s.cols {
		return false
	}
	if widens {
		s.makeRoom(1)
		line.put(x, wide|line.store(text), base)
		s.advance(1)
	} else {
		line.cells[x].glyph = base.glyph&wide | line.store(text)
		line.used = max(line.used, x+1)
	}
	return true
}
