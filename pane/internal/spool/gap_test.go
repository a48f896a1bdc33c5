package spool

import (
	"os"
	"path/filepath"
	"testing"
)

// The copy of a remote child's spool has whatever files its host named.
func TestBackLeapsAGap(t *testing.T) {
	path := filepath.Join(t.TempDir(), "history")
	for _, start := range []int64{0, 1 << 60} {
		if err := os.WriteFile(fileName(path, start), []byte("one\ntwo\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	r, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	if at, err := r.Back(r.End(), 3); at != 4 || err != nil {
		t.Errorf("three lines back is %d, %v", at, err)
	}
}
