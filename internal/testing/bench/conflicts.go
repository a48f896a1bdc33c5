package main

import (
	"encoding/json"
	"time"

	"shepherd/internal/client"
	"shepherd/internal/config/home"
	"shepherd/internal/wire"
)

// agentScript does the shell line that it is sent, says so, and ends its turn when it is sent another line.
const agentScript = `while read -r work <%[1]s; do
	printf '\033]7501;state=working\033\\'; eval "$work"; echo >%[2]s
	read -r go <%[1]s; printf '\033]7501;state=idle\033\\'
done`

// agent is a child in a worktree, whose turns the benchmark takes for it.
type agent struct {
	shepherd
	wire.Child
	orders, done fifo
}

func (s *site) agent(h shepherd) agent {
	a, name := agent{shepherd: h, orders: s.fifo(), done: s.fifo()}, s.name("agent")
	h.run(append([]string{"spawn", name, "--worktree", "--"}, s.script(agentScript, a.orders, a.done)...)...)
	check(json.Unmarshal([]byte(h.run("status", name, "--json")), &a.Child))
	return a
}

// turn times the look that follows some work, until a dashboard would show all the lines that it has added by then.
func (a agent) turn(work string, added, conflicts int) time.Duration {
	a.orders.send(work)
	a.done.receive()
	a.run("wait", a.Name, "--state", "working")
	daemon := client.Client{Home: home.Home(a.home + "/state"), Herd: a.Herd}
	return timed(func() {
		a.orders.send("")
		for seen := (wire.Snapshot{}); ; {
			seen = must(client.Call(a.site.ctx, daemon, wire.Watch, wire.WatchRequest{Child: a.ID, Version: seen.Version}))
			if c := seen.Children[0]; c.Changed != nil && c.Changed.Added == added {
				expect(len(c.Conflicts) == conflicts, "%s has the conflicts %v", c.Name, c.Conflicts)
				return
			}
		}
	})
}

func measureConflicts(s *site) {
	siblings, h := s.size(20, 2), s.shepherd()
	r := s.repository(&h.program)
	for n := range siblings {
		s.agent(h).turn("echo edit >>"+fileName(n), 1, 0)
	}
	apart, clashing := s.agent(h), s.agent(h)
	r.age()
	editing := func(a agent, file string, conflicts int) trial {
		added := 0
		return func() time.Duration {
			added++
			return a.turn("echo more >>"+file, added, conflicts)
		}
	}
	// The peer is the checkout, whose index git has refreshed: a status at its quickest.
	times := race(s.size(31, 1), editing(apart, fileName(siblings), 0), editing(clashing, fileName(0), 1), r.timing("clean", "status"))
	compare("The look for conflicts at a turn's end, 20 siblings", times[0], "git status", times[2], 3)
	compare("The same, when it finds one", times[1], "git status", times[2], noTarget)
}
