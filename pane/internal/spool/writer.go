// Package spool keeps the newest part of an endless byte stream on disk.
//
// A spool at PATH is a run of files PATH.OFFSET, each named for the position
// in the stream of its first byte. Files are only appended to and removed, so
// readers in other processes need no lock.
package spool

import (
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"

	"shepherd/pane/internal/direct"
)

// segments is how many files share the limit, so the part dropped at a time is small.
const segments = 8

// Writer appends to a spool. It works with bare descriptors and short names,
// since the garbage of an endless stream's files would make its process grow.
type Writer struct {
	dir, name string
	limit     int64
	folder    *os.File
	file      int     // the newest, once there is one
	starts    []int64 // of the files on disk, oldest first
	end       int64
}

// NewWriter starts a spool that keeps at most limit bytes, or the last write if that is longer.
func NewWriter(path string, limit int64) *Writer {
	return &Writer{dir: filepath.Dir(path), name: filepath.Base(path), limit: limit}
}

// End is the position after the last byte written.
func (w *Writer) End() int64 { return w.end }

// Write appends p, all to one file. After an error the spool is still usable,
// and goes on from the last byte that it took.
func (w *Writer) Write(p []byte) (int, error) {
	size := int64(len(p))
	if size == 0 {
		return 0, nil
	}
	if len(w.starts) == 0 || w.lastSize() > 0 && w.lastSize()+size > w.limit/segments {
		if err := w.startFile(); err != nil {
			return 0, err
		}
	}
	for len(w.starts) > 1 && w.end+size-w.starts[0] > w.limit {
		_ = unix.Unlinkat(int(w.folder.Fd()), fileName(w.name, w.starts[0]), 0)
		w.starts = append(w.starts[:0], w.starts[1:]...)
	}
	n, err := direct.Write(w.file, p)
	w.end += int64(n)
	return n, err
}

func (w *Writer) lastSize() int64 { return w.end - w.starts[len(w.starts)-1] }

func (w *Writer) startFile() (err error) {
	if w.folder == nil {
		if w.folder, err = os.Open(w.dir); err != nil {
			return err
		}
	}
	file, err := unix.Openat(int(w.folder.Fd()), fileName(w.name, w.end), unix.O_CREAT|unix.O_WRONLY|unix.O_TRUNC|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return err
	}
	if len(w.starts) > 0 {
		_ = unix.Close(w.file)
	}
	w.file = file
	w.starts = append(w.starts, w.end)
	return nil
}

func fileName(path string, start int64) string { return path + "." + strconv.FormatInt(start, 10) }
