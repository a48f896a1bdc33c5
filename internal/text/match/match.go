// Package match finds the lines that a regular expression matches, in a stream
// of any size. It looks first for words that every match must have, which is
// many times faster than the expression itself.
package match

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"

	bounded "shepherd/internal/text/expression"
)

// Pattern is a compiled expression.
type Pattern struct {
	expression *regexp.Regexp
	// Each match has one of the words, if there are any. If they are folded, the text must be too.
	words  [][]byte
	folded bool
}

// Compile takes Go's syntax.
func Compile(expression string, ignoreCase bool) (*Pattern, error) {
	flags, prefix := syntax.Perl, ""
	if ignoreCase {
		flags, prefix = flags|syntax.FoldCase, "(?i)"
	}
	err := bounded.Check(expression)
	if fault, ok := errors.AsType[*syntax.Error](err); ok {
		return nil, fmt.Errorf("not a regular expression: %s in `%s`; write \\ before a character to match it as it is", fault.Code, fault.Expr)
	} else if err != nil {
		return nil, err
	}
	tree, err := syntax.Parse(expression, flags)
	if err != nil {
		return nil, err
	}
	p := &Pattern{}
	if p.expression, err = regexp.Compile(prefix + expression); err != nil {
		return nil, err
	}
	words := required(tree)
	p.folded = slices.ContainsFunc(words, func(w *syntax.Regexp) bool { return w.Flags&syntax.FoldCase != 0 })
	for _, word := range words {
		p.words = append(p.words, []byte(string(word.Rune)))
	}
	if p.folded {
		// The long s and the Kelvin sign match ASCII letters.
		p.words = append(p.words, []byte("\u017f"), []byte("\u212a"))
		for i, word := range p.words {
			p.words[i] = fold(nil, word)
		}
	}
	return p, nil
}

// required returns literals of which each match has one, or none if it knows of none.
func required(tree *syntax.Regexp) (words []*syntax.Regexp) {
	switch tree.Op {
	case syntax.OpLiteral:
		if tree.Flags&syntax.FoldCase == 0 || slices.Max(tree.Rune) <= unicode.MaxASCII {
			return []*syntax.Regexp{tree}
		}
	case syntax.OpCapture, syntax.OpPlus:
		return required(tree.Sub[0])
	case syntax.OpConcat:
		for _, part := range tree.Sub {
			if found := required(part); shortest(found) > shortest(words) {
				words = found
			}
		}
	case syntax.OpAlternate:
		for _, choice := range tree.Sub {
			found := required(choice)
			if found == nil {
				return nil
			}
			words = append(words, found...)
		}
	default:
	}
	return words
}

func shortest(words []*syntax.Regexp) int {
	if words == nil {
		return 0
	}
	return len(slices.MinFunc(words, func(a, b *syntax.Regexp) int { return len(a.Rune) - len(b.Rune) }).Rune)
}

// Word is a text that each match contains, or empty.
func (p *Pattern) Word() string {
	if len(p.words) != 1 {
		return ""
	}
	return string(p.words[0])
}

// fold overwrites buffer with text in which ASCII letters have no case. That
// makes some other bytes alike too, which costs only a needless closer look.
func fold(buffer, text []byte) []byte {
	const caseBit, eachByte = 'a' - 'A', 0x0101010101010101
	buffer = append(buffer[:0], text...)
	rest := buffer
	for ; len(rest) >= 8; rest = rest[8:] {
		binary.LittleEndian.PutUint64(rest, binary.LittleEndian.Uint64(rest)|caseBit*eachByte)
	}
	for i := range rest {
		rest[i] |= caseBit
	}
	return buffer
}

// Excerpt is a line that matches, cut if need be to about this many bytes around its first match.
func (p *Pattern) Excerpt(line string, most int) string {
	if len(line) <= most {
		return line
	}
	from := 0
	if at := p.expression.FindStringIndex(line); at != nil {
		from = min(max(at[0]-most/4, 0), len(line)-most)
	}
	excerpt := strings.ToValidUTF8(line[from:from+most], "")
	if from > 0 {
		excerpt = cutMark + excerpt
	}
	if from+most < len(line) {
		excerpt += cutMark
	}
	return excerpt
}

const (
	// overlap is the longest match that is sure to be found across two pieces of a line.
	overlap = 4 << 10
	// cutMark also keeps ^ and $ from matching where a line was cut.
	cutMark = "…"
)

// Finder is a writer that passes on the lines that match. Each write is whole
// lines, or else one piece of a long line, of which it passes on an excerpt.
type Finder struct {
	*Pattern
	Found func(line string) error

	carried []byte // the end of the last piece, while a line goes on
	matched bool   // that line has been passed on
	scratch []byte
}

func (f *Finder) mayMatch(text []byte) bool {
	if f.folded {
		f.scratch = fold(f.scratch, text)
		text = f.scratch
	}
	return f.words == nil || slices.ContainsFunc(f.words, func(word []byte) bool { return bytes.Contains(text, word) })
}

func (f *Finder) Write(text []byte) (int, error) {
	rest := text
	if f.carried != nil || !bytes.HasSuffix(text, []byte("\n")) {
		piece, after, ended := bytes.Cut(text, []byte("\n"))
		if err := f.searchPiece(piece, ended); err != nil {
			return 0, err
		}
		rest = after
	}
	if !f.mayMatch(rest) {
		return len(text), nil
	}
	for line := range bytes.Lines(rest) {
		if line = line[:len(line)-1]; f.mayMatch(line) && f.expression.Match(line) {
			if err := f.Found(string(line)); err != nil {
				return 0, err
			}
		}
	}
	return len(text), nil
}

func (f *Finder) searchPiece(piece []byte, last bool) (err error) {
	text := slices.Concat(f.carried, piece)
	f.carried = append([]byte(cutMark), bytes.ToValidUTF8(text[max(len(text)-overlap, 0):], nil)...)
	if !last {
		text = append(text, cutMark...)
	}
	if !f.matched && f.mayMatch(text) && f.expression.Match(text) {
		f.matched, err = true, f.Found(f.Excerpt(string(text), overlap))
	}
	if last {
		f.carried, f.matched = nil, false
	}
	return err
}
