package screen

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
	"unicode/utf8"
)

var (
	steady     = slices.Concat(words, words, styles, motions, erasures, unruly)
	everything = slices.Concat(steady, linksAndColors)
)

func TestRandomOutput(t *testing.T) {
	for seed := range 200 {
		random := seeded(seed)
		output := everything.stream(random, 120)
		checkProperties(t, 1+random.IntN(24), 1+random.IntN(8), []byte(output), random.IntN(len(output)))
	}
}

func FuzzScreen(f *testing.F) {
	for seed := range 20 {
		f.Add([]byte(everything.stream(seeded(seed), 25)), uint8(seed), uint8(seed/2), uint16(seed*5))
	}
	f.Fuzz(func(t *testing.T, output []byte, cols, rows uint8, split uint16) {
		checkProperties(t, 1+int(cols%40), 1+int(rows%12), output, int(split)%(len(output)+1))
	})
}

// checkProperties checks what must hold for any output at all.
func checkProperties(t *testing.T, cols, rows int, output []byte, split int) {
	t.Helper()
	same := func(what, got, want string) {
		t.Helper()
		if got != want {
			t.Fatalf("%s at %dx%d, after %q then %q:\n%s\nwant\n%s", what, cols, rows, output[:split], output[split:], got, want)
		}
	}
	whole := record(cols, rows, string(output))
	same("cells", whole.flaw(), "")

	bytewise := record(cols, rows, "")
	var sent []byte
	for i := range output {
		part := bytewise.WriteThrough(nil, output[i:i+1])
		if !utf8.Valid(part) || record(1, 1, string(part)).parser.state != inText {
			same("a part for a view", string(part), "whole sequences and characters")
		}
		sent = append(sent, part...)
	}
	same("byte by byte", bytewise.transcript(), whole.transcript())
	same("byte by byte to a view", string(sent), string(record(cols, rows, "").WriteThrough(nil, output)))

	for _, resize := range []bool{false, true} {
		model := record(cols, rows, string(output[:split]))
		view := record(cols, rows, string(model.AppendRedraw(nil)))
		if resize {
			model.Resize(1+split%30, 1+split%7)
			view.Resize(model.Size())
			view.Write(model.AppendRedraw(nil))
			same("cells after a resize", model.flaw(), "")
		}
		faithful := !model.hasNeighboursThatWouldJoin()
		view.Write(model.WriteThrough(nil, output[split:]))
		if faithful {
			same(fmt.Sprint("a view, resized: ", resize), view.state(), model.state())
		}
		same("queries that reached a view", fmt.Sprint(view.answers, view.reports), "[] []")

		view.Write(AppendRelease(nil))
		same("a released view", fmt.Sprint(view.Modes(), view.alternate.kitty, view.pen, view.top, view.bottom+1),
			fmt.Sprint(Modes{}, kittyStack{}, cell{}, 0, view.rows))
	}
}

func (r *recorder) transcript() string {
	return fmt.Sprintf("%s\n%q %q %q %q", r.state(), r.text(), r.history, r.answers, r.reports)
}

// flaw names the first broken invariant, if any.
func (r *recorder) flaw() string {
	if r.x < 0 || r.x > r.cols || r.y < 0 || r.y >= r.rows {
		return "the cursor is off the screen"
	}
	for y, line := range slices.Concat(r.main.lines, r.alternate.lines) {
		afterWide := false
		for x, c := range line.cells {
			if afterWide != (c.glyph == wideTail) || x >= line.used && c != (cell{}) {
				return fmt.Sprintf("cell %d,%d is %+v", x, y, c)
			}
			afterWide = c.glyph&wide != 0
		}
		text := line.appendTo(nil)
		plain := Plain(nil, text)
		if afterWide || !bytes.Equal(plain, appendText(nil, plain, len(plain))) || !bytes.HasPrefix(plain, Plain(nil, Clip(nil, text, 5))) {
			return fmt.Sprintf("row %d is %q", y, text)
		}
	}
	return ""
}

// hasNeighboursThatWouldJoin finds the one thing that a redraw cannot show:
// parts of a cluster, such as the halves of a flag, that were drawn out of
// order into cells side by side.
func (r *recorder) hasNeighboursThatWouldJoin() bool {
	for _, line := range slices.Concat(r.main.lines, r.alternate.lines) {
		for x := 1; x < line.used; x++ {
			if g := line.cells[x].glyph; g != wideTail {
				first, _ := utf8.DecodeRune(line.appendGlyph(nil, g))
				if r.segmenter.continues(line, x, first) {
					return true
				}
			}
		}
	}
	return false
}
