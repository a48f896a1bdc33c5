//go:build agents

package agents_test

import (
	"flag"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"sync"
	"testing"

	"shepherd/internal/launch/harness"
)

var (
	seed     = flag.Uint64("seed", 1, "the seed of TestTruth")
	messages = flag.Int("messages", 24, "how many messages TestTruth sends to each agent")
	children = flag.Int("children", 1, "how many children TestTruth runs at once")
)

// messagesPerChild keeps conversations short: each request carries the whole of one.
const messagesPerChild = 100

// TestTruth gives each agent random mail among a person's keys, dialogs and
// errors, and compares what Shepherd did and said with what the model witnessed.
func TestTruth(t *testing.T) {
	names := harness.Names()
	totals := make([]figures, len(names))
	var mu sync.Mutex
	var running sync.WaitGroup
	places := make(chan struct{}, max(*children, 1))
	for first := 0; first < *messages; first += messagesPerChild {
		for i, name := range names {
			places <- struct{}{}
			running.Go(func() {
				defer func() { <-places }()
				t.Run(fmt.Sprint(name, "-", first), func(t *testing.T) {
					r := newTrial(t, name, randomFor(t.Name()), min(messagesPerChild, *messages-first))
					defer func() {
						mu.Lock()
						defer mu.Unlock()
						totals[i].add(r.count())
					}()
					r.play()
				})
			})
		}
	}
	running.Wait()
	for i, total := range totals {
		if total.sent == 0 { // -run left it out
			continue
		}
		fmt.Printf("%-8s seed %d: %s\n", names[i], *seed, total)
		// A short run on a busy machine cannot show 99.9%, so it may be late once.
		if total.wrong > max(1, total.samples/1000) {
			t.Errorf("the state of %s was wrong too often", names[i])
		}
	}
}

// randomFor gives each child choices of its own, so that -run can repeat one alone.
func randomFor(name string) *rand.Rand {
	hash := fnv.New64()
	_, _ = hash.Write([]byte(name))
	return rand.New(rand.NewPCG(*seed, hash.Sum64()))
}

type figures struct {
	sent, once, lost, doubled, mistyped int
	samples, wrong                      int
}

func (f *figures) add(g figures) {
	*f = figures{
		f.sent + g.sent, f.once + g.once, f.lost + g.lost, f.doubled + g.doubled, f.mistyped + g.mistyped,
		f.samples + g.samples, f.wrong + g.wrong,
	}
}

func (f figures) String() string {
	return fmt.Sprintf("sent %d, delivered once %d, lost %d, doubled %d, mistyped %d; state wrong %d of %d (%.2f%% right)",
		f.sent, f.once, f.lost, f.doubled, f.mistyped, f.wrong, f.samples, 100*float64(f.samples-f.wrong)/float64(max(f.samples, 1)))
}
