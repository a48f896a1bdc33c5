package spool

import (
	"bytes"
	"io"
	"math/rand/v2"
	"path/filepath"
	"testing"
)

func open(t *testing.T, path string) *Reader {
	t.Helper()
	r, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.Close)
	return r
}

func TestKeepsTheNewestLines(t *testing.T) {
	const limit = 100_000
	random := rand.New(rand.NewPCG(3, 4))
	path := filepath.Join(t.TempDir(), "log")
	if r := open(t, path); r.End() != 0 {
		t.Errorf("an unwritten spool ends at %d", r.End())
	}
	w := NewWriter(path, limit)
	var stream []byte
	var starts []int64
	var early *Reader
	for i := range 2000 {
		line := append(bytes.Repeat([]byte{byte('a' + i%26)}, random.IntN(3)*random.IntN(400)), '\n')
		if _, err := w.Write(line); err != nil {
			t.Fatal(err)
		}
		starts, stream = append(starts, int64(len(stream))), append(stream, line...)
		if i == 100 {
			early = open(t, path)
		}
	}
	r := open(t, path)
	if kept, _ := io.ReadAll(r.From(0)); len(kept) > limit || len(kept) < limit*7/8 || !bytes.HasSuffix(stream, kept) {
		t.Errorf("the %d bytes kept are not the newest that fit", len(kept))
	}
	if kept, _ := io.ReadAll(early.From(0)); !bytes.Equal(kept, stream[:starts[101]]) {
		t.Error("an open reader lost what was dropped later")
	}
	for n := 1; n <= len(starts); n += 7 {
		if got, err := r.Back(r.End(), n); err != nil || got != max(starts[len(starts)-n], r.Start()) {
			t.Fatalf("%d lines back is %d (%v), want %d", n, got, err, starts[len(starts)-n])
		}
	}
}
