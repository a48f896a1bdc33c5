package holder

import (
	"os"
	"runtime/debug"
	"syscall"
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
	swept int // how much had been touched at the last sweep, or at the launch
}

// touched is all the memory that this process has ever had the system provide. Asking the runtime would itself cost memory.
func touched() int {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return int(usage.Minflt) * os.Getpagesize()
}

func (h *holder) scheduleSweep() {
	if !h.sweeper.due {
		h.sweeper.due = true
		h.sweeper.timer.Reset(sweepDelay)
	}
}

func (h *holder) sweep() {
	h.sweeper.due = false
	if touched()-h.sweeper.swept >= sweepWorth {
		debug.FreeOSMemory()
		h.sweeper.swept = touched()
	}
}
