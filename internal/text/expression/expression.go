// Package expression bounds regular expressions. Go's own bound lets a few
// kilobytes of repeats, such as x{1000}, take half a gigabyte to compile.
package expression

import (
	"errors"
	"regexp/syntax"
)

const maxSize = 100_000

// Check refuses expressions that do not compile, or are too large together.
func Check(expressions ...string) error {
	total := 0
	for _, text := range expressions {
		size := len(text)
		if size <= maxSize {
			tree, err := syntax.Parse(text, syntax.Perl)
			if err != nil {
				return err
			}
			size = max(size, sizeOf(tree))
		}
		if total += size; total > maxSize {
			return errors.New("the regular expression is too large: over 100,000 characters, with each {N} written out")
		}
	}
	return nil
}

func sizeOf(tree *syntax.Regexp) (size int) {
	for _, part := range tree.Sub {
		size += sizeOf(part)
	}
	switch tree.Op {
	case syntax.OpLiteral:
		return len(tree.Rune)
	case syntax.OpConcat:
		return size
	case syntax.OpRepeat:
		return size * max(tree.Min, tree.Max, 1)
	default:
		return size + 1
	}
}
