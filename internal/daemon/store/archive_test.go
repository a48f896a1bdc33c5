package store

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"go.etcd.io/bbolt"

	"shepherd/mailbox"
	"shepherd/tasks"
)

const keptReceipts = 10_000

var person = tasks.Caller{Herd: "default", Party: tasks.Person}

// archived is a registry on a store, which counts the entries that it reads.
type archived struct {
	*tasks.Registry
	t       *testing.T
	store   *Store
	archive *countingArchive
}

type countingArchive struct {
	*Archive
	entries int
}

func (a *countingArchive) List(list string, from uint64, descending bool, limit int) []tasks.Entry {
	entries := a.Archive.List(list, from, descending, limit)
	a.entries += len(entries)
	return entries
}

func newArchived(t *testing.T) *archived {
	t.Parallel()
	a := &archived{Registry: tasks.New(tasks.Records{}), t: t, store: fresh(t)}
	a.restart()
	return a
}

func (a *archived) restart() {
	a.t.Helper()
	check(a.t, a.store.Commit(Batch{Changes: a.Flush()}))
	records, archive, err := a.store.Unfinished()
	check(a.t, err)
	a.archive = &countingArchive{Archive: archive}
	records.Archive = a.archive
	a.Reset(records)
}

func (a *archived) spawn(name string) tasks.Caller {
	c, err := a.Spawn(time.Now(), person, tasks.ChildSpec{Name: name})
	check(a.t, err)
	a.Observe(time.Now(), c.ID, 1, tasks.Report{})
	return tasks.Caller{Herd: c.Herd, Party: c.ID}
}

// mail sends so many notes, and returns the first.
func (a *archived) mail(to tasks.Caller, notes int, stage mailbox.Delivery) (first string) {
	for i := range notes {
		m, err := a.Send(time.Now(), person, tasks.Letter{To: to.Party, Text: "note"})
		check(a.t, err)
		if a.Deliver(time.Now(), to, m.ID, stage, ""); i == 0 {
			first = m.ID
		}
		if i%1000 == 999 {
			check(a.t, a.store.Commit(Batch{Changes: a.Flush()}))
		}
	}
	a.restart()
	return first
}

func TestOldReceiptsAreDroppedInOnePass(t *testing.T) {
	const unread = 300
	a := newArchived(t)
	reader := a.spawn("reader")
	a.mail(reader, keptReceipts, mailbox.Delivered)
	a.mail(reader, unread, mailbox.Queued)
	a.Exited(time.Now(), reader.Party, tasks.Exit{})
	a.Forget(time.Now(), tasks.Sweep{Children: []string{reader.Party}})
	if a.archive.entries > 10*unread {
		t.Errorf("it read %d entries to drop %d receipts", a.archive.entries, unread)
	}
	a.restart()
	records, err := a.store.All()
	if kept := slices.DeleteFunc(records.Messages, (*mailbox.Message).Unread); err != nil || len(kept) != keptReceipts {
		t.Errorf("%d receipts are kept, with the error %v", len(kept), err)
	}
	check(t, a.store.Check())
}

func TestAnOldQuestionOutlastsTheReceiptsBeforeItsEnd(t *testing.T) {
	a := newArchived(t)
	asked := a.spawn("asked")
	var questions []string
	for _, name := range []string{"one", "two"} {
		q, err := a.Ask(time.Now(), a.spawn(name), tasks.Letter{To: "asked", Text: "?"}, tasks.Terms{Wait: true})
		check(t, err)
		questions = append(questions, q.ID)
	}
	reader := a.spawn("reader")
	a.mail(reader, keptReceipts, mailbox.Delivered)
	a.Exited(time.Now(), asked.Party, tasks.Exit{})
	a.mail(reader, 10, mailbox.Delivered)
	for _, id := range questions {
		_, err := a.FindMessage(person.Herd, id)
		check(t, err)
	}
}

func TestADamagedReceiptIsDroppedLikeAnyOther(t *testing.T) {
	a := newArchived(t)
	reader := a.spawn("reader")
	oldest := []byte(keyOf(a.mail(reader, keptReceipts, mailbox.Delivered)))
	check(t, a.store.db.Update(func(tx *bbolt.Tx) error {
		return messagesBucket.in(tx).Put(oldest, bytes.ReplaceAll(messagesBucket.in(tx).Get(oldest), []byte("note"), []byte("nose")))
	}))
	before := a.archive
	a.mail(reader, 1, mailbox.Delivered)
	check(t, before.TakeError())
	check(t, a.store.Check())
}

func TestANameWithAZeroByteIsNobodys(t *testing.T) {
	a := newArchived(t)
	a.Exited(time.Now(), a.spawn("job").Party, tasks.Exit{})
	a.restart()
	if c := a.LookUpChild(person.Herd, "job\x00"); c != nil {
		t.Errorf("it found %s", c.Name)
	}
	check(t, a.archive.TakeError())
}

func TestAListedRecordThatIsMissingIsDamage(t *testing.T) {
	a := newArchived(t)
	job := a.spawn("job").Party
	a.Exited(time.Now(), job, tasks.Exit{})
	a.restart()
	check(t, a.store.db.Update(func(tx *bbolt.Tx) error { return childrenBucket.in(tx).Delete([]byte(keyOf(job))) }))
	if a.Children(person.Herd); a.archive.TakeError() == nil {
		t.Error("the list was cut short in silence")
	}
}
