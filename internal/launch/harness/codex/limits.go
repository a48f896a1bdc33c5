package codex

import (
	"io"
	"time"

	"shepherd/internal/launch/harness/adapter"
)

type limitWindow struct {
	Used     float64 `json:"used_percent"`
	ResetsAt int64   `json:"resets_at"`
}

// resetBefore is when the windows that are full will all have ended, by the last word on them in the turn that ends at offset.
func resetBefore(transcript io.ReaderAt, offset int64) (reset time.Time) {
	for earlier, err := range adapter.LinesBefore(transcript, offset) {
		if err != nil {
			break
		}
		payload := parseLine(earlier.Data).Payload
		for _, window := range []limitWindow{payload.Limits.Primary, payload.Limits.Secondary} {
			if at := time.Unix(window.ResetsAt, 0).UTC(); window.Used >= 100 && window.ResetsAt > 0 && at.After(reset) {
				reset = at
			}
		}
		if payload.Type == "token_count" || payload.Type == "task_started" {
			break
		}
	}
	return reset
}
