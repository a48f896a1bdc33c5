// Package suggest finds the name that a mistyped word was meant to be.
package suggest

import "strings"

// Closest returns the candidate nearest to word, if it is near enough to be a
// slip of the fingers. Letter case is ignored, and the earlier candidate wins
// a tie.
func Closest(word string, candidates []string) (string, bool) {
	typed := []rune(strings.ToLower(word))
	best, fewest, found := "", 0, false
	for _, candidate := range candidates {
		meant := []rune(strings.ToLower(candidate))
		allowed := allowedSlips(max(len(typed), len(meant)))
		if len(typed) > len(meant)+allowed || len(meant) > len(typed)+allowed {
			continue
		}
		if slips := distance(typed, meant); slips <= allowed && (!found || slips < fewest) {
			best, fewest, found = candidate, slips, true
		}
	}
	return best, found
}

// allowedSlips grows with the length, because short words are all close to
// each other.
func allowedSlips(length int) int {
	switch {
	case length < 3:
		return 0
	case length < 8:
		return 1
	default:
		return 2
	}
}

// distance counts the insertions, deletions, replacements and swaps of
// neighbours that turn a into b.
func distance(a, b []rune) int {
	older, old, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, old, row = old, row, older
		row[0] = i + 1
		for j := range b {
			replace := old[j]
			if a[i] != b[j] {
				replace++
			}
			row[j+1] = min(replace, old[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
