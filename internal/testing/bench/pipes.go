package main

import (
	"fmt"
	"os"
	"strings"
	"time"
)

// A gigabyte is ten of these, each of which fits in one child's log.
func (s *site) tenthOfAGigabyte() load { return s.load(s.size(100e6, 1e4), plainLine) }

func measurePipe(s *site) {
	h, tenth := s.shepherd(), s.tenthOfAGigabyte()
	source, want := "cat"+strings.Repeat(" "+tenth.path, 10), fmt.Sprintln(10*must(os.Stat(tenth.path)).Size())
	counting := func(user program, line string, tidy func()) trial {
		return func() time.Duration {
			defer tidy()
			return timed(func() { expect(user.shell(line+" | wc -c", source) == want, "not every byte came through") })
		}
	}
	copied := s.path("copy")
	times := race(s.size(5, 1),
		counting(h.program, `"$0" run --no-tty --wait -- %s`, func() { h.run("clear", "--all") }),
		counting(s.program("tee"), `%s | "$0" `+copied, func() { check(os.Remove(copied)) }))
	compare("1 GB through run --no-tty --wait", times[0], "tee to a file", times[1], 1.5)
}

func measureGrep(s *site) {
	tenth, grep := s.tenthOfAGigabyte(), s.program("grep")
	for _, kind := range []struct {
		title string
		flags []string
	}{{"grep for a word in 1 GB of logs", nil}, {"The same, of children with pipes", []string{"--no-tty"}}} {
		h := s.shepherd()
		h.env = append(h.env, "SHEPHERD_LOG_LIMIT=256MiB")
		for range 10 {
			h.run(append(append([]string{"run"}, kind.flags...), "--", "sh", "-c", "cat "+tenth.path+"; echo; echo needle")...)
		}
		h.run("wait")
		finding := func(user program, args string) trial {
			return func() time.Duration {
				return timed(func() {
					expect(strings.Count(user.shell(`"$0" %s`, args), "needle") == 10, "%s missed a line", user.exe)
				})
			}
		}
		times := race(s.size(9, 1), finding(h.program, "grep needle"), finding(grep, "needle "+h.home+"/state/children/*/output.*"))
		compare(kind.title, times[0], "GNU grep", times[1], 3)
		h.run("clear", "--all")
	}
}
