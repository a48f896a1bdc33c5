//go:build agents

package harness

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"shepherd/tasks"
)

// feedAndGate makes two pipes: the stand-in's feed, and one to hold the agent up.
func (s *stage) feedAndGate() (feed *os.File, gate string) {
	path, gate := s.folder("kid/outbox")+"/feed", s.root+"/gate"
	must(s.T, syscall.Mkfifo(path, 0o600))
	must(s.T, syscall.Mkfifo(gate, 0o600))
	feed, err := os.OpenFile(path, os.O_RDWR, 0)
	must(s.T, err)
	s.Cleanup(func() { feed.Close() })
	return feed, gate
}

func feedLine(text string) string { return fmt.Sprintf(`{"id": %q, "text": %[1]q}`, text) }

func TestMailOutlastsACompaction(t *testing.T) {
	eachHarness(t, "on get going\n shell true", func(s *stage) {
		feed, gate := s.feedAndGate()
		s.compactEagerly()
		writeFile(s.T, s.home+"/.pi/agent/extensions/slow.js", fmt.Sprintf(`import { readFile } from "node:fs/promises";
			export default (pi) => pi.on("session_before_compact", async () => { await readFile(%q); });`, gate))
		a := s.launch(Request{Prompt: "get going"})
		a.await("done")
		a.submit("/compact")
		held, err := os.OpenFile(gate, os.O_WRONLY, 0)
		must(s.T, err)
		fmt.Fprintln(feed, feedLine("in the meantime"))
		time.AfterFunc(300*time.Millisecond, func() { held.Close() }) // holding mail shows no sign
		s.heard("in the meantime")
	}, Pi)
}

func TestMailByFeed(t *testing.T) {
	const script = `
on wake up
  shell cat 'ROOT/gate'
  hang
on change course
  say Turned.
on one more thing
  say Did that too.
`
	eachHarness(t, script, func(s *stage) {
		feed, gate := s.feedAndGate()
		// Mail that waits at the launch must come after the first prompt.
		fmt.Fprintf(feed, "not JSON\n%s\n%s\n", feedLine("early one"), feedLine("early two"))
		a := s.launch(Request{Prompt: "first prompt"})
		heard := s.heard("early two").Heard
		if first, one := strings.Index(heard, "first prompt"), strings.Index(heard, "early one"); first < 0 || one < first {
			s.Errorf("out of order: %q", heard[len(heard)-100:])
		}
		a.await("done")

		fmt.Fprintln(feed, feedLine("!wake up"))
		a.follow(func(a tasks.Activity) bool { return slices.Equal(a.ActiveTools, []string{"bash"}) })
		fmt.Fprintf(feed, "%s\n%s\n", feedLine("change course"), feedLine("one more thing"))
		a.awaitShown("Waiting: change course")
		writeFile(s.T, gate, "open")
		a.follow(responded("Did that too.", 6))
		if strings.Contains(s.heard("change course").Heard, "one more thing") {
			s.Error("the later message came first")
		}
	}, Pi)
}
