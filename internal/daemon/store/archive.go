package store

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"

	"go.etcd.io/bbolt"

	"shepherd/mailbox"
	"shepherd/tasks"
)

// Archive reads finished records for a registry. One that is damaged counts as
// absent, and TakeError tells of it. It is not safe for concurrent use.
type Archive struct {
	store *Store
	err   error
}

// TakeError returns the first failure since it was last called.
func (a *Archive) TakeError() (err error) {
	err, a.err = a.err, nil
	return err
}

// Child is part of tasks.Archive.
func (a *Archive) Child(id string) *tasks.Child { return fetch[tasks.Child](a, childrenBucket, id) }

// Task is part of tasks.Archive.
func (a *Archive) Task(id string) *tasks.Task { return fetch[tasks.Task](a, tasksBucket, id) }

// Message is part of tasks.Archive.
func (a *Archive) Message(id string) *mailbox.Message {
	return fetch[mailbox.Message](a, messagesBucket, id)
}

func fetch[T any](a *Archive, b bucket, id string) (record *T) {
	err := a.store.view(func(tx *bbolt.Tx) error {
		key := []byte(keyOf(id))
		if value := b.in(tx).Get(key); value != nil {
			record = new(T)
			return decode(key, value, record)
		}
		return nil
	})
	if a.err = cmp.Or(a.err, err); err != nil {
		return nil
	}
	return record
}

// List is part of tasks.Archive.
func (a *Archive) List(list string, from uint64, descending bool, limit int) (entries []tasks.Entry) {
	a.err = cmp.Or(a.err, a.store.view(func(tx *bbolt.Tx) (err error) {
		entries, err = readList(tx, list, from, descending, limit)
		return err
	}))
	return entries
}

const rankSize = 8

func listKey(list string, rank uint64) []byte {
	return binary.BigEndian.AppendUint64(append([]byte(list), 0), rank)
}

func readList(tx *bbolt.Tx, list string, from uint64, descending bool, limit int) (entries []tasks.Entry, err error) {
	start, cursor := listKey(list, from), listsBucket.in(tx).Cursor()
	key, value := cursor.Seek(start)
	step := cursor.Next
	if descending {
		if step = cursor.Prev; key == nil {
			key, value = cursor.Last()
		} else if !bytes.Equal(key, start) {
			key, value = cursor.Prev()
		}
	}
	for prefix := start[:len(start)-rankSize]; bytes.HasPrefix(key, prefix) && len(entries) < limit; key, value = step() {
		id, err := contentOf(key, value)
		if err != nil {
			return entries, err
		}
		entries = append(entries, tasks.Entry{List: list, Rank: binary.BigEndian.Uint64(key[len(prefix):]), ID: string(id)})
	}
	return entries, nil
}

// putListed writes records and their entries in the lists. One that has no entries given keeps those that it had.
func putListed[T any](tx *bbolt.Tx, b bucket, records []T, idOf func(T) string, entries map[string][]tasks.Entry) error {
	for _, record := range records {
		id := idOf(record)
		keys, err := listKeysOf(tx, b, id)
		if err != nil {
			return err
		}
		if now := entries[id]; now != nil {
			if keys, err = moveInLists(tx, keys, now); err != nil {
				return err
			}
		}
		if err := put(b.in(tx), keyOf(id), record, keys...); err != nil {
			return err
		}
	}
	return nil
}

func deleteListed(tx *bbolt.Tx, b bucket, id string) error {
	keys, err := listKeysOf(tx, b, id)
	if err != nil || keys == nil {
		return err
	}
	_, err = moveInLists(tx, keys, nil)
	return cmp.Or(err, b.in(tx).Delete([]byte(keyOf(id))))
}

func moveInLists(tx *bbolt.Tx, before [][]byte, entries []tasks.Entry) (keys [][]byte, err error) {
	lists := listsBucket.in(tx)
	among := func(keys [][]byte, key []byte) bool {
		return slices.ContainsFunc(keys, func(other []byte) bool { return bytes.Equal(key, other) })
	}
	for _, entry := range entries {
		key := listKey(entry.List, entry.Rank)
		if keys = append(keys, key); !among(before, key) {
			err = cmp.Or(err, putContent(lists, key, []byte(entry.ID)))
		}
	}
	for _, key := range before {
		if !among(keys, key) {
			err = cmp.Or(err, lists.Delete(key))
		}
	}
	return keys, err
}

// readUnfinished adds the records that a registry starts with.
func readUnfinished(tx *bbolt.Tx, records *tasks.Records) error {
	entries, err := readList(tx, tasks.Unfinished, 0, false, 1<<31-1)
	for _, entry := range entries {
		switch id := entry.ID; {
		case childrenBucket.has(tx, id):
			err = cmp.Or(err, getInto(childrenBucket.in(tx), id, &records.Children))
		case tasksBucket.has(tx, id):
			err = cmp.Or(err, getInto(tasksBucket.in(tx), id, &records.Tasks))
		case messagesBucket.has(tx, id):
			err = cmp.Or(err, getInto(messagesBucket.in(tx), id, &records.Messages))
		default:
			return damage{fmt.Errorf("the record of %s is missing", id)}
		}
	}
	return err
}
