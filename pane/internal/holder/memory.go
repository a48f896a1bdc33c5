package holder

import (
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	sweepDelay = time.Second
	// sweepWorth is the garbage that makes a collection pay: the first ones
	// leave a process about this much larger, by the collector's own tables.
	sweepWorth = 1 << 20
)

// sweeper gives garbage back to the system soon after the work that made it.
// Left alone, the runtime would let every holder's heap grow to 4 MB.
type sweeper struct {
	timer *time.Timer
	due   bool
	swept uint64 // how much had been allocated at the last sweep, or at the launch
}

func allocated() uint64 {
	// runtime.ReadMemStats would itself cost half a megabyte.
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

func (h *holder) scheduleSweep() {
	if !h.sweeper.due {
		h.sweeper.due = true
		h.sweeper.timer.Reset(sweepDelay)
	}
}

func (h *holder) sweep() {
	h.sweeper.due = false
	if total := allocated(); total-h.sweeper.swept >= sweepWorth {
		h.sweeper.swept = total
		debug.FreeOSMemory()
	}
}
