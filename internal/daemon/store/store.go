// Package store keeps a home's records, launches, events and recent answers
// in one bbolt file. What a command changed goes in as one transaction.
// Finished records are indexed, and read only when they are asked for.
package store

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"sync/atomic"

	"go.etcd.io/bbolt"

	"shepherd/internal/launch"
	"shepherd/internal/text/ids"
	"shepherd/internal/wire"
	"shepherd/mailbox"
	"shepherd/tasks"
)

// Format is the version of the file's layout. A field that older versions may
// drop without harm does not change it.
const Format = 2

type bucket string

const (
	metaBucket     bucket = "meta"
	herdsBucket    bucket = "herds"
	childrenBucket bucket = "children"
	tasksBucket    bucket = "tasks"
	messagesBucket bucket = "messages"
	plansBucket    bucket = "plans"
	barsBucket     bucket = "bars"
	answersBucket  bucket = "answers"
	// listsBucket is the index of the records, and totalsBucket has the lengths of some lists.
	listsBucket  bucket = "lists"
	totalsBucket bucket = "totals"
	// eventsBucket holds a bucket for each herd.
	eventsBucket bucket = "events"
)

// Under sealKey is the number of the transaction that wrote the list of free pages.
const formatKey, saltKey, serialKey, sealKey, clearedKey = "format", "salt", "serial", "sealed", "cleared"

func (b bucket) in(tx *bbolt.Tx) *bbolt.Bucket { return tx.Bucket([]byte(b)) }

// keyOf is for a record or a plan. Format 1 had the id itself, which scattered each commit over the file.
func keyOf(id string) string { return ids.InOrder(id) }

func (b bucket) has(tx *bbolt.Tx, id string) bool { return b.in(tx).Get([]byte(keyOf(id))) != nil }

// ErrGone means that the open file no longer has its name, so that a write would be lost.
var ErrGone = errors.New("it was deleted or replaced")

// Store is the open file.
type Store struct {
	db     *bbolt.DB
	path   string
	file   os.FileInfo
	sealed atomic.Bool
}

func (s *Store) view(read func(*bbolt.Tx) error) error {
	return s.guard("read", func() error { return s.db.View(read) })
}

func (s *Store) update(write func(*bbolt.Tx) error) error {
	return s.guard("write", func() error {
		if now, err := os.Stat(s.path); err != nil || !os.SameFile(now, s.file) {
			return ErrGone
		}
		s.sealed.Store(false)
		return s.db.Update(func(tx *bbolt.Tx) error {
			if err := s.sealIfCheap(tx); err != nil {
				return err
			}
			return write(tx)
		})
	})
}

// Batch is what one transaction writes.
type Batch struct {
	tasks.Changes
	// Plans are launches, by the id of their child.
	Plans   map[string]launch.Plan
	History []Account
	// Answer is kept under Request, if that is set, for a repeat of the request.
	Request string
	Answer  json.RawMessage
}

// Commit writes a batch durably, or none of it.
func (s *Store) Commit(batch Batch) error { return s.update(batch.write) }

func (batch Batch) write(tx *bbolt.Tx) error {
	errs := []error{
		put(metaBucket.in(tx), serialKey, batch.Serial),
		putListed(tx, childrenBucket, batch.Children, func(c *tasks.Child) string { return c.ID }, batch.Entries),
		putListed(tx, tasksBucket, batch.Tasks, func(t *tasks.Task) string { return t.ID }, batch.Entries),
		putListed(tx, messagesBucket, batch.Messages, func(m *mailbox.Message) string { return m.ID }, batch.Entries),
		appendEvents(tx, batch.Events),
		addToHistory(tx, batch.History),
		rememberAnswer(tx, batch.Request, batch.Answer),
	}
	for _, herd := range batch.Herds {
		errs = append(errs, put(herdsBucket.in(tx), herd.Name, herd))
	}
	for list, total := range batch.Totals {
		errs = append(errs, put(totalsBucket.in(tx), list, total))
	}
	for id, plan := range batch.Plans {
		errs = append(errs, put(plansBucket.in(tx), keyOf(id), plan))
	}
	var cleared []string
	for _, event := range batch.Events {
		if event.Type == "child.cleared" {
			cleared = append(cleared, event.ChildID)
		}
	}
	if cleared != nil {
		errs = append(errs, put(metaBucket.in(tx), clearedKey, cleared[max(len(cleared)-2*tasks.PageSize, 0):]))
	}
	for _, id := range batch.Forgotten {
		errs = append(errs, deleteListed(tx, childrenBucket, id), deleteListed(tx, tasksBucket, id),
			deleteListed(tx, messagesBucket, id), plansBucket.in(tx).Delete([]byte(keyOf(id))))
	}
	return cmp.Or(errs...)
}

// Unfinished reads what a registry starts with, and gives it the archive for the rest.
func (s *Store) Unfinished() (tasks.Records, *Archive, error) {
	archive := &Archive{store: s}
	records, err := s.records(func(tx *bbolt.Tx, records *tasks.Records) error {
		records.Archive, records.Totals = archive, map[string]int{}
		return cmp.Or(readUnfinished(tx, records), totalsBucket.in(tx).ForEach(func(list, value []byte) error {
			var total int
			err := decode(list, value, &total)
			records.Totals[string(list)] = total
			return err
		}))
	})
	return records, archive, err
}

// All reads every record.
func (s *Store) All() (tasks.Records, error) {
	return s.records(func(tx *bbolt.Tx, records *tasks.Records) error {
		return cmp.Or(getAll(childrenBucket.in(tx), &records.Children), getAll(tasksBucket.in(tx), &records.Tasks), getAll(messagesBucket.in(tx), &records.Messages))
	})
}

func (s *Store) records(read func(*bbolt.Tx, *tasks.Records) error) (records tasks.Records, err error) {
	err = s.view(func(tx *bbolt.Tx) error {
		meta := metaBucket.in(tx)
		err := cmp.Or(get(meta, saltKey, &records.Salt), get(meta, serialKey, &records.Serial), getAll(herdsBucket.in(tx), &records.Herds), read(tx, &records))
		for _, t := range records.Tasks {
			if err == nil {
				err = checkHasChild(tx, t.ID, t.Child)
			}
		}
		return err
	})
	return records, err
}

// HasChild reports whether there is a record of the child.
func (s *Store) HasChild(id string) (has bool, err error) {
	err = s.view(func(tx *bbolt.Tx) error {
		has = childrenBucket.has(tx, id)
		return nil
	})
	return has, err
}

// LastCleared names the children that were forgotten last, whose folders a crash may have left.
func (s *Store) LastCleared() (children []string, err error) {
	err = s.view(func(tx *bbolt.Tx) error {
		if meta := metaBucket.in(tx); meta.Get([]byte(clearedKey)) != nil {
			return get(meta, clearedKey, &children)
		}
		return nil
	})
	return children, err
}

// Plan reads how a child is launched.
func (s *Store) Plan(child string) (plan launch.Plan, err error) {
	err = s.view(func(tx *bbolt.Tx) error { return get(plansBucket.in(tx), keyOf(child), &plan) })
	return plan, err
}

// Bars reads the tmux servers that are kept current.
func (s *Store) Bars() (bars []wire.Bar, err error) {
	err = s.view(func(tx *bbolt.Tx) error { return getAll(barsBucket.in(tx), &bars) })
	return bars, err
}

// SaveBar adds a tmux server, in place of any earlier one on its socket.
func (s *Store) SaveBar(bar wire.Bar) error {
	return s.update(func(tx *bbolt.Tx) error { return put(barsBucket.in(tx), bar.Server.Socket, bar) })
}

// DropBar forgets a tmux server.
func (s *Store) DropBar(bar wire.Bar) error {
	return s.update(func(tx *bbolt.Tx) error { return barsBucket.in(tx).Delete([]byte(bar.Server.Socket)) })
}
