package main

import "time"

func measureWorktree(s *site) {
	h := s.shepherd()
	r := s.repository(&h.program)
	last := fileName(r.files - 1)
	tidily := func(work trial) trial {
		return func() time.Duration {
			defer r.expectTidy()
			return work()
		}
	}
	times := race(s.size(15, 1),
		tidily(h.timing("coverage", "run", "--worktree", "--wait", "--", "cat", last)),
		tidily(func() time.Duration {
			return timed(func() {
				r.shell("git worktree add --quiet -b job %[1]s && (cd %[1]s && cat %[2]s) && git worktree remove %[1]s && git branch --delete job", s.path("job"), last)
			})
		}))
	compare("A worktree of 6,000 files made, used and removed", times[0], "git alone", times[1], 1.25)
}
