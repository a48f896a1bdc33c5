// Bench runs Shepherd and its peers on the same work, in turns, and prints
// medians, ratios and targets. It fails if the work was not really done or a
// process is left behind, and never because a target is missed. Run it with
// scripts/bench.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"syscall"
)

// work is one kind of measurement. Each gets a site of its own.
type work struct {
	name, summary string
	measure       func(*site)
}

func works() []work {
	return []work{
		{"output", "plain lines, redraws and wide text from a detached child", measureOutput},
		{"start", "starting 100 children", measureStart},
		{"batch", "300 short jobs through the queue", measureBatch},
		{"worktree", "a worktree made, used and removed", measureWorktree},
		{"landings", "20 landings with an empty check", measureLandings},
		{"conflicts", "the look at a turn's end, with 20 siblings", measureConflicts},
		{"pipe", "1 GB through run --no-tty --wait", measurePipe},
		{"grep", "a word in 1 GB of logs", measureGrep},
		{"list", "statusline and ls with 100 children", measureList},
		{"wait", "from a child's exit to its waiter's", measureWait},
		{"bar", "from a state change to the tmux bar", measureBar},
		{"echo", "from a key to its echo", measureEcho},
		{"idle", "CPU and memory of 100 idle children", measureIdle},
		{"memory", "memory with history, and after a flood", measureMemory},
		{"children", "growth with 10, 100 and 1,000 children", measureChildren},
		{"history", "growth with a hundred times the finished tasks and mail", measureHistory},
		{"million", "the first command and the heap, with a million finished tasks", measureMillion},
		{"neighbour", "status while another child floods", measureNeighbour},
		{"log", "read and attach on a full log and a short one", measureLog},
		{"install", "a plain go install beside a release build", measureInstall},
		{"remote", "starts and keys on a host 80 ms away; needs what scripts/test-hosts does", measureRemote},
	}
}

type options struct {
	// release and plain are the two builds of shepherd.
	release, plain string
	smoke          bool
	// host is set where this runs among the hosts of a test.
	host string
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() error {
	var o options
	flag.StringVar(&o.release, "shepherd", "", "the `binary` to measure")
	flag.StringVar(&o.plain, "plain", "", "the `binary` that a plain go install makes")
	flag.BoolVar(&o.smoke, "smoke", false, "use tiny sizes, only to see that the benchmarks work")
	flag.StringVar(&o.host, "host", "", "the `host` for the work called remote, which makes one if there is none")
	flag.Usage = usage
	flag.Parse()
	chosen, err := choose(flag.Args())
	switch {
	case err != nil:
		return err
	case runtime.GOOS != "linux":
		return errors.New("memory and CPU time are read from /proc, so this runs on Linux only")
	case o.release == "" || o.plain == "":
		return errors.New("-shepherd and -plain are needed; run scripts/bench")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if o.host == "" {
		chosen = slices.Insert(chosen, 0, work{name: "machine", measure: describeMachine})
	}
	for _, w := range chosen {
		if failure := onSite(ctx, o, w.measure); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", w.name, failure))
		}
		if ctx.Err() != nil {
			return errors.New("interrupted")
		}
	}
	return err
}

func choose(names []string) (chosen []work, err error) {
	all := works()
	if len(names) == 0 {
		return all, nil
	}
	for _, name := range names {
		at := slices.IndexFunc(all, func(w work) bool { return w.name == name })
		if at < 0 {
			return nil, fmt.Errorf("no work named %q; see: scripts/bench -help", name)
		}
		chosen = append(chosen, all[at])
	}
	return chosen, nil
}

func usage() {
	fmt.Fprintln(os.Stderr, "usage: scripts/bench [-smoke] [WORK...]")
	for _, w := range works() {
		fmt.Fprintf(os.Stderr, "  %-10s %s\n", w.name, w.summary)
	}
	flag.PrintDefaults()
}
