package holder

import "time"

// A child may mark where each redraw starts and ends. Half of one could look like another dialog or another state.

// framePatience is how long the end of a frame is waited for, as it may never come.
const framePatience = 100 * time.Millisecond

func (h *holder) noteFrame() {
	if !h.screen.Modes().Synchronized {
		h.frameBegan = time.Time{}
	} else if h.frameBegan.IsZero() {
		h.frameBegan = time.Now()
	}
}

// frameLeft is how much longer the screen may go unread, if that is above zero.
func (h *holder) frameLeft() time.Duration {
	if h.frameBegan.IsZero() || h.exit != nil {
		return 0
	}
	return framePatience - time.Since(h.frameBegan)
}

// betweenFrames is locked for a reader of the screen.
func (h *holder) betweenFrames(read func()) {
	h.mu.Lock()
	if h.frameLeft() > 0 {
		h.mu.Unlock()
		changed := newWakeup()
		defer h.subscribe(&h.screenWatchers, changed)()
		h.mu.Lock()
		for deadline := time.Now().Add(h.frameLeft()); h.frameLeft() > 0 && time.Now().Before(deadline); {
			h.awaitUnlocked(changed, time.Until(deadline))
		}
	}
	defer h.mu.Unlock()
	read()
}
