package profile

import (
	"encoding/json"
	"os"
	"time"

	"shepherd/internal/sys/disk"
)

// freshFor is how long a terminal is not asked again, so that a loop of launches asks once.
const freshFor = 10 * time.Second

// Memory is the path of a file with the profile of the terminal that was last seen.
type Memory string

type record struct {
	Profile Profile
	// These are about the last terminal that was asked, and the session of the process that asked.
	Session int
	At      time.Time
	Silent  bool `json:",omitzero"`
}

func (m Memory) read() (r record, ok bool) {
	data, err := os.ReadFile(string(m))
	return r, err == nil && json.Unmarshal(data, &r) == nil
}

// Recall gives Guess if nothing was kept.
func (m Memory) Recall() Profile {
	if r, ok := m.read(); ok {
		return r.Profile
	}
	return Guess()
}

// IsFresh reports whether the terminal of this session has only just been asked, or never answers.
func (m Memory) IsFresh(session int) bool {
	r, ok := m.read()
	return ok && r.Session == session && (r.Silent || time.Since(r.At).Abs() < freshFor)
}

// Keep takes nil for a terminal that did not answer. It does what it can: a launch or a view is no worse for a home that cannot be written.
func (m Memory) Keep(found *Profile, session int) {
	r := record{Profile: m.Recall(), Session: session, At: time.Now(), Silent: found == nil}
	if found != nil {
		r.Profile = *found
	}
	if data, err := json.Marshal(r); err == nil && m != "" {
		_ = disk.Replace(string(m), data)
	}
}
