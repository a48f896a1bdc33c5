package store

import (
	"bytes"
	"errors"
	"fmt"
	"runtime/debug"
	"syscall"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"shepherd/tasks"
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
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return errors.New("the disk is full, so nothing was changed; free some space and try again")
	}
	return err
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

func checkBuckets(tx *bbolt.Tx) error {
	for _, name := range allBuckets() {
		if name.in(tx) == nil {
			return damage{fmt.Errorf("its %s are missing", name)}
		}
		if err := checkBucket(name.in(tx)); err != nil {
			return err
		}
	}
	return nil
}

func checkBucket(b *bbolt.Bucket) error {
	var last []byte
	return b.ForEach(func(key, value []byte) (err error) {
		switch {
		case bytes.Compare(key, last) <= 0:
			err = damage{errors.New("its records are out of order")}
		case value == nil:
			err = checkBucket(b.Bucket(key))
		case string(key) != formatKey:
			_, err = jsonOf(key, value)
		}
		last = key
		return err
	})
}

// checkWhole finds the one kind of loss that the registry could not bear.
func checkWhole(records tasks.Records) error {
	children := make(map[string]bool, len(records.Children))
	for _, c := range records.Children {
		children[c.ID] = true
	}
	for _, t := range records.Tasks {
		if !children[t.Child] {
			return damage{fmt.Errorf("the child of %s is missing", t.ID)}
		}
	}
	return nil
}
