package spool

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Reader is a spool as it stood when opened: what the writer drops afterwards stays readable.
type Reader struct {
	files      []segment
	start, end int64
}

type segment struct {
	file       *os.File
	start, end int64
}

// Open opens the spool at path. One that was never written to is empty.
func Open(path string) (*Reader, error) {
	for {
		starts, err := list(path)
		if err != nil {
			return nil, err
		}
		r := &Reader{}
		// Newest first, since the writer removes from the other end.
		for _, start := range slices.Backward(starts) {
			if err = r.prepend(path, start); err != nil {
				break
			}
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			r.Close()
			return nil, err
		}
		if len(r.files) > 0 || len(starts) == 0 {
			return r, nil
		}
	}
}

func list(path string) ([]int64, error) {
	entries, err := os.ReadDir(filepath.Dir(path))
	var starts []int64
	for _, entry := range entries {
		if suffix, ok := strings.CutPrefix(entry.Name(), filepath.Base(path)+"."); ok && entry.Type().IsRegular() {
			if start, err := strconv.ParseInt(suffix, 10, 64); err == nil && suffix == strconv.FormatInt(start, 10) {
				starts = append(starts, start)
			}
		}
	}
	slices.Sort(starts)
	return starts, err
}

func (r *Reader) prepend(path string, start int64) error {
	file, err := os.Open(fileName(path, start))
	if err != nil {
		return err
	}
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return errors.Join(err, file.Close())
	}
	if len(r.files) == 0 {
		r.end = start + size
	}
	r.start = start
	r.files = slices.Insert(r.files, 0, segment{file, start, start + size})
	return nil
}

// Close releases the files.
func (r *Reader) Close() {
	for _, s := range r.files {
		_ = s.file.Close()
	}
}

// Start is the position of the oldest byte kept.
func (r *Reader) Start() int64 { return r.start }

// End is the position after the newest byte.
func (r *Reader) End() int64 { return r.end }

// Range reads what is kept of the stream between two positions.
func (r *Reader) Range(from, to int64) io.Reader {
	var parts []io.Reader
	for _, s := range r.files {
		if first, last := max(from, s.start), min(to, s.end); first < last {
			parts = append(parts, io.NewSectionReader(s.file, first-s.start, last-first))
		}
	}
	return io.MultiReader(parts...)
}

// From reads what is kept of the stream after a position.
func (r *Reader) From(position int64) io.Reader { return r.Range(position, math.MaxInt64) }

// Back returns where the n lines before position begin, or Start if there are
// fewer. Position must be at the start of a line.
func (r *Reader) Back(position int64, n int) (int64, error) {
	if n <= 0 {
		return position, nil
	}
	var block bytes.Buffer
	for end := min(position, r.end) - 1; end > r.start; {
		start := max(end-16<<10, r.start)
		block.Reset()
		if _, err := block.ReadFrom(r.Range(start, end)); err != nil {
			return 0, err
		}
		for rest := block.Bytes(); ; {
			i := bytes.LastIndexByte(rest, '\n')
			if i < 0 {
				break
			}
			if n--; n == 0 {
				return start + int64(i) + 1, nil
			}
			rest = rest[:i]
		}
		end = r.keptUpTo(start)
	}
	return r.start, nil
}

// keptUpTo moves a position back over a gap between two files, which a copy from another machine may have.
func (r *Reader) keptUpTo(position int64) int64 {
	kept := r.start
	for _, s := range r.files {
		if s.start < position {
			kept = max(kept, min(position, s.end))
		}
	}
	return kept
}
