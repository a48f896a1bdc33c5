package pane

import (
	"bytes"
	"cmp"
	"context"
	"io"

	"shepherd/pane/internal/folder"
	"shepherd/pane/internal/screen"
	"shepherd/pane/internal/spool"
)

// lineCopier writes a log as the lines that the terminal showed.
type lineCopier struct {
	ctx     context.Context
	dir     folder.Dir
	options LogOptions
	w       io.Writer
	err     error

	lines *screen.Lines
	// skip is how many lines are yet to be left out, and count how many were written.
	skip, count int
}

func (c *lineCopier) copy(log *spool.Reader, from int64) error {
	size, resizes := c.dir.SizeAt(from)
	if c.lines == nil {
		c.lines = screen.NewLines(size.Cols, size.Rows, c.write)
		c.lines.Styled, c.lines.Wanted = c.options.Styled, []byte(c.options.Containing)
	}
	c.lines.Resize(size.Cols, size.Rows)
	for _, resize := range resizes {
		if resize.At < log.End() {
			c.draw(log.Range(from, resize.At))
			c.lines.Resize(resize.To.Cols, resize.To.Rows)
			from = resize.At
		}
	}
	c.draw(log.From(from))
	return c.err
}

func (c *lineCopier) draw(output io.Reader) {
	buffer := readBuffers.Get().(*readBuffer)
	defer readBuffers.Put(buffer)
	for c.err == nil {
		n, err := output.Read(buffer[:])
		if c.lines.Write(buffer[:n]); err == io.EOF {
			return
		}
		c.err = cmp.Or(c.err, err, c.ctx.Err())
	}
}

func (c *lineCopier) write(text []byte) {
	for ; c.skip > 0; c.skip-- {
		var ended bool
		if _, text, ended = bytes.Cut(text, []byte("\n")); !ended {
			return
		}
	}
	if c.count += bytes.Count(text, []byte("\n")); c.err == nil && len(text) > 0 {
		_, c.err = c.w.Write(text)
	}
}

func (c *lineCopier) pause() error {
	if c.lines != nil {
		c.lines.Flush()
	}
	return c.err
}

func (c *lineCopier) finish() error {
	if c.lines != nil {
		c.lines.Close()
	}
	c.lines = nil
	return c.err
}

// last goes back until it has counted enough lines, since only drawing tells how many some output makes.
func (c *lineCopier) last(log *spool.Reader, n int) (int64, error) {
	// A screen that is begun in the middle of the output needs a while to be right.
	const firstReach, spareLines = 1 << 20, 1000
	for reach := int64(firstReach); ; reach *= 8 {
		from := max(log.End()-reach, log.Start())
		trial := &lineCopier{ctx: c.ctx, dir: c.dir, options: c.options, w: io.Discard}
		end := trial.finish
		if c.options.Follow && c.dir.Running() {
			end = trial.pause
		}
		if err := cmp.Or(trial.copy(log, from), end()); err != nil || from == log.Start() || trial.count-spareLines > n {
			c.skip = max(trial.count-n, 0)
			return from, err
		}
	}
}
