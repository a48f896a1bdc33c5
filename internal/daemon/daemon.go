// Package daemon owns a home's registry, store and timers. It answers the
// operations of package wire, and keeps the world in step with the registry:
// it starts and ends holders, hands over mail and publishes the counts. It
// holds no pty, so it can die at any moment and take up where it left off.
package daemon

import (
	"sync"
	"time"

	"shepherd/internal/config/home"
	"shepherd/internal/daemon/store"
	"shepherd/internal/launch"
	"shepherd/mailbox"
	"shepherd/tasks"
)

type daemon struct {
	home     home.Home
	store    *store.Store
	outboxes *mailbox.Watcher
	// jobs are the effects that should be over before the daemon leaves.
	jobs                   jobs
	worktrees              sync.Map // path → *sync.Mutex
	flashes, notifications alertQueue
	left                   chan struct{}

	// mu guards the rest.
	mu       sync.Mutex
	registry *tasks.Registry
	// plans are the launches that the change in progress has written.
	plans       map[string]launch.Plan
	version     uint64
	listeners   map[topic]map[chan struct{}]bool
	supervisors map[string]*supervisor
	bars        map[string]*bar
	// claims keep messages, and the answers to questions, from other readers.
	claims map[string]int
	// graces release the claims that wait for an asker to connect.
	graces map[string]*time.Timer
	// pulling counts the calls of recv that each party is blocked in.
	pulling map[string]int
	// overrides are the values of --env, which a retry needs and the disk must not keep.
	overrides map[string]launch.Words
	// notifyAs is, by herd, how the command that set notify would run it.
	notifyAs map[string]surroundings
	callers  int
	clock    time.Time
	// alarm and idle are nil until the daemon has caught up with its holders.
	alarm, idle *time.Timer
	closing     bool
	leaving     bool
}

func newDaemon(h home.Home, records tasks.Records) *daemon {
	return &daemon{
		home: h, registry: tasks.New(records), version: uint64(time.Now().UnixMicro()), clock: time.Now(),
		flashes: make(alertQueue, maxAlerts), notifications: make(alertQueue, maxAlerts), left: make(chan struct{}),
		plans: map[string]launch.Plan{}, listeners: map[topic]map[chan struct{}]bool{},
		supervisors: map[string]*supervisor{}, bars: map[string]*bar{}, claims: map[string]int{},
		graces: map[string]*time.Timer{}, pulling: map[string]int{}, overrides: map[string]launch.Words{},
		notifyAs: map[string]surroundings{},
	}
}

// jobs is a sync.WaitGroup to which work may be added while someone waits.
type jobs struct {
	mu      sync.Mutex
	running int
	over    chan struct{}
}

// Go runs a job in a goroutine.
func (j *jobs) Go(job func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.running++; j.running == 1 {
		j.over = make(chan struct{})
	}
	go func() {
		job()
		j.mu.Lock()
		defer j.mu.Unlock()
		if j.running--; j.running == 0 {
			close(j.over)
		}
	}()
}

// Wait returns once no job runs, or after limit.
func (j *jobs) Wait(limit time.Duration) {
	j.mu.Lock()
	over := j.over
	j.mu.Unlock()
	if over == nil {
		return
	}
	select {
	case <-over:
	case <-time.After(limit):
	}
}
