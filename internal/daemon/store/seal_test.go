package store

import (
	"testing"

	"go.etcd.io/bbolt"
)

// afterACrash opens the store again without its Close.
func afterACrash(t *testing.T, s *Store) *Store {
	check(t, s.db.Close())
	return opened(t, s.path)
}

func freePages(t *testing.T, s *Store, pages int) {
	key := []byte("filler")
	check(t, s.update(func(tx *bbolt.Tx) error { return metaBucket.in(tx).Put(key, make([]byte, pages*s.db.Info().PageSize)) }))
	check(t, s.update(func(tx *bbolt.Tx) error { return metaBucket.in(tx).Delete(key) }))
}

func TestACrashLeavesTheStoreSealed(t *testing.T) {
	s := fresh(t)
	check(t, s.Commit(oneRun(t)))
	if s = afterACrash(t, s); !s.sealed.Load() {
		t.Error("it had to be walked")
	}
	check(t, s.Check())
}

func TestALongListOfFreePagesIsWrittenOnlyByAClose(t *testing.T) {
	s := fresh(t)
	freePages(t, s, longFreeList+1)
	check(t, s.Commit(oneRun(t)))
	if s = afterACrash(t, s); s.sealed.Load() {
		t.Error("a commit wrote it")
	}
	if free := s.db.Stats().FreePageN; free <= longFreeList {
		t.Errorf("the walk found %d free pages", free)
	}
	check(t, s.Commit(oneRun(t)))
	check(t, s.Close())
	if !opened(t, s.path).sealed.Load() {
		t.Error("Close did not write it")
	}
}
