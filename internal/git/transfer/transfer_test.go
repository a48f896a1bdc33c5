package transfer

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"shepherd/internal/git/worktree"
	"shepherd/internal/testing/capped"
)

// counted notes how much has been read.
type counted struct {
	io.Reader
	size int64
}

func (c *counted) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.size += int64(n)
	return n, err
}

// packOfCopies streams a pack that has one blob many times, uncompressed, so that git stores next to nothing. It has no checksum.
func packOfCopies(t *testing.T, copies, size int) io.Reader {
	const blob, more = 3 << 4, 0x80
	object := bytes.NewBuffer(binary.AppendUvarint([]byte{more | blob | byte(size&15)}, uint64(size>>4)))
	stored, _ := zlib.NewWriterLevel(object, zlib.NoCompression)
	if _, err := stored.Write(make([]byte, size)); err != nil || stored.Close() != nil {
		t.Fatal(err)
	}
	parts := []io.Reader{bytes.NewReader(binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), uint32(copies)))}
	for range copies {
		parts = append(parts, bytes.NewReader(object.Bytes()))
	}
	return io.MultiReader(parts...)
}

func TestAPackFromAHostIsRefusedPast2GiB(t *testing.T) {
	if testing.Short() {
		t.Skip("git takes some seconds to hash 2 GiB")
	}
	capped.Run(t, func() {
		t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
		t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
		w := worktree.Worktree{GitDir: t.TempDir(), Git: "git", Env: os.Environ()}
		if said, err := exec.Command("git", "init", "-q", "--bare", w.GitDir).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, said)
		}
		// The blobs come to 2 GiB, and their headers take the pack past it.
		pack := &counted{Reader: packOfCopies(t, 64, 32<<20)}
		if err := Unpack(t.Context(), w, pack, false); err == nil || !strings.Contains(err.Error(), "exceeds maximum allowed size") || pack.size < 2<<30 {
			t.Errorf("after %d bytes: %v", pack.size, err)
		}
	})
}
