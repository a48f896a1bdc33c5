package main

import (
	"slices"
	"strings"
	"time"
)

// betweenEvents lets every process go back to sleep, as it would between a person's actions.
const betweenEvents = 30 * time.Millisecond

func measureBar(s *site) {
	h, states := s.shepherd(), s.fifo()
	t := s.tmux(`set -g status-left ""`, `set -g status-right "[#{@shepherd_status}]"`, `set -g status-right-length 80`, `set -g status-interval 0`)
	h.spawn("reporter", s.script(`while read state; do printf '\033]7501;state=%%s\007' $state; done <%s`, states)...)
	inside := h.program
	inside.env = append(slices.Clip(h.env), "TMUX="+strings.TrimSpace(t.run("display-message", "-p", "#{socket_path},#{pid},0")))
	inside.run("tmux")
	client := s.terminal(t.command("attach"))
	client.await("[1 working")

	// Each trial shows one text, and then puts the first one back.
	changing := func(change func(state, text string) (finish func())) trial {
		return func() time.Duration {
			s.pause(betweenEvents)
			began := time.Now()
			finish := change("blocked", "1 needs input")
			client.await("1 needs input")
			took := time.Since(began)
			finish()
			change("working", "1 working")()
			client.await("[1 working")
			return took
		}
	}
	reporting := func(more string) trial {
		return changing(func(state, _ string) func() {
			states.send(state + more)
			return func() {}
		})
	}
	// A dialog that comes without a message waits for its question to be read off the screen.
	times := race(s.size(51, 2), reporting(":msg=T0s/"), reporting(""),
		changing(func(_, text string) func() {
			set := t.command("set-option", "-g", "@shepherd_status", text)
			check(set.Start())
			return func() { check(set.Wait()) }
		}))
	compare("State change → visible in the tmux bar", times[0], "tmux set-option", times[2], 5)
	compare("The same, for a dialog without a message", times[1], "tmux set-option", times[2], 5)

	changes := s.size(1000, 10)
	t.run("set-hook", "-g", "after-set-option", "set-option -ga @updates x")
	states.send(strings.Repeat("blocked\nworking\n", changes/2-1) + "blocked\nidle")
	// An idle child is not counted, so only the last change empties the line.
	client.await("[]")
	updates := strings.Count(t.run("show-options", "-gv", "@updates"), "x")
	compare("Updates of the bar in a burst", tally(updates), "state changes", tally(changes), 0.1)
}
