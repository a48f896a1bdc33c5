// Package store keeps a home's records, launches, events and recent answers
// in one bbolt file. What a command changed goes in as one transaction.
package store

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"

	"go.etcd.io/bbolt"

	"shepherd/internal/launch"
	"shepherd/internal/wire"
	"shepherd/mailbox"
	"shepherd/tasks"
)

// Format is the version of the file's layout. A field that older versions may
// drop without harm does not change it.
const Format = 1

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
	// eventsBucket holds a bucket for each herd.
	eventsBucket bucket = "events"
)

const formatKey, saltKey, serialKey = "format", "salt", "serial"

func (b bucket) in(tx *bbolt.Tx) *bbolt.Bucket { return tx.Bucket([]byte(b)) }

// ErrGone means that the open file no longer has its name, so that a write would be lost.
var ErrGone = errors.New("it was deleted or replaced")

// Store is the open file.
type Store struct {
	db   *bbolt.DB
	path string
	file os.FileInfo
}

// Close releases the file.
func (s *Store) Close() error { return s.db.Close() }

func (s *Store) view(read func(*bbolt.Tx) error) error {
	return s.guard("read", func() error { return s.db.View(read) })
}

func (s *Store) update(write func(*bbolt.Tx) error) error {
	return s.guard("write", func() error {
		if now, err := os.Stat(s.path); err != nil || !os.SameFile(now, s.file) {
			return ErrGone
		}
		return s.db.Update(write)
	})
}

// Batch is what one transaction writes.
type Batch struct {
	tasks.Changes
	// Plans are launches, by the id of their child.
	Plans map[string]launch.Plan
	// Answer is kept under Request, if that is set, for a repeat of the request.
	Request string
	Answer  json.RawMessage
}

// Commit writes a batch durably, or none of it.
func (s *Store) Commit(batch Batch) error {
	return s.update(func(tx *bbolt.Tx) error {
		errs := []error{
			put(metaBucket.in(tx), serialKey, batch.Serial),
			putAll(herdsBucket.in(tx), batch.Herds, func(h *tasks.Herd) string { return h.Name }),
			putAll(childrenBucket.in(tx), batch.Children, func(c *tasks.Child) string { return c.ID }),
			putAll(tasksBucket.in(tx), batch.Tasks, func(t *tasks.Task) string { return t.ID }),
			putAll(messagesBucket.in(tx), batch.Messages, func(m *mailbox.Message) string { return m.ID }),
			appendEvents(tx, batch.Events),
			rememberAnswer(tx, batch.Request, batch.Answer),
		}
		for id, plan := range batch.Plans {
			errs = append(errs, put(plansBucket.in(tx), id, plan))
		}
		for _, id := range batch.Forgotten {
			for _, b := range []bucket{childrenBucket, tasksBucket, messagesBucket, plansBucket} {
				errs = append(errs, b.in(tx).Delete([]byte(id)))
			}
		}
		return cmp.Or(errs...)
	})
}

// Records reads all that the registry holds.
func (s *Store) Records() (records tasks.Records, err error) {
	err = s.view(func(tx *bbolt.Tx) error {
		err := cmp.Or(
			get(metaBucket.in(tx), saltKey, &records.Salt), get(metaBucket.in(tx), serialKey, &records.Serial),
			getAll(herdsBucket.in(tx), &records.Herds), getAll(childrenBucket.in(tx), &records.Children),
			getAll(tasksBucket.in(tx), &records.Tasks), getAll(messagesBucket.in(tx), &records.Messages),
		)
		if err != nil {
			return err
		}
		return checkWhole(records)
	})
	return records, err
}

// Plan reads how a child is launched.
func (s *Store) Plan(child string) (plan launch.Plan, err error) {
	err = s.view(func(tx *bbolt.Tx) error { return get(plansBucket.in(tx), child, &plan) })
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
