package main

import "time"

func measureStart(s *site) {
	children := s.size(100, 3)
	starting := func(open func() supervisor) trial {
		return func() time.Duration {
			s.awaitSleepers(0)
			in := open()
			defer in.stop()
			defer s.awaitSleepers(children)
			return timed(func() { populate(in, children, sleeper()...) })
		}
	}
	// A launch takes two processes, one after the other: the command and the holder.
	bare := s.program(s.release)
	onlyProcesses := func() time.Duration {
		return timed(func() {
			for range 2 * children {
				bare.run("version")
			}
		})
	}
	times := race(s.size(5, 1),
		starting(func() supervisor { return s.shepherd() }),
		starting(func() supervisor { return s.tmux() }),
		starting(func() supervisor { return s.pueue() }),
		onlyProcesses)
	compare("Start 100 children, a command each", times[0], "tmux", times[1], 2.5)
	compare("", times[0], "pueue", times[2], noTarget)
	compare("200 runs of shepherd version", times[3], "tmux", times[1], noTarget)
}
