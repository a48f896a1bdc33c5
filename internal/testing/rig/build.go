// Package rig runs the real shepherd binary in tests, in a throwaway home with
// a private tmux socket, and fails a test that leaves a process behind.
package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"
)

// bin holds shepherd and fakeagent while Main runs.
var bin string

// Main is a package's TestMain. Under the race detector, the binary is built with it too.
func Main(m *testing.M) {
	var err error
	if bin, err = os.MkdirTemp("", "bin"); err == nil {
		var flags []string
		if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
			flags = append(flags, "-race")
		}
		err = Build(bin, append(flags, "shepherd/cmd/shepherd", "shepherd/internal/testing/fakeagent/fakeagent")...)
	}
	status := 1
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	} else {
		status = m.Run()
	}
	_ = os.RemoveAll(bin)
	os.Exit(status)
}

// Build runs go build with args, and puts the programs in dir.
func Build(dir string, args ...string) error {
	said, err := exec.Command("go", append([]string{"build", "-buildvcs=false", "-o", dir + "/"}, args...)...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("go build: %w\n%s", err, said)
	}
	return nil
}

// Exe is the binary under test.
func Exe() string { return filepath.Join(bin, "shepherd") }

// Need skips a test that lacks a program, or under CI fails it.
func Need(t T, program string) {
	if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") != "" {
		t.Fatal(program, " is not installed")
	} else if err != nil {
		t.Skip(program, " is not installed")
	}
}
