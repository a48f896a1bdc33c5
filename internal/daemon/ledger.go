package daemon

import (
	"cmp"
	"encoding/json"
	"errors"
	"log"
	"maps"
	"slices"
	"sync"
	"time"

	"shepherd/internal/daemon/store"
	"shepherd/internal/launch"
	"shepherd/tasks"
)

const (
	// clockJump is how far the wall clock may part from elapsed time before that counts as a jump.
	clockJump = 2 * time.Second
	// retryPause is the wait before what the disk or a holder refused is tried again.
	retryPause = time.Second
)

// ledger keeps the registry and the store in step. No record of the registry's
// may be used once the lock is let go.
type ledger struct {
	// store is nil in a home that has never been used.
	store       *store.Store
	reactions   []func(tasks.Changes)
	onStoreGone func()
	// addPlans is called before each commit.
	addPlans func(tasks.Changes)

	mu       sync.Mutex
	registry *tasks.Registry
	archive  *store.Archive
	// plans go into the commit of the change in progress, and effects follow it.
	plans   map[string]launch.Plan
	effects []func()
	// unsaved are children whose counters wait for the next commit.
	unsaved   map[string]*tasks.Child
	version   uint64
	clock     time.Time
	listeners map[topic]map[chan struct{}]bool
	// inherited is the unfinished work that the ledger was opened with, until it has been taken up.
	inherited tasks.Records
	// shutDown ends every wait.
	shutDown bool
}

func newLedger(records tasks.Records) *ledger {
	l := &ledger{
		registry: tasks.New(records), archive: &store.Archive{}, version: uint64(time.Now().UnixMicro()), clock: time.Now(),
		plans: map[string]launch.Plan{}, unsaved: map[string]*tasks.Child{}, listeners: map[topic]map[chan struct{}]bool{},
	}
	l.registry.AwaitInspections()
	return l
}

func openLedger(path string) (*ledger, error) {
	s, err := store.Open(path)
	if err != nil {
		return nil, err
	}
	records, archive, err := s.Unfinished()
	if err != nil {
		return nil, err
	}
	l := newLedger(records)
	l.store, l.archive, l.inherited = s, archive, records
	return l, archive.TakeError()
}

// close keeps the lock: nothing may change from here on.
func (l *ledger) close() error {
	l.mu.Lock()
	if len(l.unsaved) > 0 {
		_ = l.store.Commit(store.Batch{Changes: l.withUnsaved(l.registry.Flush())})
	}
	return l.store.Close()
}

// listen has reactions called under the lock after each commit. They must not block.
func (l *ledger) listen(reactions ...func(tasks.Changes)) {
	l.reactions = append(l.reactions, reactions...)
}

// unlock, when deferred, takes back what a fault has left half made, before anyone else can commit it.
func (l *ledger) unlock() {
	defer l.mu.Unlock()
	if fault := recover(); fault != nil {
		l.rollBack()
		panic(fault)
	}
	if err := l.archive.TakeError(); err != nil {
		log.Print(err)
	}
	l.registry.Shed()
}

func (l *ledger) withLock(use func()) {
	l.mu.Lock()
	defer l.unlock()
	use()
}

// read looks at the registry, and fails if that met a damaged record.
func read[A any](l *ledger, look func() (A, error)) (A, error) {
	l.mu.Lock()
	defer l.unlock()
	answer, err := look()
	if damaged := l.checkArchive(); damaged != nil {
		return *new(A), damaged
	}
	return answer, err
}

func (l *ledger) checkArchive() error {
	err := l.archive.TakeError()
	if err != nil {
		l.rollBack()
	}
	return err
}

// now also keeps deadlines true across a suspend or a step of the clock.
func (l *ledger) now() time.Time {
	now := time.Now()
	l.keepTime(now.Round(0).Sub(l.clock.Round(0)), now.Sub(l.clock))
	l.clock = now
	return now.Round(0).UTC()
}

// keepTime takes how far the wall clock has moved, and how much time has passed awake.
func (l *ledger) keepTime(wall, elapsed time.Duration) {
	if jump := wall - elapsed; jump.Abs() > clockJump {
		l.registry.Shift(jump)
	}
}

// commit carries out a request once: its changes and its answer are stored
// together, and a repeat gets the stored answer.
func commit[A any](l *ledger, c *call, change func(now time.Time) (A, error)) (answer A, err error) {
	defer c.heard()
	l.mu.Lock()
	defer l.unlock()
	if l.store == nil {
		return change(l.now())
	}
	if stored, err := l.store.Answer(c.id); err != nil {
		return answer, err
	} else if stored != nil {
		return answer, json.Unmarshal(stored, &answer)
	}
	var batch store.Batch
	if answer, err = change(l.now()); err == nil {
		batch.Request = c.id
		batch.Answer, err = json.Marshal(answer)
	}
	if damaged := l.checkArchive(); damaged != nil {
		return *new(A), damaged
	}
	if unsaved := l.save(batch); unsaved != nil {
		return *new(A), cmp.Or(err, unsaved)
	}
	return answer, err
}

// answered reports whether a commit would only repeat its answer, or fail to read it.
func (l *ledger) answered(c *call) bool {
	if l.store == nil {
		return false
	}
	stored, err := l.store.Answer(c.id)
	return stored != nil || err != nil
}

// apply makes a change that is harmless to repeat.
func (l *ledger) apply(change func(now time.Time)) error {
	l.mu.Lock()
	defer l.unlock()
	change(l.now())
	return cmp.Or(l.checkArchive(), l.save(store.Batch{}))
}

// record applies a fact that must not be lost, for as long as the disk refuses it.
// A damaged record of finished work does not stand in its way.
func (l *ledger) record(fact func(now time.Time)) {
	for logged := false; ; logged = true {
		var err error
		l.withLock(func() {
			fact(l.now())
			err = l.save(store.Batch{})
		})
		if err == nil {
			return
		}
		if !logged {
			log.Print(err)
		}
		time.Sleep(retryPause)
	}
}

// count is apply for a change to one live child's counters. If that is all
// that it comes to, it is shown at once, and stored with the next commit.
func (l *ledger) count(change func(now time.Time) (countersOnly bool)) {
	l.mu.Lock()
	defer l.unlock()
	countersOnly := change(l.now())
	changes := l.registry.Flush()
	if !countersOnly || len(changes.Children) != 1 || len(changes.Tasks)+len(changes.Messages)+len(changes.Events) > 0 {
		// A full disk must not hold up an agent's hook.
		_ = l.write(store.Batch{Changes: changes})
		return
	}
	l.unsaved[changes.Children[0].ID] = changes.Children[0]
	l.announce(changes)
}

// afterCommit has an effect on the daemon's own state follow the change in progress, if that is stored.
func (l *ledger) afterCommit(effect func()) { l.effects = append(l.effects, effect) }

// save stores what the registry has changed, or else takes the change back.
func (l *ledger) save(batch store.Batch) error {
	batch.Changes = l.registry.Flush()
	return l.write(batch)
}

func (l *ledger) write(batch store.Batch) error {
	changes := batch.Changes
	if changes.Empty() && len(l.plans) == 0 || l.store == nil {
		l.effects = nil
		return nil
	}
	if l.addPlans != nil {
		l.addPlans(changes)
	}
	batch.Changes, batch.Plans, batch.History = l.withUnsaved(changes), l.plans, store.Accounts(l.registry, changes)
	if err := l.store.Commit(batch); err != nil {
		if l.rollBack(); errors.Is(err, store.ErrGone) {
			l.onStoreGone()
		}
		return err
	}
	for _, effect := range l.effects {
		effect()
	}
	l.plans, l.effects = map[string]launch.Plan{}, nil
	clear(l.unsaved)
	l.announce(changes)
	return nil
}

func (l *ledger) withUnsaved(changes tasks.Changes) tasks.Changes {
	changes.Children = slices.AppendSeq(slices.Clip(changes.Children), maps.Values(l.unsaved))
	return changes
}

// rollBack takes back all that has not been stored. It reads only the unfinished work again.
func (l *ledger) rollBack() {
	if l.store == nil {
		return
	}
	records, archive, err := l.store.Unfinished()
	if err != nil {
		log.Fatal(err)
	}
	l.registry.Reset(records)
	l.archive, l.plans, l.effects = archive, map[string]launch.Plan{}, nil
	clear(l.unsaved)
}

func (l *ledger) announce(changes tasks.Changes) {
	l.version++
	l.wakeFor(changes)
	for _, react := range l.reactions {
		react(changes)
	}
}
