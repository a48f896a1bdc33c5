package store

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"go.etcd.io/bbolt"

	"shepherd/internal/sys/disk"
)

// A store without a synced free list is opened without a write.
var options = bbolt.Options{Timeout: 5 * time.Second, NoFreelistSync: true, FreelistType: bbolt.FreelistMapType}

func allBuckets() []bucket {
	return []bucket{metaBucket, herdsBucket, childrenBucket, tasksBucket, messagesBucket, plansBucket, barsBucket, answersBucket, eventsBucket}
}

// Open opens or creates the store, for the one who holds the daemon's lock. A
// damaged one, or one of a newer format, is refused untouched.
func Open(path string) (*Store, error) {
	s := &Store{path: path}
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		if err := s.guard("create", s.create); err != nil {
			return nil, err
		}
	}
	// Opening for writes walks the pages in a goroutine, where damage would be a crash.
	if err := s.inspect(func() error { return nil }); err != nil {
		return nil, err
	}
	err := s.guard("open", func() (err error) {
		if s.file, err = os.Stat(path); err == nil {
			s.db, err = bbolt.Open(path, 0o600, &options)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return s, nil
}

// Check reads a store that no daemon has open, without a write, and says what is wrong with it.
func Check(path string) error {
	s := &Store{path: path}
	return s.inspect(func() error {
		_, err := s.Records()
		return err
	})
}

// create gives the file its name only once it is whole, so any other that has the name is damaged.
func (s *Store) create() error {
	draft := s.path + ".new"
	_ = os.Remove(draft)
	defer os.Remove(draft)
	db, err := bbolt.Open(draft, 0o600, &options)
	if err != nil {
		return err
	}
	if err := cmp.Or(db.Update(furnish), db.Close()); err != nil {
		return err
	}
	if err := os.Rename(draft, s.path); err != nil {
		return err
	}
	return disk.SyncFolder(filepath.Dir(s.path))
}

func furnish(tx *bbolt.Tx) error {
	for _, b := range allBuckets() {
		if _, err := tx.CreateBucket([]byte(b)); err != nil {
			return err
		}
	}
	meta := metaBucket.in(tx)
	// The format is in bare digits, which every version can read.
	return cmp.Or(meta.Put([]byte(formatKey), []byte(strconv.Itoa(Format))), put(meta, saltKey, rand.Uint32()), put(meta, serialKey, 0))
}

// inspect checks the format and every record with the file open for reading, and then runs more.
func (s *Store) inspect(more func() error) error {
	defer func() {
		if s.db != nil {
			_, s.db = s.db.Close(), nil
		}
	}()
	readOnly := options
	readOnly.ReadOnly = true
	err := s.guard("open", func() error {
		info, err := os.Stat(s.path)
		if err != nil {
			return err
		}
		if info.Size() < minSize {
			return errCutShort
		}
		if s.db, err = bbolt.Open(s.path, 0o600, &readOnly); err != nil {
			return err
		}
		return s.db.View(func(tx *bbolt.Tx) error {
			if tx.Size() > info.Size() {
				return errCutShort
			}
			if err := checkFormat(tx); err != nil {
				return err
			}
			return checkBuckets(tx)
		})
	})
	if err != nil {
		return err
	}
	return more()
}

func checkFormat(tx *bbolt.Tx) error {
	format := 0
	if meta := metaBucket.in(tx); meta != nil {
		format, _ = strconv.Atoi(string(meta.Get([]byte(formatKey))))
	}
	switch {
	case format < 1:
		return damage{errors.New("it names no format")}
	case format > Format:
		return fmt.Errorf("it has format %d and this shepherd is older, with format %d; upgrade shepherd", format, Format)
	}
	return nil
}
