package present

import (
	"fmt"
	"strings"

	"shepherd/internal/text/plain"
	"shepherd/internal/wire"
)

// QueuePaused says that the caller's queue is paused, and how to go on.
const QueuePaused = "the queue is paused; go on with: shepherd queue continue"

// QueuesPaused is QueuePaused for a list of every herd.
func QueuesPaused(herds []string) string {
	lines := make([]string, len(herds))
	for i, herd := range herds {
		lines[i] = plain.Line(fmt.Sprintf("the queue of %s is paused; go on with: shepherd queue continue --herd %s", herd, herd))
	}
	return strings.Join(lines, "\n")
}

// Queue sums up a queue in a line.
func Queue(q wire.Queue) string {
	line := "no limit"
	if q.Limit > 0 {
		line = fmt.Sprint("limit ", q.Limit)
	}
	if !q.LimitSet {
		line += " (max_running)"
	}
	if q.Paused {
		line = "paused, " + line
	}
	return fmt.Sprintf("%s, %d queued", line, len(q.Tasks))
}
