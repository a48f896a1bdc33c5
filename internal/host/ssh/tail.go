package ssh

import (
	"strings"
	"sync"

	"shepherd/internal/text/plain"
)

const (
	tailSize      = 8 << 10
	longestReason = 400
)

// tail keeps the end of what ssh and the other machine say, however much that is.
type tail struct {
	mu   sync.Mutex
	kept []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = append(t.kept, p...)
	t.kept = t.kept[max(0, len(t.kept)-tailSize):]
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.kept)
}

// reset forgets what can no longer be the cause of a failure.
func (t *tail) reset() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = nil
}

// reason is the last few lines, short and harmless, or else how ssh ended.
func (t *tail) reason(exit error) string {
	const most = 3
	var lines []string
	for line := range strings.Lines(t.String()) {
		if line = plain.Line(line); line != "" {
			lines = append(lines, plain.Clip(strings.TrimSuffix(line, "."), longestReason/2))
		}
	}
	switch {
	case len(lines) > 0:
		return strings.Join(lines[max(0, len(lines)-most):], "; ")
	case exit != nil:
		return "ssh ended: " + exit.Error()
	default:
		return "the session ended at once"
	}
}
