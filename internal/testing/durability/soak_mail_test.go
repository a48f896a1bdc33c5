//go:build linux

package durability

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"time"

	"shepherd/internal/wire"
)

const notesPerErrand = 3

// A worker is a lasting child that runs errands.
type worker struct {
	wire.Child
	at      *place
	errands []errand
}

// soakMail has workers send each other notes and questions.
type soakMail struct {
	*soak
	workers []*worker
}

// prepareMail puts every third worker on a host, and denies sockets to every other one of the rest.
func (s *soak) prepareMail() *soakMail {
	m, self := &soakMail{s, make([]*worker, max(*soakChildren, 3))}, must(os.Executable())
	spawn := func(i int, at *place, args ...string) {
		name := fmt.Sprint("child", i)
		s.Run(append(at.launch("spawn", name), args...)...)
		s.eventually(name+" has started", func() bool { return contents(at.path(name)) != "" })
		m.workers[i] = &worker{at: at}
		s.eventually(name+" has a pid", func() bool { m.workers[i].Child = s.child(name); return m.workers[i].PID != 0 })
	}
	if len(s.hosts) > 0 {
		for _, p := range s.hosts {
			p.write("worker", contents(self))
		}
		for i := 1; i < len(m.workers); i += 3 {
			spawn(i, s.hosts[i/3%len(s.hosts)], "--cwd", ".", "--", "./worker", workerRole, onHost)
		}
		// As yet there is no holder or command here to bring it back.
		s.kill(s.daemon())
		s.revived()
	}
	for i, w := range m.workers {
		if command := []string{self, workerRole, "local"}; w == nil {
			if i%3 == 0 {
				command = sandboxed(command...)
			}
			spawn(i, s.here, append([]string{"--"}, command...)...)
		}
	}
	return m
}

func (m *soakMail) start() {
	// Questions go only to later workers, as a circle of waits would be refused.
	for i, w := range m.workers[:len(m.workers)-1] {
		later := m.workers[i+1:]
		m.repeat(2, time.Duration(len(m.workers))*500*time.Millisecond, func(random *rand.Rand, round int) {
			e := errand{Number: round*len(m.workers) + i, Ask: later[random.IntN(len(later))].Name}
			for range notesPerErrand {
				to := m.workers[random.IntN(len(m.workers))]
				e.NotesTo = append(e.NotesTo, to.Name)
				if m.countAt(to.at, notes, notesToHosts); w.at.host != "" {
					m.count(notesFromHosts)
				}
			}
			m.run(w, e)
		})
	}
}

func (m *soakMail) run(w *worker, e errand) {
	w.errands = append(w.errands, e)
	result := m.Try("delegate", w.Name, string(must(json.Marshal(e))))
	if result.Status == 0 {
		result = m.Try("wait", "--patient", strings.TrimSpace(result.Out))
	}
	if result.Status != 0 || result.Out != answerTo(e.question())+"\n" {
		m.t.Fatalf("errand %+v of %s: %+v\n%s%s%s", e, w.Name, result, m.Try("why", w.Name).Out, m.Try("logs", w.Name).Out, m.eventsOf(w.Name))
	}
	m.countAt(w.at, errands, remoteErrands)
}

// check wants each worker to have run once, and to have each note once, with those of one sender in their order.
func (m *soakMail) check() {
	for _, to := range m.workers {
		m.Run("send", to.Name, "end")
		m.eventually(to.Name+" has read its notes", func() bool { return strings.HasSuffix(contents(to.at.path(to.Name)), "end\n") })
		ledger := contents(to.at.path(to.Name))
		equal(m.machine, to.Name+"'s starts", strings.Count(ledger, "start\n"), 1)
		equal(m.machine, to.Name+"'s pid", m.child(to.Name).PID, to.PID)
		equal(m.machine, to.Name+" lives", to.at.host != "" || alive(to.PID), true)
		for _, from := range m.workers {
			var want []string
			for _, e := range from.errands {
				for i, recipient := range e.NotesTo {
					if recipient == to.Name {
						want = append(want, e.note(from.Name, i))
					}
				}
			}
			got := slices.DeleteFunc(strings.Split(ledger, "\n"), func(note string) bool { return !strings.HasPrefix(note, from.Name+" ") })
			equal(m.machine, "what "+to.Name+" got from "+from.Name, fmt.Sprint(got), fmt.Sprint(want))
		}
	}
}
