package store

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"slices"
	"time"

	"go.etcd.io/bbolt"

	"shepherd/internal/wire"
	"shepherd/tasks"
)

// historyBucket holds a bucket for each herd, whose sequence is its length. It is made on first use.
const historyBucket bucket = "history"

// keptHistory is how many settled tasks each herd's history has.
const keptHistory = 10_000

// Account is a settled task for the history. Unless it is New, it only updates a row that is still there.
type Account struct {
	Herd string
	Task wire.Task
	New  bool
}

// Accounts gives those of the changed tasks that have settled.
func Accounts(registry *tasks.Registry, changes tasks.Changes) (accounts []Account) {
	settled := map[string]bool{}
	for _, event := range changes.Events {
		if event.Type == "task.settled" {
			settled[event.Task] = true
		}
	}
	for _, t := range changes.Tasks {
		if t.State.Settled() && registry.Child(t.Child) != nil {
			accounts = append(accounts, Account{t.Herd, wire.TaskOf(registry, t).InBrief(), settled[t.ID]})
		}
	}
	return accounts
}

func historyKey(at time.Time, task string) []byte {
	return append(binary.BigEndian.AppendUint64(nil, uint64(max(at.UnixMicro(), 0))), keyOf(task)...)
}

func addToHistory(tx *bbolt.Tx, accounts []Account) error {
	// Rows that would be dropped at once are not written, as bbolt is slow to delete what the same transaction has put.
	slices.SortStableFunc(accounts, func(a, b Account) int { return a.Task.EndedAt.Compare(b.Task.EndedAt) })
	later := map[string]int{}
	for _, a := range accounts {
		if a.New {
			later[a.Herd]++
		}
	}
	for _, a := range accounts {
		if a.New {
			if later[a.Herd]--; later[a.Herd] >= keptHistory {
				continue
			}
		}
		if err := a.write(tx); err != nil {
			return err
		}
	}
	return nil
}

func (a Account) write(tx *bbolt.Tx) error {
	all, err := tx.CreateBucketIfNotExists([]byte(historyBucket))
	if err != nil {
		return err
	}
	rows, err := all.CreateBucketIfNotExists([]byte(a.Herd))
	if err != nil {
		return err
	}
	rows.FillPercent = 0.9
	key := historyKey(a.Task.EndedAt, a.Task.ID)
	switch old := rows.Get(key); {
	case old == nil && !a.New:
		return nil
	case old == nil && rows.Sequence() < keptHistory:
		_, err = rows.NextSequence()
	case old == nil:
		oldest, _ := rows.Cursor().First()
		err = rows.Delete(oldest)
	default:
		if content, err := json.Marshal(a.Task); err == nil && bytes.HasPrefix(old, content) {
			return nil
		}
	}
	return cmp.Or(err, put(rows, string(key), a.Task))
}

func historyOf(tx *bbolt.Tx, herd string) *bbolt.Bucket {
	if all := historyBucket.in(tx); all != nil {
		return all.Bucket([]byte(herd))
	}
	return nil
}

// History reads a page of a herd's settled tasks, oldest first. It is empty after the last.
func (s *Store) History(herd string, q wire.HistoryRequest) (page []wire.Task, err error) {
	err = s.view(func(tx *bbolt.Tx) error {
		rows, from := historyOf(tx, herd), historyKey(q.Since, q.After)
		if rows == nil {
			return nil
		}
		cursor := rows.Cursor()
		for key, value := cursor.Seek(append(from, 0)); key != nil && len(page) < eventBatch; key, value = cursor.Next() {
			page = append(page, wire.Task{})
			if err := decode(key, value, &page[len(page)-1]); err != nil {
				return err
			}
		}
		return nil
	})
	return page, err
}

// ClearHistory forgets a herd's.
func (s *Store) ClearHistory(herd string) error {
	return s.update(func(tx *bbolt.Tx) error {
		if historyOf(tx, herd) == nil {
			return nil
		}
		return historyBucket.in(tx).DeleteBucket([]byte(herd))
	})
}
