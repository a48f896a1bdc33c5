package store

import (
	"io"
	"os"

	"go.etcd.io/bbolt"
)

// A store is sealed if its last transaction wrote the list of free pages. One that
// is not must be walked whole when it opens.

// longFreeList is the most free pages that each commit lists: 32 kB. A large clear leaves more.
const longFreeList = 4096

func (s *Store) seal(tx *bbolt.Tx) error {
	s.db.NoFreelistSync = false
	return put(metaBucket.in(tx), sealKey, tx.ID())
}

func (s *Store) sealIfCheap(tx *bbolt.Tx) error {
	if stats := s.db.Stats(); stats.FreePageN+stats.PendingPageN > longFreeList {
		s.db.NoFreelistSync = true
		return nil
	}
	return s.seal(tx)
}

func isSealed(tx *bbolt.Tx) bool {
	var sealedAt int
	return get(metaBucket.in(tx), sealKey, &sealedAt) == nil && sealedAt == tx.ID()
}

// prepareWalk comes before bbolt's own walk, which runs in a goroutine, where damage would be a crash.
func (s *Store) prepareWalk(format int) error {
	// bbolt turns reading ahead off, so a walk would fetch a cold file one page at a time.
	if file, err := os.Open(s.path); err == nil {
		_, _ = io.Copy(io.Discard, file)
		_ = file.Close()
	}
	return s.walk(format, func(*bbolt.Tx, bucket, []byte, []byte) error { return nil })
}
