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
	markRune    // belongs to the character before it
	controlRune // C1: ignored
)

// segmenter finds grapheme clusters a rune at a time.
type segmenter struct {
	recent [512]uint32 // runes, each with its class in the low byte
	probe  [maxCluster + utf8.UTFMax]byte
}

func (c *segmenter) class(r rune) runeClass {
	if r >= 0x4e00 && r <= 0x9fff { // ideographs are too many to cache
		return wideRune
	}
	entry := &c.recent[uint32(r)%uint32(len(c.recent))]
	if rune(*entry>>8) != r {
		*entry = uint32(r)<<8 | uint32(c.classify(r))
	}
	return runeClass(*entry)
}

func (c *segmenter) classify(r rune) runeClass {
	switch {
	case r >= 0x80 && r < 0xa0:
		return controlRune
	case r >= 0xac00 && r <= 0xd7a3, isFlagHalf(r): // Hangul syllables, and flags
		return wideRune
	}
	width := displaywidth.Rune(r)
	// The base is Hangul so that its vowels and finals count as marks too.
	if width == 0 || c.joins([]byte("가"), r) {
		return markRune
	}
	if width == 2 {
		return wideRune
	}
	return narrowRune
}

func isFlagHalf(r rune) bool { return r >= 0x1f1e6 && r <= 0x1f1ff }

// joins reports whether no grapheme boundary lies between text and r.
func (c *segmenter) joins(text []byte, r rune) bool {
	both := utf8.AppendRune(append(c.probe[:0], text...), r)
	size, _, _ := graphemes.SplitFunc(both, true)
	return size == len(both)
}

// continues reports whether next, which could stand alone, belongs to the
// character before column x: as the second half of a flag, an emoji after a
// joiner, or a consonant in a conjunct.
func (c *segmenter) continues(line *row, x int, next rune) bool {
	if x == 0 || next < utf8.RuneSelf {
		return false
	}
	g := line.cells[line.start(x-1)].glyph
	if g&clustered == 0 {
		return isFlagHalf(next) && isFlagHalf(g.rune())
	}
	return c.joins(line.cluster(g), next)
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
