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

var options = bbolt.Options{Timeout: 5 * time.Second, NoFreelistSync: true, FreelistType: bbolt.FreelistMapType}

func bucketsOf(format int) []bucket {
	buckets := []bucket{metaBucket, herdsBucket, childrenBucket, tasksBucket, messagesBucket, plansBucket, barsBucket, answersBucket, eventsBucket}
	if format >= 2 {
		buckets = append(buckets, listsBucket, totalsBucket)
	}
	return buckets
}

// Open opens, creates or migrates the store, for the one who holds the
// daemon's lock. A damaged one, or one of a newer format, is refused untouched.
func Open(path string) (*Store, error) {
	s := &Store{path: path}
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		if err := s.guard("create", func() error { return s.create(func(*Store) error { return nil }) }); err != nil {
			return nil, err
		}
	}
	err := s.inspect(func(format int) error {
		switch {
		case format < Format:
			if err := s.check(format); err != nil {
				return err
			}
			return s.migrate(format)
		case s.sealed.Load():
			return nil
		}
		return s.prepareWalk(format)
	})
	if err != nil {
		return nil, err
	}
	err = s.guard("open", func() (err error) {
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

// Close releases the file, sealed so that the next Open need not walk it.
func (s *Store) Close() error {
	if !s.sealed.Load() {
		// Without the seal, as on a full disk, nothing is lost but time.
		_ = s.update(s.seal)
	}
	return s.db.Close()
}

// create gives the file its name only once it is whole, so any other that has the name is damaged.
func (s *Store) create(fill func(fresh *Store) error) (err error) {
	fresh := &Store{path: s.path + ".new"}
	_ = os.Remove(fresh.path)
	defer os.Remove(fresh.path)
	if fresh.db, err = bbolt.Open(fresh.path, 0o600, &options); err != nil {
		return err
	}
	fresh.db.NoSync = true
	if err = fresh.db.Update(furnish); err == nil {
		err = fill(fresh)
	}
	fresh.db.NoSync = false
	if err := cmp.Or(err, fresh.db.Update(fresh.seal), fresh.db.Close()); err != nil {
		return err
	}
	if err := os.Rename(fresh.path, s.path); err != nil {
		return err
	}
	return disk.Sync(filepath.Dir(s.path))
}

func furnish(tx *bbolt.Tx) error {
	for _, b := range bucketsOf(Format) {
		if _, err := tx.CreateBucket([]byte(b)); err != nil {
			return err
		}
	}
	meta := metaBucket.in(tx)
	// The format is in bare digits, which every version can read.
	return cmp.Or(meta.Put([]byte(formatKey), []byte(strconv.Itoa(Format))), put(meta, saltKey, rand.Uint32()), put(meta, serialKey, 0))
}

// inspect opens the file for reading, checks its format, and runs more.
func (s *Store) inspect(more func(format int) error) error {
	defer func() {
		if s.db != nil {
			_, s.db = s.db.Close(), nil
		}
	}()
	readOnly, format := options, 0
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
		return s.db.View(func(tx *bbolt.Tx) (err error) {
			if tx.Size() > info.Size() {
				return errCutShort
			}
			if format, err = checkFormat(tx); err == nil {
				s.sealed.Store(isSealed(tx))
			}
			return err
		})
	})
	if err != nil {
		return err
	}
	return more(format)
}

func checkFormat(tx *bbolt.Tx) (format int, err error) {
	if meta := metaBucket.in(tx); meta != nil {
		format, _ = strconv.Atoi(string(meta.Get([]byte(formatKey))))
	}
	switch {
	case format < 1:
		return 0, damage{errors.New("it names no format")}
	case format > Format:
		return 0, fmt.Errorf("it has format %d and this shepherd is older, with format %d; upgrade shepherd", format, Format)
	}
	for _, b := range bucketsOf(format) {
		if b.in(tx) == nil {
			return 0, damage{fmt.Errorf("its %s are missing", b)}
		}
	}
	return format, nil
}
