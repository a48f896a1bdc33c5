// Package ids turns a count into the short part of an id, and back.
package ids

import "strings"

const (
	digits = "0123456789abcdefghjkmnpqrstvwxyz"
	length = 8
	mask   = 1<<(5*length) - 1
	// Their product is 1, within the mask.
	factor, inverse = 0x9e3779b97f, 0x4c19bc067f
)

// Scramble is one-to-one, so no id ever repeats, and a slip of one letter does not name a neighbour.
func Scramble(count uint64) string {
	x := count & mask
	for range 2 {
		x = x * factor & mask
		x ^= x >> 20
	}
	var short [length]byte
	for i := range short {
		short[i] = digits[x>>(5*i)&31]
	}
	return string(short[:])
}

// InOrder gives a form of an id that sorts as its count does, so that records
// of one time are stored side by side. What is not an id stays as it is.
func InOrder(id string) string {
	at := len(id) - length
	if !strings.HasPrefix(id, "shepherd-") || at <= len("shepherd-") || id[at-1] != '-' {
		return id
	}
	var x uint64
	for i := range length {
		digit := strings.IndexByte(digits, id[at+i])
		if digit < 0 {
			return id
		}
		x |= uint64(digit) << (5 * i)
	}
	for range 2 {
		x ^= x >> 20
		x = x * inverse & mask
	}
	ordered := make([]byte, length)
	for i := range length {
		ordered[length-1-i] = digits[x>>(5*i)&31]
	}
	return id[len("shepherd-"):at] + string(ordered)
}
