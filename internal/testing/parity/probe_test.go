package parity_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"shepherd/internal/testing/parity"
	"shepherd/internal/testing/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// The probe prints what the test writes to a pipe, and keeps its input in a file.
const probeProgram = `stty raw -echo; cat ~/output & exec cat >>~/input`

// A probe is a program on each side that does as the test says.
type probe struct {
	*parity.Pair
	t      *testing.T
	output map[*parity.Side]*os.File
	// taken is how much of its input has been looked at.
	taken  map[*parity.Side]int
	prints int
}

func startProbe(t *testing.T, pair *parity.Pair) *probe {
	p := &probe{Pair: pair, t: t, output: map[*parity.Side]*os.File{}, taken: map[*parity.Side]int{}}
	p.Each(func(s *parity.Side) {
		p.Exec("mkfifo", s.Home+"/output")
		pipe, err := os.OpenFile(s.Home+"/output", os.O_RDWR, 0)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = pipe.Close() })
		p.output[s] = pipe
	})
	p.Start("sh", "-c", probeProgram)
	p.print("")
	return p
}

func (p *probe) write(s *parity.Side, output string) {
	if _, err := p.output[s].WriteString(output); err != nil {
		p.t.Fatal(err)
	}
}

// print has both programs print, and waits until tmux has taken it in. A new title tells so without touching the screen.
func (p *probe) print(output string) {
	p.t.Helper()
	p.prints++
	title := fmt.Sprint("print ", p.prints)
	p.Each(func(s *parity.Side) { p.write(s, output+"\x1b]2;"+title+"\a") })
	p.Each(func(s *parity.Side) {
		s.Await("the title "+title, func() bool { return s.Format("#{pane_title}") == title })
	})
}

func (p *probe) reopen() {
	p.Reopen()
	p.print("")
}

// unread is the input that has come since the last take.
func (p *probe) unread(s *parity.Side) string {
	input, _ := os.ReadFile(s.Home + "/input")
	return string(input[p.taken[s]:])
}

// take waits for end in the program's input, and returns what came before it.
func (p *probe) take(s *parity.Side, end string) string {
	p.t.Helper()
	s.Await(fmt.Sprintf("the input %q", end), func() bool { return strings.Contains(p.unread(s), end) })
	before, _, _ := strings.Cut(p.unread(s), end)
	p.taken[s] += len(before) + len(end)
	return before
}

// answer is what the program gets for a query. Every terminal answers the status query that follows it.
func (p *probe) answer(s *parity.Side, query string) string {
	p.write(s, query+"\x1b[5n")
	return p.take(s, "\x1b[0n")
}

// typed is what the program has got from the person, who marks the end with a plain key.
func (p *probe) typed(s *parity.Side) string {
	s.Type("%")
	return parity.Brief(p.take(s, "%"))
}
