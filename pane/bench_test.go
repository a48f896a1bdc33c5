package pane

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/creack/pty"

	"shepherd/pane/internal/protocol"
)

const floodSize = 100 << 20

func floodFile(b *testing.B) string {
	path := filepath.Join(b.TempDir(), "flood")
	line := []byte("ok   example.com/module/package/subpackage   0.123s   coverage: 81.5% of lines\n")
	if err := os.WriteFile(path, bytes.Repeat(line, floodSize/len(line)), 0o600); err != nil {
		b.Fatal(err)
	}
	return path
}

func BenchmarkFlood(b *testing.B) {
	path := floodFile(b)
	b.Run("holder", func(b *testing.B) {
		b.SetBytes(floodSize)
		for b.Loop() {
			start(b, Spec{Command: []string{"cat", path}}).awaitExit()
		}
	})
	// The floor only reads the pty and appends to a file.
	b.Run("floor", func(b *testing.B) {
		b.SetBytes(floodSize)
		for b.Loop() {
			cat := exec.Command("cat", path)
			master, log := must(pty.Start(cat)), must(os.Create(filepath.Join(b.TempDir(), "log")))
			_, _ = io.Copy(struct{ io.Writer }{log}, struct{ io.Reader }{master})
			_, _, _ = cat.Wait(), master.Close(), log.Close()
		}
	})
}

func reportMedian(b *testing.B, times []time.Duration) {
	slices.Sort(times)
	b.ReportMetric(float64(times[len(times)/2].Microseconds()), "median-µs")
}

func BenchmarkKeyToEcho(b *testing.B) {
	const echoer = `stty raw -echo; printf READY; exec cat`
	measure := func(b *testing.B, view *exec.Cmd) {
		view.Env = append(os.Environ(), "TERM=xterm-256color")
		person := must(pty.StartWithSize(view, &pty.Winsize{Cols: protocol.DefaultCols, Rows: protocol.DefaultRows}))
		defer func() { _, _ = person.Close(), view.Wait() }()
		buffer := make([]byte, 1<<16)
		await := func(text string) {
			for seen := []byte(nil); !bytes.Contains(seen, []byte(text)); {
				seen = append(seen, buffer[:must(person.Read(buffer))]...)
			}
		}
		await("READY")
		var times []time.Duration
		for b.Loop() {
			time.Sleep(30 * time.Millisecond) // between a person's keys everything goes to sleep
			began := time.Now()
			must(person.WriteString("%"))
			await("%")
			times = append(times, time.Since(began))
		}
		reportMedian(b, times)
	}
	b.Run("open", func(b *testing.B) { measure(b, exec.Command(self(), "open", start(b, shell(echoer)).dir)) })
	b.Run("tmux", func(b *testing.B) {
		measure(b, exec.Command("tmux", "-S", newTmux(b).socket, "-f", "/dev/null", "new", echoer))
	})
}

func BenchmarkExitToSupervisor(b *testing.B) {
	var times []time.Duration
	for b.Loop() {
		c := start(b, shell(`echo ready; read go`))
		c.await("ready")
		link := must(Supervise(c.dir))
		must(link.Next())
		began := time.Now()
		c.press("Enter")
		for must(link.Next()).Exit == nil {
			continue
		}
		times = append(times, time.Since(began))
		c.check(link.Close())
	}
	reportMedian(b, times)
}

func BenchmarkStart(b *testing.B) {
	for b.Loop() {
		start(b, Spec{Command: []string{"cat"}})
	}
}

func BenchmarkLastLine(b *testing.B) {
	c := start(b, shell(`echo ready; read never`))
	c.await("ready")
	for b.Loop() {
		must(LastLine(c.dir))
	}
}
