package main

import (
	"strings"
	"time"
)

func measureBatch(s *site) {
	jobs := s.size(300, 4)
	// Each job leaves a line, so that none can be skipped.
	running := func(user program, line string) time.Duration {
		done := s.file(nil)
		job := strings.Join(s.script(`echo "$1" >>%s`, done), " ")
		took := timed(func() { user.shell(line, jobs, job) })
		expect(strings.Count(s.read(done), "\n") == jobs, "not every job ran")
		return took
	}
	times := race(s.size(5, 1),
		func() time.Duration {
			h := s.shepherd()
			defer h.stop()
			return running(h.program, `seq %d | xargs -n1 "$0" run --max-running 2 -- %s && "$0" wait`)
		},
		func() time.Duration { return running(s.program("parallel"), `seq %d | "$0" -j2 %s`) })
	compare("300 short jobs from xargs, two at a time", times[0], "GNU parallel", times[1], 2)
}
