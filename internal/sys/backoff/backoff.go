// Package backoff has the one growing pause for all that is tried again.
package backoff

import "time"

const longest = 15 * time.Minute

// Pause follows the failure with this number, from 1. It doubles, up to 15 minutes or the first if that is longer.
func Pause(first time.Duration, failure int) time.Duration {
	pause := first
	for ; failure > 1 && pause < longest; failure-- {
		pause = min(2*pause, longest)
	}
	return pause
}
