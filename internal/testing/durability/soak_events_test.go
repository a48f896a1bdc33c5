//go:build linux

package durability

import (
	"strings"

	"shepherd/tasks"
)

// followed is what "events -f" has printed through all the crashes. The store has only the latest events.
func (s *soak) followed() string {
	printed := contents(s.Root + "/events")
	return printed[:strings.LastIndexByte(printed, '\n')+1]
}

// eventsOf has a child's latest events.
func (s *soak) eventsOf(child string) string {
	var own []string
	for line := range strings.Lines(s.followed()) {
		if strings.Contains(line, `"`+child+`"`) {
			own = append(own, line)
		}
	}
	return strings.Join(own[max(len(own)-30, 0):], "")
}

func (s *soak) checkEvents() {
	stored := s.Run("events") + "\n"
	s.eventually("the follower has what is stored", func() bool { return strings.Contains(s.followed(), stored) })
	seen, totals := map[tasks.Event]bool{}, map[string]int{}
	for i, event := range s.parseEvents(s.followed()) {
		equal(s.machine, "an event's number", event.Seq, uint64(i+1))
		s.count(allEvents)
		// A landing may take several rounds. Any other task has one episode, so nothing happens twice to it or to a message.
		ofLanding := strings.HasPrefix(event.Child, changePrefix)
		once := tasks.Event{Type: event.Type, Task: event.Task, Message: event.Message}
		mayRepeat := event.Message == "" && (event.Task == "" || ofLanding && event.Type != "task.settled" && event.Type != "task.landed")
		if seen[once] && !mayRepeat {
			s.t.Errorf("this happened twice: %+v", event)
		}
		if seen[once] = true; !ofLanding {
			totals[event.Type]++
		} else if event.Type == "task.returned" {
			s.count(sentBack)
		}
	}
	s.add(reminders, totals["task.stale"])
	for kind, timed := range map[string]int{"task.created": s.total(stops), "task.waiting": 0, "task.resumed": 0, "task.settled": s.total(stops)} {
		equal(s.machine, "the number of "+kind, totals[kind], s.total(errands)+timed)
	}
	equal(s.machine, "the services that were given up", totals["child.down"], 0)
}
