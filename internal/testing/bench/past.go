package main

import (
	"encoding/json"
	"os"
	"time"

	"shepherd/internal/config/home"
	"shepherd/internal/daemon/store"
	"shepherd/internal/launch"
	"shepherd/internal/wire"
	"shepherd/mailbox"
	"shepherd/tasks"
)

const oldName, oldResult = "build", "ok, 312 tests passed"

// shepherdAfter starts Shepherd in a home where this many commands were run,
// and a tenth as many notes were sent and read. Nothing was collected or
// cleared. The registry and the store write that past, as the daemon would.
func (s *site) shepherdAfter(runs int) shepherd {
	const runsPerCommit = 2000
	h := s.shepherdFrom(s.release)
	state := home.Home(h.home + "/state")
	check(os.Mkdir(string(state), 0o700))
	past := must(store.Open(state.Store()))
	registry, now := tasks.New(must(past.All())), time.Now().Add(-time.Hour).UTC()
	person := tasks.Caller{Herd: "default", Party: tasks.Person}
	registry.Configure(now, tasks.Herd{Name: person.Herd})
	plans := map[string]launch.Plan{}
	for n := 1; n <= runs; n++ {
		now = now.Add(time.Millisecond)
		t := must(registry.Run(now, person, tasks.ChildSpec{NameHint: oldName}, tasks.TaskSpec{Text: "make test", ByExit: true, AtLaunch: true}))
		plans[t.Child] = launch.Plan{Request: launch.Request{Command: launch.Words{"make", "test"}, Dir: h.home, Exe: h.exe}, Path: "/usr/bin/make", Cols: cols, Rows: rows}
		registry.Observe(now, t.Child, n, tasks.Report{})
		if n%10 == 0 {
			note := must(registry.Send(now, person, tasks.Letter{To: t.Child, Text: "the fixtures have moved"}))
			registry.Deliver(now, note.Recipient(), note.ID, mailbox.Delivered, "")
		}
		registry.Exited(now, t.Child, tasks.Exit{Tail: oldResult})
		if n%runsPerCommit == 0 || n == runs {
			registry.Announce(now, person)
			check(past.Commit(store.Batch{Changes: registry.Flush(), Plans: plans}))
			clear(plans)
		}
	}
	check(past.Close())
	h.timing(tally(runs).String()+" completed", "statusline")()
	return h
}

func (h shepherd) daemon() int {
	var daemon wire.Daemon
	check(json.Unmarshal([]byte(h.run("daemon", "status", "--json")), &daemon))
	return daemon.PID
}
