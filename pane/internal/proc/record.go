package proc

import (
	"os"
	"slices"
)

// Record finds a holder's processes again after the holder has gone, and never another's.
type Record struct {
	Session     int    // the holder's pid
	SessionMark string // tells that session from a later one of its number; "" if the system cannot
	Processes   []Identity
}

// NewRecord records some processes, and the session that the caller leads.
func NewRecord(pids ...int) Record {
	return Record{os.Getpid(), sessionMark(os.Getpid()), identifyLiving(pids)}
}

func identifyLiving(pids []int) (ids []Identity) {
	for _, pid := range pids {
		if s, err := statusOf(pid); err == nil && !s.zombie {
			ids = append(ids, Identity{pid, s.start()})
		}
	}
	return ids
}

func living(ids []Identity) (pids []int) {
	for _, id := range ids {
		if id.Alive() {
			pids = append(pids, id.PID)
		}
	}
	return pids
}

// Living returns those of the recorded processes and of the session's that still
// run, with their Descendants, parents first.
func (r Record) Living() []Identity {
	pids := living(r.Processes)
	// A session's number is not reused while it has a member, so one that is known vouches for all.
	members := sessionMembers(r.Session)
	if slices.ContainsFunc(members, func(pid int) bool {
		return slices.Contains(pids, pid) || r.SessionMark != "" && sessionMark(pid) == r.SessionMark
	}) {
		pids = append(pids, members...)
	}
	return identifyLiving(withDescendants(pids, 0))
}
