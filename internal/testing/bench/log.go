package main

import "time"

func measureLog(s *site) {
	h, full, short := s.shepherd(), s.load(s.size(100e6, 1e5), plainLine), s.load(20e3, plainLine)
	s.printIn(h, "full", full, 1)
	s.printIn(h, "short", short, 1)
	s.settle()
	times := race(s.commandRounds(), h.timing(full.ending, "read", "full", "--lines", "100"), h.timing(short.ending, "read", "short", "--lines", "100"))
	compare("read --lines 100, full log", times[0], "short log", times[1], aboutTheSame)

	attaching := func(name string, l load) trial {
		return func() time.Duration {
			began := time.Now()
			view := s.terminal(h.command("attach", name))
			defer view.stop()
			view.await(l.ending)
			return time.Since(began)
		}
	}
	times = race(s.size(51, 1), attaching("full", full), attaching("short", short))
	compare("First frame of attach, full log", times[0], "short log", times[1], aboutTheSame)
}
