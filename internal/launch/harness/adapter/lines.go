package adapter

import (
	"bytes"
	"io"
	"iter"
	"slices"
)

const (
	// LineLimit bounds the memory that one line of a transcript may take.
	LineLimit = 16 << 20
	chunkSize = 64 << 10
)

// A Line is one line of a transcript, without its line feed.
type Line struct {
	Start, End int64
	// Data is good until the next line is read. A line over LineLimit has none.
	Data []byte
}

// LinesBefore gives the lines that start before end, the last one first. It stops after an error.
func LinesBefore(file io.ReaderAt, end int64) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		w := window{file: file}
		for next := end; next > 0; {
			if err := w.read(max(next-chunkSize, 0), next); err != nil {
				yield(Line{}, err)
				return
			}
			for rest := w.chunk; len(rest) > 0; {
				feed := bytes.LastIndexByte(rest, '\n')
				if feed < 0 && w.start > 0 {
					break
				}
				start := w.start + int64(feed) + 1
				if !w.give(yield, start, end) {
					return
				}
				rest, end = rest[:max(feed, 0)], start-1
			}
			next = w.start
		}
	}
}

// LinesFrom gives the lines from start up to end. It stops after an error.
func LinesFrom(file io.ReaderAt, start, end int64) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		w := window{file: file}
		for next := start; next < end; next += chunkSize {
			if err := w.read(next, min(next+chunkSize, end)); err != nil {
				yield(Line{}, err)
				return
			}
			for {
				from := max(start, w.start)
				feed := bytes.IndexByte(w.chunk[from-w.start:], '\n')
				if feed < 0 {
					break
				} else if !w.give(yield, start, from+int64(feed)) {
					return
				}
				start = from + int64(feed) + 1
			}
		}
		w.give(yield, start, end)
	}
}

// ContainsAny lets a reader pass over most lines without parsing them.
func ContainsAny(line []byte, marks ...string) bool {
	return slices.ContainsFunc(marks, func(mark string) bool { return bytes.Contains(line, []byte(mark)) })
}

// window holds the chunk in which line feeds are sought, and the last line that did not lie within one.
type window struct {
	file        io.ReaderAt
	start       int64
	chunk, long []byte
}

func (w *window) read(start, end int64) (err error) {
	w.start = start
	w.chunk, err = readRange(w.file, w.chunk, start, end)
	return err
}

// give passes on a line unless it is empty, and reports whether to go on.
func (w *window) give(yield func(Line, error) bool, start, end int64) bool {
	line := Line{Start: start, End: end}
	var err error
	switch {
	case start >= end:
		return true
	case start >= w.start && end <= w.start+int64(len(w.chunk)):
		line.Data = w.chunk[start-w.start : end-w.start]
	case end-start <= LineLimit:
		w.long, err = readRange(w.file, w.long, start, end)
		line.Data = w.long
	}
	return yield(line, err) && err == nil
}

func readRange(file io.ReaderAt, buffer []byte, start, end int64) ([]byte, error) {
	if int64(cap(buffer)) < end-start {
		buffer = make([]byte, end-start)
	}
	n, err := file.ReadAt(buffer[:end-start], start)
	if int64(n) == end-start {
		err = nil
	}
	return buffer[:n], err
}
