package view

import (
	"fmt"
	"strconv"
	"testing"
)

// numbered has passages of two rows at its width, and counts how often it is asked.
func numbered(last int, fetches *int) reader {
	return reader{cols: 10, fetch: func(from string, older bool) (text, mark string) {
		*fetches++
		n, _ := strconv.Atoi(from)
		if !older {
			n++
		} else if n--; from == "" {
			n = last
		}
		if n < 1 || n > last {
			return "", ""
		}
		return fmt.Sprintf("\x1b[1mn%d continued", n), strconv.Itoa(n)
	}}
}

func TestReaderHoldsOnlyWhatIsNear(t *testing.T) {
	fetches := 0
	r := numbered(100_000, &fetches)
	wantTop := func(want string) {
		t.Helper()
		if rows, _ := r.rows(10); string(rows[0]) != "\x1b[1m"+want || len(r.passages) > 3*keptPassages {
			t.Fatalf("%q of %d passages; want %s at the top", rows, len(r.passages), want)
		}
	}
	r.enter(0)
	r.move(-3, 10)
	if wantTop("continued"); fetches > 3 {
		t.Errorf("%d fetches for 3 rows", fetches)
	}
	for range 1000 {
		r.move(-10, 10)
	}
	r.move(-1, 10)
	wantTop("n94999")
	r.resize(40)
	wantTop("n94999 continued")
	for range 400 {
		r.move(10, 10)
	}
	wantTop("n98999 continued")
}
