//go:build hosts

package hosts_test

import (
	"flag"
	"fmt"
	"os"
	"testing"
	"time"

	"shepherd/internal/testing/hosts"
)

var (
	benchProgram  = flag.String("bench", "", "the benchmarks' `binary`, which scripts/bench passes")
	benchShepherd = flag.String("bench-shepherd", "", "the `binary` that they measure")
	benchSmoke    = flag.Bool("bench-smoke", false, "give them tiny sizes")
)

func TestBench(t *testing.T) {
	if *benchProgram == "" {
		t.Skip("run: scripts/bench remote")
	}
	s := hosts.New(t, "far")
	s.Host("far").Delay(40 * time.Millisecond)
	for name, path := range map[string]string{"bench": *benchProgram, "shepherd": *benchShepherd} {
		program, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		s.Host(hosts.Lap).Write("user", "bench/"+name, string(program))
	}
	const shepherd = "/home/user/bench/shepherd"
	run := s.Command("on", hosts.Lap, "bench/bench", "-shepherd", shepherd, "-plain", shepherd, "-host", "far", fmt.Sprint("-smoke=", *benchSmoke), "remote")
	run.Stdout, run.Stderr = os.Stdout, os.Stderr
	if err := run.Run(); err != nil {
		t.Fatal(err)
	}
}
