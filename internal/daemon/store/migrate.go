package store

import (
	"cmp"
	"fmt"
	"os"
	"slices"

	"go.etcd.io/bbolt"

	"shepherd/mailbox"
	"shepherd/tasks"
)

// migrationBatch bounds a transaction, as bbolt splits its pages only at a commit.
const migrationBatch = 5000

// migrate writes an older store afresh in this format. The old file is never
// written: it gains the name PATH.format-N, and only then loses its own.
func (s *Store) migrate(format int) error {
	records, err := s.All()
	if err != nil {
		return err
	}
	registry := tasks.New(records)
	registry.Rewrite()
	changes := registry.Flush()
	history := Accounts(registry, changes)
	for i := range history {
		history[i].New = true
	}
	return s.guard("upgrade", func() error {
		return s.create(func(fresh *Store) error {
			for _, b := range []bucket{metaBucket, barsBucket, answersBucket, eventsBucket} {
				if err := s.db.View(func(tx *bbolt.Tx) error { return fresh.copyBucket(b.in(tx), []byte(b)) }); err != nil {
					return err
				}
			}
			if err := fresh.commitInBatches(changes, s); err != nil {
				return err
			}
			if err := fresh.db.Update(func(tx *bbolt.Tx) error { return addToHistory(tx, history) }); err != nil {
				return err
			}
			kept := fmt.Sprintf("%s.format-%d", s.path, format)
			_ = os.Remove(kept)
			return os.Link(s.path, kept)
		})
	})
}

// copyBucket takes the names of a bucket at the top, or of it and one inside it.
func (s *Store) copyBucket(from *bbolt.Bucket, names ...[]byte) error {
	var inner [][]byte
	cursor := from.Cursor()
	key, value := cursor.First()
	for more := true; more; more = key != nil {
		err := s.db.Update(func(tx *bbolt.Tx) (err error) {
			to := tx.Bucket(names[0])
			if len(names) > 1 {
				if to, err = to.CreateBucketIfNotExists(names[1]); err != nil {
					return err
				}
			}
			for n := 0; key != nil && n < migrationBatch; n++ {
				if value == nil {
					inner = append(inner, key)
				} else if string(key) != formatKey || string(names[0]) != string(metaBucket) {
					err = cmp.Or(err, to.Put(key, value))
				}
				key, value = cursor.Next()
			}
			return cmp.Or(err, to.SetSequence(from.Sequence()))
		})
		if err != nil {
			return err
		}
	}
	for _, name := range inner {
		if err := s.copyBucket(from.Bucket(name), names[0], name); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) commitInBatches(all tasks.Changes, old *Store) (err error) {
	commit := func(part tasks.Records) {
		part.Serial = all.Serial
		batch := Batch{Changes: tasks.Changes{Records: part, Entries: all.Entries}}
		err = cmp.Or(err, old.db.View(func(from *bbolt.Tx) error {
			return s.db.Update(func(to *bbolt.Tx) error { return cmp.Or(batch.write(to), copyPlans(from, to, part.Children)) })
		}))
	}
	commit(tasks.Records{Herds: all.Herds, Totals: all.Totals})
	// In the order of their keys, each batch only adds pages at the end.
	slices.SortFunc(all.Children, func(a, b *tasks.Child) int { return cmp.Compare(a.Serial, b.Serial) })
	slices.SortFunc(all.Tasks, func(a, b *tasks.Task) int { return cmp.Compare(a.Serial, b.Serial) })
	slices.SortFunc(all.Messages, func(a, b *mailbox.Message) int { return cmp.Compare(a.Serial, b.Serial) })
	for part := range slices.Chunk(all.Children, migrationBatch) {
		commit(tasks.Records{Children: part})
	}
	for part := range slices.Chunk(all.Tasks, migrationBatch) {
		commit(tasks.Records{Tasks: part})
	}
	for part := range slices.Chunk(all.Messages, migrationBatch) {
		commit(tasks.Records{Messages: part})
	}
	return err
}

func copyPlans(from, to *bbolt.Tx, children []*tasks.Child) error {
	for _, c := range children {
		if value := plansBucket.in(from).Get([]byte(c.ID)); value != nil {
			content, err := contentOf([]byte(c.ID), value)
			if err := cmp.Or(err, putContent(plansBucket.in(to), []byte(keyOf(c.ID)), content)); err != nil {
				return err
			}
		}
	}
	return nil
}
