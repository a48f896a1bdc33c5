package daemon

import (
	"context"
	"sync"
	"time"
)

// jobs is work that should be over before the daemon leaves. Unlike a
// sync.WaitGroup, it may be added to while someone waits.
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

// Wait returns once no job runs, or after limit, or when ctx ends.
func (j *jobs) Wait(ctx context.Context, limit time.Duration) {
	j.mu.Lock()
	over := j.over
	j.mu.Unlock()
	if over != nil {
		ctx, cancel := withPatience(ctx, limit)
		defer cancel()
		closedBefore(ctx, over)
	}
}

// closedBefore waits for the channel to close, and reports false if ctx ends first.
func closedBefore(ctx context.Context, channel <-chan struct{}) bool {
	select {
	case <-channel:
		return true
	case <-ctx.Done():
		return false
	}
}

// withPatience is context.WithTimeout, but counts the time in steps. So a limit
// on another process is not used up while this one is itself stopped.
func withPatience(parent context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	const steps = 10
	ctx, cancel := context.WithCancel(parent)
	go func() {
		defer cancel()
		for range steps {
			select {
			case <-time.After(limit / steps):
			case <-ctx.Done():
				return
			}
		}
	}()
	return ctx, cancel
}

func poke(signal chan struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}
