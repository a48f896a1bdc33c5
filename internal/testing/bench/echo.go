package main

import "time"

func measureEcho(s *site) {
	h, t, echoer := s.shepherd(), s.tmux(), s.script("stty raw -echo; printf READY; exec cat")
	h.spawn("echoer", echoer...)
	t.spawn("echoer", echoer...)
	times := race(s.size(101, 2), s.typing(s.terminal(h.command("open", "echoer"))), s.typing(s.terminal(t.command("attach", "-t", ":echoer"))))
	compare("Key → echo through open", times[0], "tmux attach", times[1], 1.5)
}

// typing is a trial of one key, in a view of a child that prints READY and then echoes.
func (s *site) typing(view terminal) trial {
	view.await("READY")
	// At first tmux takes keys for the answers to its queries.
	s.settle()
	key := 'Ā'
	return func() time.Duration {
		// Each key is new, so that a redraw of an earlier one cannot pass for its echo.
		key++
		s.pause(betweenEvents)
		return timed(func() {
			must(view.WriteString(string(key)))
			view.await(string(key))
		})
	}
}
