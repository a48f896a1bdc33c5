package tasks

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"

	"shepherd/internal/text/ids"
	"shepherd/mailbox"
)

// Entry is a record's place in a list. Lists are the registry's only index,
// in memory and in an Archive, so their names are part of the stored format.
type Entry struct {
	List string
	Rank uint64
	ID   string
}

// Unfinished is the list of the records that New must be given beside an Archive.
const Unfinished = "unfinished"

// services lists those that stand. They are never finished, so it is whole in memory.
const services = "services"

// Lists of children.
func childrenIn(herd string) string      { return "children/" + herd }
func bearersOf(herd, name string) string { return "named/" + herd + "/" + name }
func lostIn(herd string) string          { return "lost/" + herd }
func tasklessIn(herd string) string      { return "taskless/" + herd }
func worktreesOf(repository string) string {
	return fmt.Sprintf("worktrees/%.12x", sha256.Sum256([]byte(repository)))
}

// Lists of tasks.
func tasksIn(herd string) string        { return "tasks/" + herd }
func uncollectedIn(herd string) string  { return "uncollected/" + herd }
func tasksOf(child string) string       { return "of/" + ids.InOrder(child) }
func subtasksOf(parent string) string   { return "subtasks/" + parent }
func uninspectedOf(child string) string { return "uninspected/" + child }

func ownedBy(parent Caller, collected bool) string {
	if collected {
		return "collected/" + parent.Herd + "/" + ids.InOrder(parent.Party)
	}
	return "owned/" + parent.Herd + "/" + ids.InOrder(parent.Party)
}

// referrersOf lists the records that name this one as a dependency or as their successor.
func referrersOf(id string) string { return "refer/" + ids.InOrder(id) }

// Lists of messages.
func inboxOf(party Caller) string       { return "inbox/" + party.Herd + "/" + ids.InOrder(party.Party) }
func sentBy(party Caller) string        { return "sent/" + party.Herd + "/" + ids.InOrder(party.Party) }
func signedBy(herd, name string) string { return "signed/" + herd + "/" + name }

// The length of a list whose name starts with counted is kept in Records.Totals.
const (
	counted  = "#"
	receipts = counted + "receipts"
)

// endedIn lists the ended children that no other has replaced, by when they ended.
func endedIn(herd string) string { return counted + "ended/" + herd }

func outcomesIn(herd string, state State) string { return counted + string(state) + "/" + herd }

// entriesOf says which lists a record belongs in. It depends on no other
// record, but that a task's child has a worktree.
func (r *Registry) entriesOf(id string) (entries []Entry) {
	var rank uint64
	in := func(list string, belongs bool) {
		if entry := (Entry{list, rank, id}); belongs && !slices.Contains(entries, entry) {
			entries = append(entries, entry)
		}
	}
	if c := r.children[id]; c != nil {
		rank = c.Serial
		in(childrenIn(c.Herd), true)
		in(services, c.standsAsService())
		in(bearersOf(c.Herd, c.Name), true)
		in(referrersOf(c.Successor), c.Replaced())
		in(lostIn(c.Herd), c.State == Lost && !c.Closing && c.Successor == "")
		in(tasklessIn(c.Herd), c.Ended() && c.LatestTask == "")
		if w := c.Worktree; w != nil && w.Repository != "" {
			in(worktreesOf(w.Repository), !w.Removed && c.Successor == "")
		}
		// The serial parts those that ended in one millisecond.
		rank = uint64(c.Since.UnixMilli())<<20 | c.Serial&(1<<20-1)
		in(endedIn(c.Herd), c.Ended() && !c.Replaced())
	} else if t := r.tasks[id]; t != nil {
		rank = t.Serial
		in(tasksIn(t.Herd), true)
		in(tasksOf(t.Child), true)
		in(ownedBy(Caller{Herd: t.Herd, Party: t.Parent}, t.Collected), true)
		in(uncollectedIn(t.Herd), !t.Collected)
		in(outcomesIn(t.Herd, t.State), t.State.Settled() && !t.Collected)
		in(subtasksOf(t.Parent), !t.State.Settled())
		in(uninspectedOf(t.Child), t.Uninspected())
		in(referrersOf(t.Successor), t.Successor != "")
		for _, dependency := range t.After {
			in(referrersOf(dependency), true)
		}
	} else if m := r.messages[id]; m != nil {
		rank = m.Serial
		in(inboxOf(m.Recipient()), m.Unread())
		in(sentBy(Caller{Herd: m.Herd, Party: m.From}), m.Kind != mailbox.Notice)
		in(signedBy(m.Herd, m.FromName), m.FromName != Person && !strings.HasPrefix(m.From, childPrefix))
		rank = cmp.Or(m.Retired, m.Serial)
		in(receipts, !m.Unread() && !m.Pending())
	}
	return entries
}

func byRank(entry Entry, rank uint64) int { return cmp.Compare(entry.Rank, rank) }

// enter puts a record in these lists in memory, and in no others.
func (r *Registry) enter(id string, entries []Entry) {
	before := r.entries[id]
	for _, old := range before {
		list := r.lists[old.List]
		switch at, found := slices.BinarySearchFunc(list, old.Rank, byRank); {
		case !found || slices.Contains(entries, old):
		case len(list) == 1:
			delete(r.lists, old.List)
		case at == 0:
			r.lists[old.List] = list[1:]
		default:
			r.lists[old.List] = slices.Delete(list, at, at+1)
		}
	}
	for _, entry := range entries {
		if !slices.Contains(before, entry) {
			at, _ := slices.BinarySearchFunc(r.lists[entry.List], entry.Rank, byRank)
			r.lists[entry.List] = slices.Insert(r.lists[entry.List], at, entry)
		}
	}
	if r.entries[id] = entries; entries == nil {
		delete(r.entries, id)
	}
}

// relist brings the lists and totals up to date with the records that were touched.
func (r *Registry) relist() {
	for ; r.journal.listed < len(r.journal.touched); r.journal.listed++ {
		id := r.journal.touched[r.journal.listed]
		entries := r.entriesOf(id)
		r.addToTotals(r.entries[id], entries, -1)
		r.addToTotals(entries, r.entries[id], 1)
		r.enter(id, entries)
	}
}

func (r *Registry) addToTotals(entries, except []Entry, by int) {
	for _, entry := range entries {
		if strings.HasPrefix(entry.List, counted) && !slices.Contains(except, entry) {
			r.totals[entry.List] += by
			r.journal.totals = append(r.journal.totals, entry.List)
		}
	}
}

// length is for a counted list, or one of unfinished records.
func (r *Registry) length(list string) int {
	if r.relist(); strings.HasPrefix(list, counted) {
		return r.totals[list]
	}
	return len(r.lists[list])
}

// ascending gives the entries of a list that rank above after. The list may change meanwhile.
func (r *Registry) ascending(list string, after uint64) iter.Seq[Entry] {
	return (&cursor{Registry: r, list: list, from: after + 1}).all
}

func (r *Registry) descending(list string) iter.Seq[Entry] {
	return (&cursor{Registry: r, list: list, from: math.MaxUint64, down: true}).all
}

// cursor merges a list in memory with the archive's, in which it skips the
// records that memory knows better.
type cursor struct {
	*Registry
	list string
	from uint64
	down bool
	// archived were read ahead, batch at a time, until the archive's list was exhausted.
	archived  []Entry
	batch     int
	exhausted bool
}

func (c *cursor) all(yield func(Entry) bool) {
	for {
		next, ok := c.inMemory()
		if archived, found := c.inArchive(); found && (!ok || archived.Rank == next.Rank || archived.Rank > next.Rank == c.down) {
			c.archived, c.from = c.archived[1:], archived.Rank
			if c.entries[archived.ID] != nil || c.journal.forgotten[archived.ID] {
				if !ok || next.Rank != archived.Rank {
					c.pass()
					continue
				}
			}
			next, ok = archived, true
		}
		if !ok || !yield(next) {
			return
		}
		c.from = next.Rank
		c.pass()
	}
}

func (c *cursor) pass() {
	if c.down {
		c.from--
	} else {
		c.from++
	}
}

func (c *cursor) inMemory() (Entry, bool) {
	c.relist()
	list := c.lists[c.list]
	at, found := slices.BinarySearchFunc(list, c.from, byRank)
	if c.down && !found {
		at--
	}
	if at < 0 || at == len(list) {
		return Entry{}, false
	}
	return list[at], true
}

func (c *cursor) inArchive() (Entry, bool) {
	if len(c.archived) == 0 && !c.exhausted && c.archive != nil {
		c.batch = min(max(8*c.batch, 2), 512)
		c.archived = c.archive.List(c.list, c.from, c.down, c.batch)
		c.exhausted = len(c.archived) < c.batch
	}
	if len(c.archived) == 0 {
		return Entry{}, false
	}
	return c.archived[0], true
}

// recordsOf reads up to limit of the records that entries name.
func recordsOf[T any](entries iter.Seq[Entry], read func(id string) *T, limit int) (records []*T) {
	for entry := range entries {
		if record := read(entry.ID); record != nil {
			records = append(records, record)
		}
		if len(records) == limit {
			break
		}
	}
	return records
}

func first[T any](entries iter.Seq[Entry], read func(id string) *T) *T {
	return append(recordsOf(entries, read, 1), nil)[0]
}

func (r *Registry) allTasks(list string) []*Task {
	return recordsOf(r.ascending(list, 0), r.Task, math.MaxInt)
}
