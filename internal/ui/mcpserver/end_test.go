package mcpserver_test

import (
	"strconv"
	"strings"
	"syscall"
	"testing"

	"shepherd/internal/testing/rig"
	"shepherd/internal/wire"
)

var endings = map[string]func(*rawClient){"end of input": (*rawClient).endInput, "SIGTERM": (*rawClient).terminate}

func TestCallInFlightIsAnsweredAndPassesToThePerson(t *testing.T) {
	for how, end := range endings {
		t.Run(how, func(t *testing.T) {
			r := newRig(t)
			r.Run("spawn", "worker", "--", "cat")
			daemon := rig.JSON[wire.Daemon](r, "daemon", "status").PID
			defer func() { _ = syscall.Kill(daemon, syscall.SIGCONT) }()
			for _, test := range []struct{ request, answer, look, passed string }{
				{toolCall(1, "run", arguments{"name": "job", "command": []string{"cat"}}), "Task ", "status job --json", `"parent":"shepherd"`},
				{toolCall(1, "spawn", arguments{"name": "server", "command": []string{"cat"}}), "Started", "status server --json", `"parent":"shepherd"`},
				{toolCall(1, "delegate", arguments{"child": "worker", "text": "x"}), "Task ", "wait --patient --timeout 1ms", "and 1 more have not settled"},
				{toolCall(1, "send", arguments{"to": "server", "text": "x"}), "The note", "sent", "server"},
			} {
				c := rawOutsider(t, r, pipes)
				must(t, syscall.Kill(daemon, syscall.SIGSTOP))
				c.write(test.request + ping(2) + "\n")
				c.expect(`"id":2`)
				end(c)
				must(t, syscall.Kill(daemon, syscall.SIGCONT))
				c.expect(test.answer)
				c.awaitExit()
				if got := r.Try(strings.Fields(test.look)...); !strings.Contains(got.Out+got.Err, test.passed) {
					t.Errorf("%s gave %+v", test.look, got)
				}
			}
		})
	}
}

func TestBlockedCallsDoNotDelayTheEnd(t *testing.T) {
	for how, end := range endings {
		t.Run(how, func(t *testing.T) {
			r := newRig(t)
			c := rawOutsider(t, r, pipes, "--name", "boss")
			c.write(toolCall(1, "run", arguments{"name": "kid", "command": []string{"sleep", "600"}}))
			c.expect("Task ")
			c.write(toolCall(2, "wait", nil) + toolCall(3, "ask", arguments{"to": "shepherd", "text": "Well?", "wait": true}))
			r.Until("Well", "inbox", "--peek")
			end(c)
			c.expect("Timed out|No reply yet")
			c.expect("Timed out|No reply yet")
			c.awaitExit()
		})
	}
}

func TestSlowCallDoesNotHoldBackTheRestAfterASignal(t *testing.T) {
	r := newRig(t)
	r.Env = append(r.Env, "SHEPHERD_CLOSE_GRACE=1m")
	c := rawOutsider(t, r, pipes)
	c.write(toolCall(1, "spawn", arguments{"name": "other", "command": []string{"cat"}}))
	c.expect("Started")
	c.write(toolCall(2, "spawn", arguments{"name": "stubborn", "command": shell("trap '' HUP TERM; echo pid $$; exec sleep 600")}))
	c.expect("Started")
	pid, err := strconv.Atoi(strings.TrimPrefix(r.Run("wait", "stubborn", "--output", `pid \d+`), "pid "))
	must(t, err)
	c.write(toolCall(3, "close", arguments{"child": "stubborn"}) + ping(4) + "\n")
	c.expect(`"id":4`)
	c.terminate()
	r.Until(`"parent":"shepherd"`, "status", "other", "--json")
	must(t, syscall.Kill(pid, syscall.SIGKILL))
	c.expect("Closed stubborn")
	c.awaitExit()
}
