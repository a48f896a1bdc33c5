package pane

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"shepherd/pane/internal/client"
	"shepherd/pane/internal/folder"
	"shepherd/pane/internal/spool"
)

// Gap counts the bytes of output that the log's limit took from a follower.
type Gap struct {
	// Before were gone when it began, and During went because it fell behind.
	Before, During int64
}

func (g *Gap) Error() string {
	return fmt.Sprintf("%d bytes of output were dropped before they could be read; raise log_limit to keep more", g.Before+g.During)
}

// LogOptions say how ReadLog reads.
type LogOptions struct {
	// Follow goes on until the child ends.
	Follow bool
	// Last, if set, starts this many lines before the end.
	Last *int
	// Lines gives the lines that the terminal showed, with no control characters but tabs, in place of the raw output.
	// Each write is whole lines, or else one piece of a line of over 1 MiB. A follower gets a line again if it is redrawn.
	Lines bool
	// Styled keeps the colours of those lines, and lets none reach past its line.
	Styled bool
	// Containing makes a search faster, as lines without it may be left out.
	Containing string
}

// Logs copies the raw output that the log holds to w. With follow it goes on
// until the child ends, and then returns a *Gap if any output was missed.
func Logs(ctx context.Context, dir string, w io.Writer, follow bool) error {
	return ReadLog(ctx, dir, w, LogOptions{Follow: follow})
}

// ReadLog is Logs with a choice of what is copied, and in what form.
func ReadLog(ctx context.Context, dir string, w io.Writer, options LogOptions) error {
	var out copier = rawCopier{w: w}
	if options.Lines {
		out = &lineCopier{ctx: ctx, dir: folder.Dir(dir), options: options, w: w}
	}
	var position int64
	var gap Gap
	begun := false
	copyNew := func(log *spool.Reader) (err error) {
		missed := max(log.Start()-position, 0)
		switch {
		case !begun && options.Last != nil:
			position, err = out.last(log, *options.Last)
		case !begun:
			gap.Before = missed
		case missed > 0:
			gap.During += missed
			err = out.finish()
		}
		if begun = true; err != nil || position >= log.End() {
			return err
		}
		from := max(position, log.Start())
		position = log.End()
		return out.copy(log, from)
	}
	look := func() error {
		// While a host is cut off, the copy here is still worth showing, unless the caller will wait for the rest.
		err := client.Fetch(ctx, folder.Dir(dir), client.OutputFiles()...)
		if err != nil && (options.Follow || !errors.Is(err, ErrUnreachable)) {
			return err
		}
		return cmp.Or(err, folder.Dir(dir).WithSpool(folder.OutputFile, copyNew))
	}
	if !options.Follow {
		return cmp.Or(look(), out.finish())
	}
	err := client.Follow(ctx, folder.Dir(dir), time.Millisecond, func() (bool, error) {
		return false, cmp.Or(look(), out.pause())
	})
	if !client.IsOver(err) {
		return err
	}
	if err := out.finish(); err != nil || gap == (Gap{}) {
		return err
	}
	return &gap
}

// copier writes a log in one form.
type copier interface {
	// last returns where to start for the last n lines.
	last(log *spool.Reader, n int) (int64, error)
	copy(log *spool.Reader, from int64) error
	// pause says that there is no more output for now, and finish that any which comes does not continue it.
	pause() error
	finish() error
}

type rawCopier struct{ w io.Writer }

func (rawCopier) last(log *spool.Reader, n int) (int64, error) { return log.Back(log.End(), n) }
func (rawCopier) pause() error                                 { return nil }
func (rawCopier) finish() error                                { return nil }

func (c rawCopier) copy(log *spool.Reader, from int64) error {
	buffer := readBuffers.Get().(*readBuffer)
	defer readBuffers.Put(buffer)
	// Hiding the other methods of the two sides makes the copy use the buffer.
	_, err := io.CopyBuffer(struct{ io.Writer }{c.w}, struct{ io.Reader }{log.From(from)}, buffer[:])
	return err
}

type readBuffer [256 << 10]byte

// readBuffers are shared, so that following many quiet children takes none.
var readBuffers = sync.Pool{New: func() any { return new(readBuffer) }}
