package pane

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"shepherd/pane/internal/client"
	"shepherd/pane/internal/folder"
	"shepherd/pane/internal/picture"
	"shepherd/pane/internal/screen"
	"shepherd/pane/internal/spool"
)

const (
	// maxSearchedLine is the length at which a line without an end is searched in pieces.
	maxSearchedLine = 1 << 20
	// linePatience is how long a line that matches has to be finished, as many programs print one in pieces. A prompt never is.
	linePatience = 100 * time.Millisecond
	searchPace   = 5 * time.Millisecond
)

// AwaitOutput returns a plain line that matches re, whether it was printed before
// the call or after. It returns ErrEnded if the child ends without one.
func AwaitOutput(ctx context.Context, dir string, re *regexp.Regexp) (line string, err error) {
	return awaitOutput(ctx, dir, re, linePatience)
}

func awaitOutput(ctx context.Context, dir string, re *regexp.Regexp, patience time.Duration) (line string, err error) {
	s := search{ctx: ctx, folder: folder.Dir(dir), re: re}
	if err = client.Follow(ctx, s.folder, searchPace, s.look); s.unfinished {
		return s.finished(patience), nil
	}
	if errors.Is(err, ErrLost) {
		err = fmt.Errorf("%w; %w", ErrEnded, ErrLost)
	}
	return s.line, err
}

// search looks in two places. The log has lines that were since erased or written
// over; the history and the screen have lines that were drawn by moving the cursor.
type search struct {
	ctx             context.Context
	folder          folder.Dir
	re              *regexp.Regexp
	output, history int64 // where the first line that is not yet whole begins
	line            string
	found           bool
	unfinished      bool // the cursor is on the line that was found
}

// finished is the line that was found, with its rest if that comes in time.
func (s search) finished(patience time.Duration) string {
	begun := s.line
	ctx, cancel := context.WithTimeout(s.ctx, patience)
	defer cancel()
	s.ctx, s.found = ctx, false
	_ = client.Follow(ctx, s.folder, searchPace, func() (bool, error) {
		err := s.folder.WithSpool(folder.OutputFile, s.inOutput)
		return s.found, err
	})
	if strings.HasPrefix(s.line, begun) {
		return s.line
	}
	return begun
}

func (s *search) look() (bool, error) {
	if err := s.folder.WithSpool(folder.OutputFile, s.inOutput); s.found || err != nil {
		return s.found, err
	}
	shot, err := client.Snapshot(s.ctx, s.folder)
	if err != nil {
		return false, err
	}
	err = s.folder.WithSpool(folder.HistoryFile, func(history *spool.Reader) error { return s.inRows(history, shot) })
	return s.found, err
}

func (s *search) try(line []byte) {
	if line = bytes.TrimRight(line, "\r\n"); !s.found && s.re.Match(line) {
		s.line, s.found = string(line), true
	}
}

// eachLine calls visit with each line and its newline, or with a piece of a long one.
func (s *search) eachLine(r io.Reader, visit func(line []byte)) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, 2*maxSearchedLine)
	lines.Split(func(data []byte, _ bool) (int, []byte, error) {
		end := bytes.IndexByte(data, '\n') + 1
		if end == 0 && len(data) < maxSearchedLine {
			return 0, nil, nil
		} else if end == 0 {
			end = len(data)
		}
		return end, data[:end], nil
	})
	for !s.found && s.ctx.Err() == nil && lines.Scan() {
		visit(lines.Bytes())
	}
	return errors.Join(lines.Err(), context.Cause(s.ctx))
}

func (s *search) inOutput(output *spool.Reader) error {
	s.output = max(s.output, output.Start())
	var plain []byte
	return s.eachLine(output.From(s.output), func(line []byte) {
		s.output += int64(len(line))
		for pass := range bytes.SplitSeq(bytes.TrimRight(line, "\r\n"), []byte("\r")) {
			var ok bool
			if plain, ok = appendUnstyled(plain[:0], pass); ok {
				s.try(plain)
			}
		}
	})
}

func (s *search) inRows(history *spool.Reader, shot picture.Snapshot) error {
	s.history = max(s.history, history.Start())
	position := s.history
	var plain []byte
	return s.eachLine(io.MultiReader(history.Range(position, shot.HistoryEnd), bytes.NewReader(shot.Text)), func(row []byte) {
		position += int64(len(row))
		plain = screen.Plain(plain, bytes.TrimRight(row, "\r\n"))
		if bytes.HasSuffix(row, []byte("\r\n")) && len(plain) < maxSearchedLine {
			return
		}
		if position <= shot.HistoryEnd {
			s.history = position
		}
		if len(plain) > 0 || position <= shot.HistoryEnd { // the screen's unused rows are not lines
			s.try(plain)
		}
		if isCursorRow(shot, position) {
			// Rows lose their trailing blanks, which a prompt is often told by.
			s.try(picture.PadToCursor(plain, shot.CursorX))
			s.unfinished = s.found
		}
		plain = plain[:0]
	})
}

func isCursorRow(shot picture.Snapshot, end int64) bool {
	onScreen := min(end-shot.HistoryEnd, int64(len(shot.Text)))
	return onScreen > 0 && bytes.Count(shot.Text[:onScreen], []byte("\n")) == shot.CursorY+1
}

// appendUnstyled adds raw output to dst without the sequences that style, erase or
// set modes. It reports false if others are there: the text may then not be one line.
func appendUnstyled(dst, raw []byte) ([]byte, bool) {
	for {
		text, rest, more := bytes.Cut(raw, []byte("\x1b"))
		dst = append(dst, text...)
		if !more {
			return dst, !bytes.ContainsFunc(dst, func(r rune) bool { return r < ' ' && r != '\t' })
		}
		parameters, ok := bytes.CutPrefix(rest, []byte("["))
		final := bytes.TrimLeft(parameters, "0123456789;:?")
		if !ok || len(final) == 0 || bytes.IndexByte([]byte("mKhl"), final[0]) < 0 {
			return dst, false
		}
		raw = final[1:]
	}
}
