package view

import (
	"bytes"
	"os"

	"shepherd/pane/internal/profile"
	"shepherd/pane/internal/screen"
)

// display is a terminal's output side. It reduces colours that the terminal lacks, and knows what must be undone on leaving.
type display struct {
	out                   *os.File
	trueColor             bool
	scratch               []byte
	progress, cursorColor bool
}

func newDisplay(out *os.File) *display {
	return &display{out: out, trueColor: profile.ShowsTrueColor()}
}

// Write takes whole sequences, as a screen writes them.
func (d *display) Write(output []byte) (int, error) {
	size := len(output)
	if bytes.Contains(output, []byte("\x1b]")) {
		d.progress = d.progress || bytes.Contains(output, []byte("\x1b]9;4;"))
		d.cursorColor = d.cursorColor || bytes.Contains(output, []byte("\x1b]12;"))
	}
	if !d.trueColor {
		d.scratch = screen.ReduceColors(d.scratch[:0], output)
		output = d.scratch
	}
	_, err := d.out.Write(output)
	return size, err
}

// appendRelease leaves alone what was never set: some terminals would show the end of progress as a notification.
func (d *display) appendRelease(dst []byte) []byte {
	if dst = screen.AppendRelease(dst); d.progress {
		dst = append(dst, "\x1b]9;4;0\x1b\\"...)
	}
	if d.cursorColor {
		dst = append(dst, "\x1b]112\x1b\\"...)
	}
	return dst
}
