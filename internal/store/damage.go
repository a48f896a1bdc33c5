package store

import (
	"encoding/json"
	"errors"
	"fmt"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"shepherd/tasks"
)

type damage struct{ cause error }

func (d damage) Error() string {
	return fmt.Sprintf("it is damaged (%v); restore it from a backup, or move it away to start afresh", d.cause)
}

func diagnose(err error) error {
	if errors.Is(err, bolterrors.ErrInvalid) || errors.Is(err, bolterrors.ErrChecksum) || errors.Is(err, bolterrors.ErrVersionMismatch) {
		return damage{err}
	}
	return err
}

func decode[T any](data []byte, into *T) error {
	if err := json.Unmarshal(data, into); err != nil {
		return damage{err}
	}
	return nil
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

// Check reads a store that no daemon has open, without a write, and says what is wrong with it.
func Check(path string) error {
	s := &Store{path: path}
	readOnly := options
	readOnly.ReadOnly = true
	err := s.guard("open", func() (err error) {
		if s.db, err = bbolt.Open(path, 0o600, &readOnly); err == nil {
			_, err = s.checkFormat()
		}
		return err
	})
	if err == nil {
		_, err = s.Records()
	}
	if s.db != nil {
		_ = s.db.Close()
	}
	return err
}
