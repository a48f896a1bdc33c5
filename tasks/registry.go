// Package tasks is Shepherd's registry of children, tasks, questions and the
// queue. It is a pure state machine: a command and a time go in, and Flush
// gives out the records that changed and the events that happened. It has no
// I/O, clock or goroutine.
//
// The records that a Registry returns are its own; callers only read them.
// Given an Archive, it keeps in memory only the work that is not finished.
package tasks

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"shepherd/mailbox"
)

// Person is the party that stands for the user and their scripts.
const Person = "shepherd"

// Caller is the party that gives a command, in the herd that it acts on.
type Caller = mailbox.Address

// Herd holds the settings that commands have brought to a herd, and how the person has steered its queue.
type Herd struct {
	Name       string `json:"name"`
	MaxRunning int    `json:"maxRunning"`
	Notify     string `json:"notify,omitempty"`
	// MaxRunningRank is how specific a setting MaxRunning came from.
	MaxRunningRank int `json:"maxRunningRank,omitempty"`
	// OwnLimit beats MaxRunning, if the herd has one.
	OwnLimit    int  `json:"ownLimit,omitempty"`
	HasOwnLimit bool `json:"hasOwnLimit,omitempty"`
	Paused      bool `json:"paused,omitempty"`
}

// Records is the lasting part of a registry, or the part of it that changed.
type Records struct {
	// Salt makes ids differ between homes, and Serial counts those given out.
	Salt, Serial uint64
	Herds        []*Herd
	Children     []*Child
	Tasks        []*Task
	Messages     []*mailbox.Message
	// With an Archive, only the Unfinished records need be given, and Totals must be.
	Archive Archive        `json:"-"`
	Totals  map[string]int `json:"-"`
}

// Registry holds every herd of one home. It is not safe for concurrent use.
type Registry struct {
	now          time.Time
	salt, serial uint64
	herds        map[string]*Herd
	// These hold every unfinished record, and the finished ones that were used of late.
	children map[string]*Child
	tasks    map[string]*Task
	messages map[string]*mailbox.Message
	archive  Archive
	cached   int

	// lists index the records in memory, and entries say where each is.
	lists, entries map[string][]Entry
	totals         map[string]int
	// These are in order of creation.
	live        []*Child
	open        []*Task
	unannounced []*Task
	pending     []*mailbox.Message
	inboxes     mailbox.Inboxes
	// wholeInboxes are those of which the archive has no more.
	wholeInboxes map[Caller]bool

	// waits belong to running commands, and are not stored.
	waits    map[string][]*Wait
	inspects bool
	journal  journal
}

// New returns a registry that holds records.
func New(records Records) *Registry {
	r := &Registry{waits: map[string][]*Wait{}}
	r.Reset(records)
	return r
}

// Reset replaces all that the registry holds, but for its waits, with records.
func (r *Registry) Reset(records Records) {
	*r = Registry{
		salt: records.Salt, serial: records.Serial, archive: records.Archive, waits: r.waits, inspects: r.inspects,
		herds: map[string]*Herd{}, children: map[string]*Child{}, tasks: map[string]*Task{}, messages: map[string]*mailbox.Message{},
		lists: map[string][]Entry{}, entries: map[string][]Entry{}, totals: map[string]int{},
		inboxes: mailbox.Inboxes{}, wholeInboxes: map[Caller]bool{},
	}
	for _, herd := range records.Herds {
		r.herds[herd.Name] = herd
	}
	for _, c := range slices.SortedFunc(slices.Values(records.Children), childOrder) {
		r.indexChild(c)
		r.touch(c.ID)
	}
	for _, t := range slices.SortedFunc(slices.Values(records.Tasks), taskOrder) {
		if r.indexTask(t) && r.archive == nil {
			t.child.LatestTask = t.ID
		}
		r.touch(t.ID)
	}
	for _, m := range slices.SortedFunc(slices.Values(records.Messages), messageOrder) {
		r.indexMessage(m)
		r.touch(m.ID)
	}
	// Without an archive, all that follows from the records is worked out from them.
	if r.archive == nil {
		for _, c := range r.children {
			c.Started, c.SuccessorCleared = c.Started || c.PID != 0, c.Successor != "" && r.children[c.Successor] == nil
		}
	}
	for _, c := range r.live {
		r.orderLine(c)
	}
	r.relist()
	if r.journal = (journal{}); r.archive != nil {
		clear(r.totals)
		maps.Copy(r.totals, records.Totals)
	}
	for _, c := range r.live {
		r.Unread(c.address())
	}
}

// Configure gives a herd new settings.
func (r *Registry) Configure(now time.Time, herd Herd) {
	if old := r.herds[herd.Name]; old != nil && *old == herd {
		return
	}
	defer r.step(now)()
	r.setHerd(herd)
}

func (r *Registry) setHerd(herd Herd) {
	r.herds[herd.Name] = &herd
	r.journal.herds = append(r.journal.herds, &herd)
}

// Herd returns a herd's settings.
func (r *Registry) Herd(name string) Herd {
	if herd := r.herds[name]; herd != nil {
		return *herd
	}
	return Herd{Name: name}
}

// Herds names the herds that have been used, in alphabetical order.
func (r *Registry) Herds() []string {
	names := make([]string, 0, len(r.herds))
	for name := range r.herds {
		names = append(names, name)
	}
	slices.Sort(names)
	return names
}

// step begins a command. What it returns ends the command, by letting every
// task go on that now can.
func (r *Registry) step(now time.Time) func() {
	r.now = now
	return func() {
		r.advance()
		r.advanceSteps()
		r.dropOldReceipts()
	}
}

func childOrder(a, b *Child) int             { return cmp.Compare(a.Serial, b.Serial) }
func taskOrder(a, b *Task) int               { return cmp.Compare(a.Serial, b.Serial) }
func messageOrder(a, b *mailbox.Message) int { return cmp.Compare(a.Serial, b.Serial) }

func without[T comparable](list []T, item T) []T {
	if at := slices.Index(list, item); at >= 0 {
		return slices.Delete(list, at, at+1)
	}
	return list
}

func filter[T any](list []T, keep func(T) bool) (kept []T) {
	for _, item := range list {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func firstError(errs ...error) error { return cmp.Or(errs...) }
