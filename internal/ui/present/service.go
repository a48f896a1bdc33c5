package present

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"shepherd/internal/text/plain"
	"shepherd/internal/wire"
	"shepherd/tasks"
)

// standing says in a word how a service stands, or is empty for another child.
func standing(c wire.Child) string {
	switch s := c.Service; {
	case s == nil:
		return ""
	case s.Down:
		return "down"
	case c.Ended():
		return string(c.State)
	case c.Closing:
		return "closing"
	case s.Ready:
		return "ready"
	default:
		return string(tasks.Starting)
	}
}

// leftDown reports whether a service is down, and stays so until a person acts.
func leftDown(c wire.Child) bool { return c.Service != nil && c.Service.Down && c.Ended() }

// restarts says when a service starts again, or else how often it has.
func restarts(s *wire.Service, now time.Time) string {
	switch {
	case s.Down && s.RestartAt.After(now):
		return "restarting " + soon(s.RestartAt, now)
	case s.Restarts > 0:
		return plain.Count(s.Restarts, "restart")
	default:
		return ""
	}
}

// serviceSentences is what status adds for a service.
func serviceSentences(c wire.Child, now time.Time) (sentences []string) {
	s := c.Service
	add := func(format string, args ...any) { sentences = append(sentences, fmt.Sprintf(format, args...)) }
	switch reason := strings.TrimPrefix(s.Reason, "it "); {
	case leftDown(c):
		add("It %s; start it again with: shepherd restart %s", reason, c.Name)
	case s.Down && s.RestartAt.After(now):
		add("It %s, and restarts %s; see why with: shepherd logs %s", reason, soon(s.RestartAt, now), c.Name)
	case reason != "":
		add("It %s.", reason)
	case c.Started() && standing(c) == string(tasks.Starting) && s.Port != 0:
		add("Nothing listens on port %d yet.", s.Port)
	case c.Started() && standing(c) == string(tasks.Starting):
		add("It has printed no line yet that matches its --ready.")
	}
	if s.Restarts > 0 {
		add("It has had %s.", plain.Count(s.Restarts, "restart"))
	}
	if s.Procfile != "" {
		add("It comes from %s, with PORT %d.", s.Procfile, s.Port)
	} else if s.Ready && s.Port != 0 {
		add("It listens on port %d.", s.Port)
	}
	return sentences
}

// soon reads like "in 4s" or "in 2m", and never says that no time is left while some is.
func soon(at, now time.Time) string {
	left := at.Sub(now)
	if left > 2*time.Hour {
		return "at " + moment(at, now)
	}
	unit, symbol := time.Second, "s"
	if left > 2*time.Minute {
		unit, symbol = time.Minute, "m"
	}
	return "in " + strconv.Itoa(int((left+unit-1)/unit)) + symbol
}
