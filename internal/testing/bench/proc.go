package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

func commandOf(pid int) []string {
	line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	return strings.Split(strings.TrimSuffix(string(line), "\x00"), "\x00")
}

// awaitSleepers returns once exactly this many run on the site.
func (s *site) awaitSleepers(count int) {
	s.until(fmt.Sprint(count, " children sleep"), func() bool {
		return count == len(slices.DeleteFunc(s.processes(), func(pid int) bool { return !slices.Equal(commandOf(pid), sleeper()) }))
	})
}

// field reads the value of "NAME: VALUE" in a file under /proc.
func field(path, name string) string {
	match := regexp.MustCompile(`(?m)^` + name + `\s*:\s*(.*)`).FindSubmatch(must(os.ReadFile(path)))
	if match == nil {
		return ""
	}
	return string(match[1])
}

func kilobytes(value string) memory {
	return memory(must(strconv.Atoi(strings.TrimSuffix(value, " kB")))) << 10
}

// pss counts each page once among the processes that share it.
func pss(pids ...int) (total memory) {
	for _, pid := range pids {
		total += kilobytes(field(fmt.Sprintf("/proc/%d/smaps_rollup", pid), "Pss"))
	}
	return total
}

// heap leaves out the pages of files, such as the mapped store.
func heap(pid int) memory { return kilobytes(field(fmt.Sprintf("/proc/%d/status", pid), "RssAnon")) }

// effort is what the scheduler has counted for some processes.
type effort struct {
	cpu     time.Duration
	wakeUps tally
}

func effortOf(pids []int) (total effort) {
	for _, pid := range pids {
		threads := must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid)))
		expect(len(threads) > 0, "process %d has no scheduler statistics", pid)
		for _, thread := range threads {
			var ran, waited, turns int64
			must(fmt.Sscan(string(must(os.ReadFile(thread))), &ran, &waited, &turns))
			total.cpu, total.wakeUps = total.cpu+time.Duration(ran), total.wakeUps+tally(turns)
		}
	}
	return total
}

func describeMachine(s *site) {
	line := strings.TrimSpace
	fmt.Printf("%d cores of %s, %s, Linux %s, load %.4s\n%s, %s, %s\n",
		runtime.NumCPU(), field("/proc/cpuinfo", "model name"), kilobytes(field("/proc/meminfo", "MemTotal")),
		line(string(must(os.ReadFile("/proc/sys/kernel/osrelease")))), must(os.ReadFile("/proc/loadavg")),
		runtime.Version(), line(s.program("tmux").run("-V")), line(s.program("pueue").run("--version")))
	if s.smoke {
		fmt.Println("A smoke run: the sizes are tiny, and the figures mean nothing.")
	}
	printLine("Work", "Shepherd", "Beside", "", "Ratio", "Target")
}
