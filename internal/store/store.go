// Package store keeps a home's records, launches, events and recent answers
// in one bbolt file. What a command changed goes in as one transaction.
package store

import (
	"crypto/rand"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"strconv"
	"time"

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

// Store is the open file.
type Store struct {
	db   *bbolt.DB
	path string
}

// Open opens or creates the store. One of a newer format is refused untouched.
func Open(path string) (*Store, error) {
	s := &Store{path: path}
	if err := s.guard("open", s.open); err != nil {
		if s.db != nil {
			_ = s.db.Close()
		}
		return nil, err
	}
	return s, nil
}

// A store without a synced free list is opened without a write.
var options = bbolt.Options{Timeout: 5 * time.Second, NoFreelistSync: true, FreelistType: bbolt.FreelistMapType}

func (s *Store) open() (err error) {
	if s.db, err = bbolt.Open(s.path, 0o600, &options); err != nil {
		return err
	}
	if fresh, err := s.checkFormat(); err != nil || !fresh {
		return err
	}
	return s.db.Update(create)
}

func (s *Store) checkFormat() (fresh bool, err error) {
	err = s.db.View(func(tx *bbolt.Tx) error {
		if first, _ := tx.Cursor().First(); first == nil {
			fresh = true
			return nil
		}
		if format := number(metaBucket.in(tx), formatKey); format > Format {
			return newerError(format)
		}
		return nil
	})
	return fresh, err
}

type newerError uint64

func (e newerError) Error() string {
	return fmt.Sprintf("it has format %d and this shepherd is older, with format %d; upgrade shepherd", uint64(e), Format)
}

func create(tx *bbolt.Tx) error {
	for _, b := range []bucket{metaBucket, herdsBucket, childrenBucket, tasksBucket, messagesBucket, plansBucket, barsBucket, answersBucket, eventsBucket} {
		if _, err := tx.CreateBucket([]byte(b)); err != nil {
			return err
		}
	}
	var salt [4]byte
	_, _ = rand.Read(salt[:])
	return errors.Join(
		setNumber(metaBucket.in(tx), formatKey, Format),
		setNumber(metaBucket.in(tx), saltKey, uint64(binary.BigEndian.Uint32(salt[:]))),
	)
}

// Close releases the file.
func (s *Store) Close() error { return s.db.Close() }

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

func (s *Store) view(read func(*bbolt.Tx) error) error {
	return s.guard("read", func() error { return s.db.View(read) })
}

func (s *Store) update(write func(*bbolt.Tx) error) error {
	return s.guard("write", func() error { return s.db.Update(write) })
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
			setNumber(metaBucket.in(tx), serialKey, batch.Serial),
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
		return errors.Join(errs...)
	})
}

// Records reads all that the registry holds.
func (s *Store) Records() (records tasks.Records, err error) {
	err = s.view(func(tx *bbolt.Tx) error {
		records.Salt, records.Serial = number(metaBucket.in(tx), saltKey), number(metaBucket.in(tx), serialKey)
		err := errors.Join(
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
	err = s.view(func(tx *bbolt.Tx) error {
		stored := plansBucket.in(tx).Get([]byte(child))
		if stored == nil {
			return fmt.Errorf("it holds no launch of %s", child)
		}
		return decode(stored, &plan)
	})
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

func number(b *bbolt.Bucket, key string) uint64 {
	n, _ := strconv.ParseUint(string(b.Get([]byte(key))), 10, 64)
	return n
}

func setNumber(b *bbolt.Bucket, key string, n uint64) error {
	return b.Put([]byte(key), strconv.AppendUint(nil, n, 10))
}

func put[T any](b *bbolt.Bucket, key string, record T) error {
	data, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return b.Put([]byte(key), data)
}

func putAll[T any](b *bbolt.Bucket, records []T, key func(T) string) error {
	for _, record := range records {
		if err := put(b, key(record), record); err != nil {
			return err
		}
	}
	return nil
}

func getAll[T any](b *bbolt.Bucket, into *[]T) error {
	return b.ForEach(func(_, data []byte) error {
		var record T
		err := decode(data, &record)
		*into = append(*into, record)
		return err
	})
}
