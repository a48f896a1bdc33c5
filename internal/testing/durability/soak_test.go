//go:build linux

package durability

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"shepherd/internal/wire"
	"shepherd/pane"
	"shepherd/tasks"
)

var (
	soakSeed     = flag.Uint64("seed", 1, "the soak's seed")
	soakChildren = flag.Int("children", 6, "the soak's children, of which every fifth is sandboxed")
	soakMessages = flag.Int("messages", 120, "the notes and questions that they send")
	soakKills    = flag.Int("kills", 12, "how often the daemon is killed meanwhile")
	soakStops    = flag.Int("stops", 3, "how often the daemon, a holder or tmux is stopped meanwhile")
)

const notesPerErrand = 3

// soak is a seeded plan of work, kills and stops. How they interleave is up to the machine.
type soak struct {
	machine
	random   *rand.Rand
	children []wire.Child
	errands  map[string][]errand
	total    int
}

func TestSoak(t *testing.T) {
	s := soak{machine: newMachine(t), random: rand.New(rand.NewPCG(*soakSeed, 0)), errands: map[string][]errand{}}
	s.Env = append(s.Env, "SHEPHERD_STALE_AFTER=10ms")
	t.Log("seed", *soakSeed)
	s.plan()
	tmux := s.showCounts()
	s.start("events", "events", "-f")

	began, starts := time.Now(), make(chan struct{})
	var drivers, killer sync.WaitGroup
	killer.Go(func() { s.killAtRandom(starts) })
	var inTime int
	killer.Go(func() { inTime = s.stopAtRandom(rand.New(rand.NewPCG(*soakSeed, 1)), tmux) })
	for name, errands := range s.errands {
		drivers.Go(func() { s.drive(name, errands, starts) })
	}
	drivers.Wait()
	close(starts)
	if killer.Wait(); t.Failed() {
		t.Fatalf("the daemon's log:\n%s", contents(s.Home.Log()))
	}
	s.checkLedgers()
	s.checkBar()
	events, reminders := s.checkEvents()
	for _, child := range s.children {
		equal(s.machine, child.Name+"'s pid", s.child(child.Name).PID, child.PID)
		equal(s.machine, child.Name+" lives", alive(child.PID), true)
	}
	t.Logf("seed %d: %d children, %d tasks, %d notes, %d questions, %d kills, %d stops, %d timed jobs in time, %d reminders, %d events, in %s",
		*soakSeed, len(s.children), s.total, s.total*notesPerErrand, s.total, *soakKills, *soakStops, inTime, reminders, events, time.Since(began).Round(time.Second))
}

func (s *soak) plan() {
	for i := range max(*soakChildren, 2) {
		name := fmt.Sprint("child", i)
		command := []string{must(os.Executable()), workerRole, s.path(name)}
		if i%5 == 0 {
			command = sandboxed(command...)
		}
		s.children = append(s.children, s.spawn(name, command...))
	}
	s.total = max(*soakMessages/(notesPerErrand+1), 1)
	for number := range s.total {
		// Questions go only to later children, as a circle of waits would be refused.
		from := s.random.IntN(len(s.children) - 1)
		e := errand{Number: number, Ask: s.children[from+1+s.random.IntN(len(s.children)-1-from)].Name}
		for range notesPerErrand {
			e.NotesTo = append(e.NotesTo, s.children[s.random.IntN(len(s.children))].Name)
		}
		s.errands[s.children[from].Name] = append(s.errands[s.children[from].Name], e)
	}
}

func (s *soak) drive(name string, errands []errand, starts chan<- struct{}) {
	for _, e := range errands {
		starts <- struct{}{}
		result := s.Try("delegate", name, string(must(json.Marshal(e))))
		if result.Status == 0 {
			result = s.Try("wait", "--patient", strings.TrimSpace(result.Out))
		}
		if result.Status != 0 || result.Out != answerTo(e.question())+"\n" {
			s.t.Errorf("errand %d of %s: %+v\n%s", e.Number, name, result, s.Try("logs", name).Out)
			return
		}
	}
}

// killAtRandom kills a moment after chosen errands start. It takes a daemon that is starting, too.
func (s *soak) killAtRandom(starts <-chan struct{}) {
	kills := make([]int, s.total)
	for range *soakKills {
		kills[s.random.IntN(s.total)]++
	}
	for _, count := range kills {
		if _, open := <-starts; !open {
			return
		}
		for giveUp := time.Now().Add(time.Minute); count > 0; {
			time.Sleep(time.Duration(s.random.Int64N(int64(30 * time.Millisecond))))
			if daemons := s.playing(pane.DaemonVerb); len(daemons) > 0 && syscall.Kill(daemons[0], syscall.SIGKILL) == nil {
				count--
			} else if time.Now().After(giveUp) {
				s.t.Error("no daemon came back")
				break
			}
		}
	}
}

// checkLedgers wants each note once, and those of one sender in their order.
func (s *soak) checkLedgers() {
	for _, to := range s.children {
		s.Run("send", to.Name, "end")
		s.eventually(to.Name+" has read its notes", func() bool { return strings.HasSuffix(contents(s.path(to.Name)), "end\n") })
		ledger := strings.Split(contents(s.path(to.Name)), "\n")
		for from, errands := range s.errands {
			var want []string
			for _, e := range errands {
				for i, recipient := range e.NotesTo {
					if recipient == to.Name {
						want = append(want, e.note(from, i))
					}
				}
			}
			got := slices.DeleteFunc(slices.Clone(ledger), func(note string) bool { return !strings.HasPrefix(note, from+" ") })
			equal(s.machine, "what "+to.Name+" got from "+from, fmt.Sprint(got), fmt.Sprint(want))
		}
	}
}

// checkEvents reads what a follower printed through all the crashes.
func (s *soak) checkEvents() (count, reminders int) {
	stored := s.Run("events") + "\n"
	var followed string
	s.eventually("the follower has what is stored", func() bool {
		followed = contents(s.path("events"))
		return strings.Contains(followed, stored)
	})
	events := s.parseEvents(followed[:strings.LastIndexByte(followed, '\n')])
	seen := map[tasks.Event]bool{}
	totals := map[string]int{}
	for i, event := range events {
		equal(s.machine, "an event's number", event.Seq, uint64(i+1))
		// Each task has one episode, so nothing happens twice to a task or to a message.
		once := tasks.Event{Type: event.Type, Task: event.Task, Message: event.Message}
		if totals[event.Type]++; seen[once] && event.Task+event.Message != "" {
			s.t.Errorf("this happened twice: %+v", event)
		}
		seen[once] = true
	}
	for kind, timed := range map[string]int{"task.created": *soakStops, "task.waiting": 0, "task.resumed": 0, "task.settled": *soakStops} {
		equal(s.machine, "the number of "+kind, totals[kind], s.total+timed)
	}
	return len(events), totals["task.stale"]
}
