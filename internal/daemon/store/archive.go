package store

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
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
	// listed has the entries that were read since TakeError. Their records must be there.
	listed map[string]tasks.Entry
}

// TakeError returns the first failure since it was last called.
func (a *Archive) TakeError() (err error) {
	err, a.err, a.listed = a.err, nil, nil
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
		if entry, was := a.listed[id]; was && listsBucket.in(tx).Get(listKey(entry.List, entry.Rank)) != nil {
			return damage{fmt.Errorf("the record of %s is missing", id)}
		}
		return nil
	})
	if a.err = cmp.Or(a.err, err); err != nil {
		return nil
	}
	return record
}

// checkAround checks the two entries between which a key belongs. Damage to a page would else pass for absence.
func checkAround(b *bbolt.Bucket, key []byte) (err error) {
	cursor := b.Cursor()
	next, value := cursor.Seek(key)
	back := cursor.Last
	if next != nil {
		_, err = contentOf(next, value)
		back = cursor.Prev
	}
	previous, value := back()
	if err == nil && previous != nil {
		_, err = contentOf(previous, value)
	}
	if err == nil && (next != nil && bytes.Compare(next, key) < 0 || bytes.Compare(previous, key) >= 0) {
		err = damage{errors.New("its keys are out of order")}
	}
	return err
}

// List is part of tasks.Archive.
func (a *Archive) List(list string, from uint64, descending bool, limit int) (entries []tasks.Entry) {
	a.err = cmp.Or(a.err, a.store.view(func(tx *bbolt.Tx) (err error) {
		entries, err = readList(tx, list, from, descending, limit)
		return err
	}))
	if a.listed == nil && entries != nil {
		a.listed = map[string]tasks.Entry{}
	}
	for _, entry := range entries {
		a.listed[entry.ID] = entry
	}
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
	for prefix := start[:len(start)-rankSize]; key != nil && len(entries) < limit; key, value = step() {
		// The key that ends the list is checked too.
		id, err := contentOf(key, value)
		if err != nil || !bytes.HasPrefix(key, prefix) || len(key) != len(start) {
			return entries, cmp.Or(err, checkAround(listsBucket.in(tx), start))
		}
		entries = append(entries, tasks.Entry{List: list, Rank: binary.BigEndian.Uint64(key[len(prefix):]), ID: string(id)})
	}
	return entries, checkAround(listsBucket.in(tx), start)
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
	if err != nil {
		// A damaged record cannot say where it is listed.
		err = listsBucket.in(tx).ForEach(func(key, value []byte) error {
			if listed, _ := contentOf(key, value); string(listed) == id {
				keys = append(keys, key)
			}
			return nil
		})
	}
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
