// Package capped runs tests and programs under a cap on memory and processor time, so that a limit which does not hold
// fails its test rather than the machine. Each process gets 1 GiB and 60 s, or four times that under the race detector.
package capped

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
)

const insideVar = "SHEPHERD_TEST_CAPPED"

// Program writes a script in dir that runs a program under the cap, and gives its path. Away from Linux it gives the program.
func Program(t testing.TB, dir, program string) string {
	if runtime.GOOS != "linux" {
		return program
	}
	memory, seconds := 1<<20, 60
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		memory, seconds = 4*memory, 4*seconds
	}
	path := filepath.Join(dir, "capped")
	script := fmt.Sprintf("#!/bin/sh -e\nulimit -d %d\nulimit -t %d\nexec '%s' \"$@\"\n", memory, seconds, program)
	// A shell writes it, as a file that this process has open while it forks cannot be run.
	if said, err := exec.Command("sh", "-c", `printf %s "$1" >"$0" && chmod +x "$0"`, path, script).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	return path
}

// Run runs the body of a top-level test in a process of its own, under the cap.
func Run(t *testing.T, body func()) {
	t.Helper()
	if os.Getenv(insideVar) == t.Name() {
		body()
		return
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(Program(t, t.TempDir(), self), "-test.run=^"+t.Name()+"$", "-test.v", "-test.timeout=5m")
	cmd.Env = append(os.Environ(), insideVar+"="+t.Name(), "GORACE=atexit_sleep_ms=0")
	if said, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(said), "--- PASS: "+t.Name()) {
		t.Fatalf("under the cap: %v\n%.8000s", err, said)
	}
}
