package tasks

import (
	"encoding/json"
	"maps"
	"slices"
	"time"

	"pgregory.net/rapid"

	"shepherd/mailbox"
)

var (
	testHerds = []string{"default", "default", "default", "other"}
	testNames = []string{"ann", "bob", "cy", "dee", "eve"}
	epoch     = time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)
)

// world plays the daemon: it gives a registry random commands, and stores what they change.
type world struct {
	*Registry
	now time.Time
	// disk holds each record as JSON, by id, and a herd by its name.
	disk map[string]stored
	// lists and totals are the rest of an archive.
	lists    map[string][]Entry
	totals   map[string]int
	archived bool
	serial   uint64
	history  history
	// seen is what the last look gave.
	seen string
}

type stored struct {
	kind string
	data []byte
}

func newWorld(archived bool) *world {
	w := &world{now: epoch, disk: map[string]stored{}, lists: map[string][]Entry{}, totals: map[string]int{}, history: newHistory(), archived: archived}
	w.restart()
	return w
}

func (w *world) restart() {
	w.Registry = New(w.load())
	w.AwaitInspections()
}

// tape holds the choices of one command, for a second world to make the same.
var tape struct {
	choices   []int
	replaying bool
}

func pick[V any](t *rapid.T, from []V) V {
	if len(from) == 0 {
		t.Skip("nothing to pick")
	}
	if !tape.replaying {
		tape.choices = append(tape.choices, rapid.IntRange(0, len(from)-1).Draw(t, "index"))
		return from[tape.choices[len(tape.choices)-1]]
	}
	choice := tape.choices[0]
	tape.choices = tape.choices[1:]
	return from[choice]
}

func coin(t *rapid.T) bool { return pick(t, []bool{false, true}) }

func rarely(t *rapid.T) bool { return pick(t, []bool{false, false, false, true}) }

func (w *world) allChildren() []*Child { return slices.SortedFunc(maps.Values(w.children), childOrder) }
func (w *world) allTasks() []*Task     { return slices.SortedFunc(maps.Values(w.tasks), taskOrder) }

// anyTask and anyChild are copies, so that picking one brings none out of the archive.
func (w *world) anyTask(t *rapid.T) *Task {
	return pick(t, slices.SortedFunc(slices.Values(decodeAll[Task](w.disk, "task")), taskOrder))
}

func (w *world) anyChild(t *rapid.T) *Child {
	return pick(t, slices.SortedFunc(slices.Values(decodeAll[Child](w.disk, "child")), childOrder))
}

func (w *world) running(t *rapid.T) *Child {
	return pick(t, filter(w.live, func(c *Child) bool { return c.PID != 0 }))
}

func as(c *Child) Caller { return Caller{Herd: c.Herd, Party: c.ID} }

func (w *world) anyone(t *rapid.T) Caller {
	herd := pick(t, testHerds)
	callers := []Caller{{Herd: herd, Party: Person}, {Herd: herd, Party: Person}, {Herd: herd, Party: Owner("lead")}}
	for _, c := range w.live {
		if c.PID != 0 {
			callers = append(callers, as(c))
		}
	}
	return pick(t, callers)
}

func (w *world) taskSpec(t *rapid.T) TaskSpec {
	spec := TaskSpec{Text: "work", Timeout: pick(t, []time.Duration{0, 0, 0, time.Hour}), Priority: pick(t, []int{0, 0, 1, -1})}
	if rarely(t) && len(decodeAll[Task](w.disk, "task")) > 0 {
		spec.After = []string{w.anyTask(t).ID}
	}
	return spec
}

func (w *world) letter(t *rapid.T) Letter {
	return Letter{To: pick(t, append([]string{Person, parentName}, testNames...)), Text: "words"}
}

func refusal[V any](_ V, err error) error { return err }

// commands return the registry's refusal, if any.
func (w *world) commands() map[string]func(*rapid.T) error {
	return map[string]func(*rapid.T) error{
		"configure": func(t *rapid.T) error {
			w.Configure(w.now, Herd{Name: pick(t, testHerds), MaxRunning: pick(t, []int{0, 1, 2})})
			return nil
		},
		"steer": func(t *rapid.T) error {
			change := pick(t, []Steering{{Paused: new(true)}, {Paused: new(false)}, {Limit: new(1)}, {DefaultLimit: true}, {}})
			if coin(t) {
				change.First = []string{pick(t, w.open).ID}
			}
			return w.Steer(w.now, w.anyone(t), change)
		},
		"spawn": func(t *rapid.T) error {
			return refusal(w.Spawn(w.now, w.anyone(t), ChildSpec{Name: pick(t, testNames), Profile: Profile{Typed: coin(t)}, MaxDepth: 3}))
		},
		"run": func(t *rapid.T) error {
			child, spec := ChildSpec{Name: pick(t, append(testNames, "", ""))}, w.taskSpec(t)
			if spec.AtLaunch, spec.ByExit, spec.Urgent = true, coin(t), rarely(t); !spec.ByExit {
				child.Harness, child.Typed = "pi", true
			}
			return refusal(w.Run(w.now, w.anyone(t), child, spec))
		},
		"delegate": func(t *rapid.T) error {
			return refusal(w.Delegate(w.now, w.anyone(t), pick(t, w.live).ID, w.taskSpec(t)))
		},
		"start": func(*rapid.T) error {
			for _, c := range slices.Clone(w.live) {
				if c.Admitted && c.PID == 0 {
					w.Observe(w.now, c.ID, 1, Report{})
				}
			}
			return nil
		},
		"report": func(t *rapid.T) error {
			c := w.running(t)
			report := Report{Seq: c.Report.Seq + 1, State: pick(t, []ProcessState{Working, Idle, NeedsInput}), Turns: c.Report.Turns}
			if report.State == Idle {
				report.Turns, report.TurnEnd = report.Turns+1, pick(t, []string{"done", "error", "idle"})
			}
			w.Observe(w.now, c.ID, c.PID, report)
			return nil
		},
		"read": func(t *rapid.T) error {
			reader := w.anyone(t)
			for _, m := range slices.Clone(w.Unread(reader)) {
				w.Deliver(w.now, reader, m.ID, pick(t, []mailbox.Delivery{mailbox.Delivered, mailbox.Delivered, mailbox.Sending, mailbox.Queued}), "")
			}
			return nil
		},
		"send": func(t *rapid.T) error { return refusal(w.Send(w.now, w.anyone(t), w.letter(t))) },
		"ask": func(t *rapid.T) error {
			terms := Terms{Deadline: pick(t, []time.Duration{0, 0, 20 * time.Minute}), StaleAfter: 5 * time.Minute, Wait: coin(t)}
			return refusal(w.Ask(w.now, as(w.running(t)), w.letter(t), terms))
		},
		"reply": func(t *rapid.T) error {
			q, caller := pick(t, w.pending), w.anyone(t)
			_, err := w.Reply(w.now, caller, Letter{To: q.ID, Text: "answer"})
			if allowed := caller.Herd == q.Herd && (caller.Party == q.To || caller.Party == Person); allowed != (err == nil) || allowed == q.Pending() {
				t.Fatalf("%v replied to a question for %v: %v", caller, q.Recipient(), err)
			}
			return err
		},
		"done": func(t *rapid.T) error {
			c := w.running(t)
			done := Completion{State: pick(t, []State{Completed, Completed, Failed, Blocked}), Force: rarely(t)}
			if rarely(t) {
				done.Task = w.anyTask(t).ID
			}
			waited := c.OpenTask() != nil && c.OpenTask().State == Waiting
			open := c.OpenTask()
			settled, err := w.Done(w.now, as(c), done)
			if err == nil && (settled.child != c && settled.child.Replaces != c.ID || settled == open && waited && done.State == Completed && !done.Force) {
				t.Fatalf("%s settled %+v", c.Name, settled)
			} else if err == nil {
				w.history.earned[settled.ID] = true
			}
			return err
		},
		"exit": func(t *rapid.T) error {
			c, code := w.running(t), pick(t, []int{0, 1})
			if open := c.OpenTask(); open != nil && open.ByExit && code == 0 {
				w.history.earned[open.ID] = true
			}
			if !rarely(t) {
				w.Exited(w.now, c.ID, Exit{Code: code})
			} else {
				w.Vanished(w.now, c.ID)
			}
			return nil
		},
		"block": func(t *rapid.T) error {
			caller, wait := as(w.running(t)), &Wait{Mail: true}
			if coin(t) {
				wait = &Wait{Tasks: []string{w.anyTask(t).ID}}
			}
			return w.Block(w.now, caller, wait)
		},
		"unblock": func(*rapid.T) error {
			w.unblockAll()
			return nil
		},
		"cancel": func(t *rapid.T) error {
			return refusal(w.Cancel(w.now, w.anyone(t), []string{w.anyTask(t).ID}))
		},
		"close": func(t *rapid.T) error {
			c := pick(t, w.live)
			return w.Close(w.now, Caller{Herd: c.Herd, Party: Person}, []*Child{c})
		},
		"collect": func(t *rapid.T) error {
			w.Collect(w.now, w.anyone(t), []string{w.anyTask(t).ID})
			return nil
		},
		"clear": func(t *rapid.T) error {
			sweep, err := w.Clearable(w.anyone(t), nil, coin(t))
			w.Forget(w.now, sweep)
			return err
		},
		"retry": func(t *rapid.T) error {
			return refusal(w.Retry(w.now, w.anyone(t), []string{w.anyTask(t).ID}))
		},
		"resume": func(t *rapid.T) error {
			if coin(t) {
				w.ResumeLost(w.now, w.anyone(t), func(*Child) bool { return !rarely(t) })
				return nil
			}
			return refusal(w.Resume(w.now, w.anyone(t), w.anyChild(t).ID, TaskSpec{Text: pick(t, []string{"", "more"})}))
		},
		"leave": func(t *rapid.T) error {
			w.Leave(w.now, Caller{Herd: pick(t, testHerds), Party: Owner("lead")})
			return nil
		},
		"tick": func(t *rapid.T) error {
			w.now = w.now.Add(pick(t, []time.Duration{time.Second, 6 * time.Minute, 30 * time.Minute}))
			w.Tick(w.now)
			if next, ok := w.NextTick(); ok && !next.After(w.now) {
				t.Fatalf("something is still due at %v", next)
			}
			return nil
		},
		"restart": func(t *rapid.T) error {
			w.unblockAll()
			w.save(t)
			w.restart()
			return nil
		},
		"worktree": func(t *rapid.T) error {
			w.SetWorktree(w.running(t).ID, Worktree{Path: "/tree"})
			return nil
		},
		"inspect": func(t *rapid.T) error {
			c := w.anyChild(t)
			for _, task := range w.Uninspected(c.ID) {
				w.Inspected(c.ID, []string{task.ID}, "no changes", c.Ended())
				w.Finish(w.now, task.ID)
			}
			return nil
		},
		"clear one": func(t *rapid.T) error {
			sweep, err := w.Clearable(w.anyone(t), []string{pick(t, []string{w.anyTask(t).ID, w.anyChild(t).Name})}, false)
			w.Forget(w.now, sweep)
			return err
		},
		"look": func(t *rapid.T) error {
			caller := w.anyone(t)
			latest, older := w.Latest(caller.Herd, 2)
			why, _ := w.Why(w.now, caller.Herd, w.anyChild(t).Name)
			w.seen = string(encode(struct {
				Latest, All  []*Child
				Tasks, Owned []*Task
				Sent, Unread []*mailbox.Message
				Counts       []int
				Why          Explanation
			}{
				latest, w.Children(caller.Herd), w.Tasks(caller.Herd, coin(t)), w.Owned(caller, coin(t)), w.Sent(caller), append([]*mailbox.Message{}, w.Unread(caller)...),
				[]int{older, w.Uncollected(caller.Herd, Failed), len(w.Awaited())}, why,
			}))
			return nil
		},
	}
}

func (w *world) unblockAll() {
	for _, c := range slices.Clone(w.live) {
		for _, wait := range slices.Clone(w.waits[c.ID]) {
			w.Unblock(w.now, as(c), wait)
		}
	}
	clear(w.waits)
}

func encode[V any](record V) []byte {
	data, _ := json.Marshal(record)
	return data
}

func (w *world) save(t *rapid.T) Changes {
	changes := w.Flush()
	w.serial = changes.Serial
	maps.Copy(w.disk, asStored(changes.Records))
	maps.Copy(w.lists, changes.Entries)
	maps.Copy(w.totals, changes.Totals)
	for _, id := range changes.Forgotten {
		delete(w.disk, id)
		delete(w.lists, id)
	}
	if w.archived {
		w.shed()
	} else {
		w.history.add(t, w.Registry, changes)
	}
	return changes
}

func asStored(records Records) map[string]stored {
	disk := map[string]stored{}
	for _, herd := range records.Herds {
		disk[herd.Name] = stored{"herd", encode(herd)}
	}
	for _, c := range records.Children {
		disk[c.ID] = stored{"child", encode(c)}
	}
	for _, task := range records.Tasks {
		disk[task.ID] = stored{"task", encode(task)}
	}
	for _, m := range records.Messages {
		disk[m.ID] = stored{"message", encode(m)}
	}
	return disk
}

func decodeAll[V any](disk map[string]stored, kind string) (records []*V) {
	for _, s := range disk {
		if record := new(V); s.kind == kind && json.Unmarshal(s.data, record) == nil {
			records = append(records, record)
		}
	}
	return records
}

func (w *world) load() Records {
	records, disk := Records{Serial: w.serial}, maps.Clone(w.disk)
	if w.archived {
		records.Archive, records.Totals = archive{w}, w.totals
		maps.DeleteFunc(disk, func(id string, s stored) bool { return s.kind != "herd" && w.lists[id][0].List != Unfinished })
	}
	records.Herds, records.Children = decodeAll[Herd](disk, "herd"), decodeAll[Child](disk, "child")
	records.Tasks, records.Messages = decodeAll[Task](disk, "task"), decodeAll[mailbox.Message](disk, "message")
	return records
}

type archive struct{ *world }

func fetch[V any](a archive, id, kind string) *V {
	return append(decodeAll[V](map[string]stored{id: a.disk[id]}, kind), nil)[0]
}

func (a archive) Child(id string) *Child             { return fetch[Child](a, id, "child") }
func (a archive) Task(id string) *Task               { return fetch[Task](a, id, "task") }
func (a archive) Message(id string) *mailbox.Message { return fetch[mailbox.Message](a, id, "message") }

func (a archive) List(list string, from uint64, descending bool, limit int) []Entry {
	entries := filter(slices.Concat(slices.Collect(maps.Values(a.lists))...), func(e Entry) bool {
		return e.List == list && (e.Rank == from || e.Rank < from == descending)
	})
	if slices.SortFunc(entries, func(a, b Entry) int { return byRank(a, b.Rank) }); descending {
		slices.Reverse(entries)
	}
	return entries[:min(limit, len(entries))]
}
