//go:build linux

package durability

import (
	"bufio"
	"io"
	"os"
	"strings"
	"testing"
)

func TestASlowReaderGetsAllThatIsClearedMeanwhile(t *testing.T) {
	m := newMachine(t)
	run := m.Command("shepherd", "run", "--name", "job", "--wait", "--", "sh", "-c", "echo ready; until [ -e go ]; do sleep 0.05; done; seq 300000")
	pipe := bufio.NewReader(must(run.StdoutPipe()))
	m.check(run.Start())
	must(pipe.ReadString('\n'))
	m.touch("go")
	m.Run("wait", "job")
	m.Run("clear", "job")
	equal(m, "the number of lines", strings.Count(string(must(io.ReadAll(pipe))), "\n"), 300000)
	m.check(run.Wait())
	m.eventually("its folder is gone", func() bool { return len(must(os.ReadDir(m.Home.Children()))) == 0 })
}

func TestWhatACommandLeavesIsToldOfAndEndedOnlyByClose(t *testing.T) {
	m := newMachine(t)
	left := map[string]int{}
	for _, name := range []string{"closed", "cleared"} {
		m.Run("run", "--name", name, "--wait", "--", "sh", "-c", "trap '' HUP; sleep 600 & echo $! >"+name)
		left[name] = m.pidIn(name)
	}
	defer m.kill(left["cleared"])
	m.match(m.Run("status", "closed"), "^It left a process running; end it with: shepherd close closed$")
	m.Run("clear", "cleared")
	m.Run("shutdown")
	equal(m, "they live", alive(left["closed"]) && alive(left["cleared"]), true)
	m.Run("close", "closed")
	equal(m, "it lives", alive(left["closed"]), false)
	equal(m, "what it has left", m.child("closed").Leftovers, 0)
}
