package agents

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// A failure is an error or drop step, taken apart.
type failure struct {
	status     int // 0 for a drop
	message    string
	retryAfter time.Duration
	reset      time.Duration // when a usage limit ends
	times      int           // how many requests fail; 0 for all
}

func (s step) fails() bool { return s.verb == apiError || s.verb == drop }

func (s step) failure() (f failure, err error) {
	f.message = s.text
	if s.verb == apiError {
		var status string
		status, f.message, _ = strings.Cut(s.text, " ")
		if f.status, err = strconv.Atoi(status); err != nil || f.status < 400 || f.status > 599 {
			return f, fmt.Errorf("%q is no status from 400 to 599", status)
		}
	}
	for err == nil {
		word, rest, _ := strings.Cut(f.message, " ")
		switch _, value, _ := strings.Cut(word, "="); strings.TrimSuffix(word, value) {
		case "retry-after=":
			f.retryAfter, err = time.ParseDuration(value)
		case "reset=":
			f.reset, err = time.ParseDuration(value)
		case "times=":
			f.times, err = strconv.Atoi(value)
		default:
			return f, nil
		}
		f.message = rest
	}
	return f, err
}

func (f failure) send(w http.ResponseWriter, wire dialect) {
	if f.status == 0 {
		w.Header().Set("Content-Type", "text/event-stream")
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler) // net/http's way to cut a connection
	}
	if f.retryAfter > 0 {
		w.Header().Set("Retry-After", fmt.Sprint(int(f.retryAfter.Seconds())))
	}
	w.Header().Set("Content-Type", "application/json")
	body := wire.describe(f, w.Header())
	w.WriteHeader(f.status)
	fmt.Fprint(w, body)
}

// Recover ends the outage: from now on, error and drop steps are passed over.
func (m *Model) Recover() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.recovered = true
}

// stillFails counts a request against an error or drop step, and reports whether the step still holds.
func (m *Model) stillFails(at occasion, s step) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	f, _ := s.failure() // parseScript checked it
	m.failed[at]++
	return !m.recovered && (f.times == 0 || m.failed[at] <= f.times)
}
