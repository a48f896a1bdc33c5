package slurm

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"
)

const firstPause, longestPause = 250 * time.Millisecond, 30 * time.Second

// Job is a line of squeue's.
type Job struct{ ID, State, Node, Reason string }

// Pending reports whether it has yet to start.
func (j Job) Pending() bool { return j.State == "PENDING" || j.State == "CONFIGURING" }

// Over is true too of the zero Job, which Slurm has forgotten.
func (j Job) Over() bool {
	return slices.Contains([]string{"", "BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"}, j.State)
}

// Ending says why a job was ended, if that was not by itself. Slurm soon forgets, and then only the job's own log tells.
func (j Job) Ending(log string) (code, reason string) {
	for _, e := range []struct{ state, logged, code, reason string }{
		{"TIMEOUT", "DUE TO TIME LIMIT", "time_limit", "reached its time limit"},
		{"DEADLINE", "DUE TO DEADLINE", "time_limit", "could not meet its deadline"},
		{"PREEMPTED", "DUE TO PREEMPTION", "preempted", "was preempted"},
		{"NODE_FAIL", "DUE TO NODE FAILURE", "node_failed", "lost its node"},
		{"BOOT_FAIL", "DUE TO BOOT FAILURE", "node_failed", "lost its node"},
		{"OUT_OF_MEMORY", "oom-kill", "out_of_memory", "ran out of memory"},
		{"CANCELLED", " CANCELLED AT ", "job_cancelled", "was cancelled in Slurm"},
	} {
		if j.State == e.state || j.State == "" && strings.Contains(log, e.logged) {
			return e.code, e.reason
		}
	}
	return "", ""
}

// Queue asks squeue once for all who want to know, and ever more seldom, as Slurm's manual asks.
type Queue struct {
	// Env gives the environment to ask in.
	Env func() []string

	mu    sync.Mutex
	pause time.Duration
	next  *round
}

type round struct {
	timer *time.Timer
	done  chan struct{}
	jobs  map[string]Job
	err   error
}

// Hurry is for when something has happened.
func (q *Queue) Hurry() {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.pause > 2*firstPause && q.next != nil && q.next.timer.Stop() {
		q.next.timer.Reset(firstPause)
	}
	q.pause = 0
}

// Await says how the job with this name stands, at the next look that begins.
func (q *Queue) Await(ctx context.Context, name string) (Job, error) {
	q.mu.Lock()
	if q.next == nil {
		q.pause = min(max(2*q.pause, firstPause), longestPause)
		q.next = &round{timer: time.AfterFunc(q.pause, q.look), done: make(chan struct{})}
	}
	r := q.next
	q.mu.Unlock()
	select {
	case <-r.done:
		return r.jobs[name], r.err
	case <-ctx.Done():
		return Job{}, context.Cause(ctx)
	}
}

func (q *Queue) look() {
	q.mu.Lock()
	r := q.next
	q.next = nil
	q.mu.Unlock()
	defer close(r.done)
	// A person's SQUEUE_PARTITION or the like would hide jobs.
	env := slices.DeleteFunc(slices.Clone(q.Env()), func(entry string) bool { return strings.HasPrefix(entry, "SQUEUE_") })
	out, err := run(context.Background(), env, "", "squeue", "--noheader", "--all", "--states=all", "--user="+user(), "--format=%j|%A|%T|%B|%r")
	r.jobs, r.err = parseQueue(out), err
}

// parseQueue gives squeue's jobs by name.
func parseQueue(out string) map[string]Job {
	jobs := map[string]Job{}
	for line := range strings.Lines(out) {
		// Of two with one name, which a crash can leave, only one runs the child and the other ends at once.
		if f := strings.SplitN(strings.TrimSpace(line), "|", 5); len(f) == 5 && jobs[f[0]].Over() {
			jobs[f[0]] = Job{ID: f[1], State: f[2], Node: f[3], Reason: f[4]}
		}
	}
	return jobs
}
