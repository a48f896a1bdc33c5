//go:build linux

package durability

import (
	"context"
	"flag"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"shepherd/internal/testing/rig"
)

var (
	soakSeed     = flag.Uint64("seed", 1, "the soak's seed")
	soakKills    = flag.Int("kills", 30, "the kills of the daemon after which the soak ends")
	soakChildren = flag.Int("children", 6, "the soak's children that exchange mail")
	soakHosts    = flag.Int("hosts", 1, "the soak's other machines, under the build tag hosts")
)

// soak is one home in which all kinds of work and trouble go on at once. The
// seed fixes the choices of each part. How they interleave is up to the machine.
type soak struct {
	machine
	here  *place
	hosts []*place
	// running ends with the last kill, or the first failure.
	running context.Context
	end     func()
	parts   sync.WaitGroup
	streams uint64
	// killing is held for each kill, and by whatever needs the daemon to live.
	killing sync.Mutex
	// overdue counts the rounds that have gone on for too long, and cutOff the hosts that are cut off.
	overdue, cutOff atomic.Int32
	began           time.Time
	tally
}

func TestSoak(t *testing.T) {
	for _, program := range []string{"git", "tmux", "flock"} {
		rig.Need(t, program)
	}
	s := &soak{tally: tally{counts: map[counter]int{}}}
	s.machine, s.hosts = newSoakMachines(t)
	s.here = thisMachine(s.machine)
	s.running, s.end = context.WithCancel(t.Context())
	s.Env = append(s.Env, "SHEPHERD_STALE_AFTER=10ms", "SHEPHERD_MAX_RUNNING=0")
	t.Log("seed", *soakSeed)
	defer func() {
		s.end()
		if s.parts.Wait(); t.Failed() {
			t.Logf("%s\nthe daemon's log:\n%s", s.summary(), contents(s.Home.Log()))
		}
	}()

	landings := s.prepareLandings()
	mail := s.prepareMail()
	services := s.prepareServices()
	s.start("../events", "events", "-f")
	s.began = time.Now()
	s.startStops(mail.workers)
	mail.start()
	landings.start()
	services.start()
	s.startLinkFaults()
	s.startKills()
	if s.parts.Wait(); t.Failed() {
		return
	}

	mail.check()
	landings.check()
	services.check()
	s.checkEvents()
	s.checkBar()
	t.Logf("seed %d, %d children, %d hosts: %s", *soakSeed, len(mail.workers), len(s.hosts), s.summary())
}

// newRandom gives each part numbers of its own. Only the test's goroutine calls it.
func (s *soak) newRandom() *rand.Rand {
	s.streams++
	return rand.New(rand.NewPCG(*soakSeed, s.streams))
}

// repeat does the least rounds at once, and then more until the run is over, with a rest of up to longestRest before each.
func (s *soak) repeat(least int, longestRest time.Duration, do func(random *rand.Rand, round int)) {
	random := s.newRandom()
	s.parts.Go(func() {
		defer s.end()
		for round := 0; !s.t.Failed() && (round < least || s.rest(s.paced(upTo(random, longestRest)))); round++ {
			s.watchRound(func() { do(random, round) })
		}
	})
}

// paced stretches a rest while kills come more slowly than planned, so that the work does not slow them further.
func (s *soak) paced(rest time.Duration) time.Duration {
	const planned, longestStretch = 130 * time.Millisecond, 4
	lag := float64(time.Since(s.began)) / float64(planned) / float64(max(s.total(kills), longestBurst))
	return time.Duration(float64(rest) * min(max(lag*lag, 1), longestStretch))
}

// watchRound counts a round as overdue well before any command in it runs out of patience.
func (s *soak) watchRound(round func()) {
	late := time.AfterFunc(rig.Patience/2, func() { s.overdue.Add(1) })
	defer func() {
		if !late.Stop() {
			s.overdue.Add(-1)
		}
	}()
	round()
}

// rest reports whether the run goes on. It returns early if not.
func (s *soak) rest(length time.Duration) bool {
	select {
	case <-time.After(length):
	case <-s.running.Done():
	}
	return s.running.Err() == nil
}

func upTo(random *rand.Rand, longest time.Duration) time.Duration {
	return time.Duration(random.Int64N(int64(longest) + 1))
}
