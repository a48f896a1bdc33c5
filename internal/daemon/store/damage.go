package store

import (
	"bytes"
	"errors"
	"fmt"
	"runtime/debug"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"shepherd/internal/sys/disk"
)

// minSize is that of an empty bbolt file.
const minSize = 4 * 4096

type damage struct{ cause error }

var errCutShort error = damage{errors.New("it is cut short")}

func (d damage) Error() string {
	return fmt.Sprintf("it is damaged (%v); restore it from a backup, or move it away to start afresh", d.cause)
}

func diagnose(err error) error {
	if errors.Is(err, bolterrors.ErrInvalid) || errors.Is(err, bolterrors.ErrChecksum) || errors.Is(err, bolterrors.ErrVersionMismatch) {
		return damage{err}
	}
	return disk.Explain(err)
}

// guard names the file in errors, and makes one of the panic or fault with
// which bbolt meets a damaged page.
func (s *Store) guard(action string, use func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = damage{fmt.Errorf("%v", cause)}
		}
		if err = diagnose(err); err != nil {
			err = fmt.Errorf("cannot %s the store %s: %w", action, s.path, err)
		}
	}()
	return use()
}

// Check reads all of a store that no daemon has open, without a write, and says what is wrong with it.
func Check(path string) error {
	s := &Store{path: path}
	return s.inspect(s.check)
}

// Check is the same for an open store, which may be written meanwhile.
func (s *Store) Check() error { return s.check(Format) }

func (s *Store) check(format int) error {
	return s.walk(format, func(tx *bbolt.Tx, b bucket, key, value []byte) error {
		if b == metaBucket && string(key) == formatKey {
			return nil
		}
		content, err := contentOf(key, value)
		switch id := string(content); {
		case err != nil:
		case b == tasksBucket:
			var t struct{ Child string }
			if err = decode(key, value, &t); err == nil {
				err = checkHasChild(tx, string(key), t.Child)
			}
		case b == listsBucket && !childrenBucket.has(tx, id) && !tasksBucket.has(tx, id) && !messagesBucket.has(tx, id):
			err = damage{fmt.Errorf("the record of %s is missing", id)}
		}
		return err
	})
}

// walk visits every value, and checks the order of the keys.
func (s *Store) walk(format int, visit func(tx *bbolt.Tx, b bucket, key, value []byte) error) error {
	// A long read would hold up a commit that must grow the file.
	const perRead = 2000
	type place struct {
		bucket
		inner, last []byte
	}
	var todo []place
	for _, b := range bucketsOf(format) {
		todo = append(todo, place{bucket: b})
	}
	for todo = append(todo, place{bucket: historyBucket}); len(todo) > 0; todo = todo[1:] {
		at := todo[0]
		err := s.view(func(tx *bbolt.Tx) error {
			b := at.in(tx)
			if at.inner != nil {
				b = b.Bucket(at.inner)
			}
			if b == nil && at.bucket == historyBucket {
				return nil
			}
			cursor, last := b.Cursor(), at.last
			key, value := cursor.Seek(last)
			if last != nil && bytes.Equal(key, last) {
				key, value = cursor.Next()
			}
			for n := 0; key != nil; n++ {
				if bytes.Compare(key, last) <= 0 {
					return damage{errors.New("its records are out of order")}
				} else if n == perRead {
					todo = append(todo, place{at.bucket, at.inner, bytes.Clone(last)})
					return nil
				} else if value == nil {
					todo = append(todo, place{bucket: at.bucket, inner: bytes.Clone(key)})
				} else if err := visit(tx, at.bucket, key, value); err != nil {
					return err
				}
				last = key
				key, value = cursor.Next()
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// checkHasChild finds the one kind of loss that the registry could not bear.
func checkHasChild(tx *bbolt.Tx, task, child string) error {
	if !childrenBucket.has(tx, child) && childrenBucket.in(tx).Get([]byte(child)) == nil {
		return damage{fmt.Errorf("the child of %s is missing", task)}
	}
	return nil
}
