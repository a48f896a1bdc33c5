package worktree

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestOccupants(t *testing.T) {
	f, w := newWorktree(t, "mkdir ../real/w2")
	shellIn := func(dir string, args ...string) int {
		cmd := exec.Command("sh", append([]string{"-c", "echo; read -r _"}, args...)...)
		cmd.Dir = dir
		input, err := cmd.StdinPipe()
		f.must(err)
		output, err := cmd.StdoutPipe()
		f.must(err)
		f.must(cmd.Start())
		t.Cleanup(func() { _ = input.Close(); _ = cmd.Wait() })
		_, err = output.Read(make([]byte, 1))
		f.must(err)
		return cmd.Process.Pid
	}
	want := []int{shellIn(w.Path), shellIn(f.home + "/w/src")}
	slices.Sort(want)
	shellIn(w.Path + "2")
	shellIn(w.Path, noMonitor)
	t.Chdir(w.Path)
	if got := Occupants(w, []int{shellIn(w.Path)}); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := Occupants(Worktree{}, nil); got != nil {
		t.Errorf("got %v with no folder", got)
	}
}

func TestOnlyShepherdsViewsAreNoOccupants(t *testing.T) {
	for command, want := range map[string]bool{
		"/bin/shepherd _view /home": true, "shepherd --herd x open cart": true, "shepherd new --open": true,
		"shepherd wait cart": false, "vim open": false, "xargs shepherd open": false,
	} {
		if got := isView(strings.Fields(command)); got != want {
			t.Errorf("%s: got %v", command, got)
		}
	}
}
