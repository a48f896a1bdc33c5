//go:build agents

package agents_test

import (
	"strings"
	"testing"
	"time"

	"shepherd/internal/launch"
	"shepherd/internal/launch/harness"
	"shepherd/internal/testing/agents"
	"shepherd/internal/testing/rig"
	"shepherd/internal/wire"
)

func TestPassingErrorsAreWaitedOut(t *testing.T) {
	for name, step := range map[string]string{
		"rate": "error 429 Slow down", "usage": "error 429 reset=2s You have hit your limit", "overload": "error 529 Overloaded", "server": "error 500 Oops", "drop": "drop",
	} {
		t.Run(name, func(t *testing.T) {
			eachHarness(t, "on TASK Work all night\n"+step+"\nmcp done {\"task\": \"${1}\", \"text\": \"morning\"}\nsay Finished.", func(s *stage) {
				s.Env = launch.Words(s.Env).With("SHEPHERD_ERROR_BACKOFF=3s")
				s.spawn("a")
				s.Run("wait", "a", "--state", "idle")
				s.Run("delegate", "a", "Work all night")
				s.Until(`task\.limited`, "events")
				s.model.Recover()
				s.want(s.Run("wait", "a"), "morning")
				if n := s.timesHeard("Go on with task"); n != 1 {
					s.t.Errorf("it was told to go on %d times", n)
				}
			})
		})
	}
}

// subscribe has Claude Code take itself for a subscriber's. With a key, it ignores the headers of a usage limit.
func (s *stage) subscribe() {
	key, _ := launch.Words(s.Env).Lookup("ANTHROPIC_API_KEY")
	s.Env = launch.Words(s.Env).With("ANTHROPIC_API_KEY=", "CLAUDE_CODE_OAUTH_TOKEN="+key)
}

func TestAnAgentsOwnRetryIsNotDoubled(t *testing.T) {
	const script = `
on TASK Work all night
  error 429 retry-after=3s times=1 Slow down
  mcp done {"task": "${1}", "text": "morning"}
  say Finished.
`
	eachHarness(t, script, func(s *stage) {
		s.write(s.user+"/.pi/agent/settings.json", `{"defaultProvider": "scripted", "defaultModel": "scripted", "retry": {"baseDelayMs": 3000}}`)
		s.Env = launch.Words(s.Env).With("SHEPHERD_ERROR_BACKOFF=500ms")
		s.want(s.Run("run", "--name", "a", "--agent", "general-purpose", "--wait", "Work all night"), "^morning$")
		requests := s.model.Requests()
		if pause := requests[1].At.Sub(requests[0].At); pause < 2*time.Second {
			s.t.Errorf("it tried again after %s, which gave Shepherd no time to", pause)
		}
		if events := s.Run("events"); strings.Contains(events, "task.limited") || s.timesHeard("Go on with task") > 0 {
			s.t.Errorf("Shepherd stepped in:\n%s", events)
		}
	})
}

func TestClaudeCodeGoesOnFirstAfterAUsageLimit(t *testing.T) {
	s := newStage(t, harness.Claude, "on TASK Work all night\nerror 429 reset=10m You have hit your limit")
	s.subscribe()
	s.Run("run", "--name", "a", "--agent", "general-purpose", "Work all night")
	s.Run("wait", "a", "--output", "Continuing automatically")
	s.Until(`task\.limited`, "events")
	const itsDelay = 90 * time.Second
	reset := s.heard("Work all night").At.Add(10 * time.Minute)
	// The message names only the minute, and the transcript may bring the second later.
	if s.status("a").Task.RetryAt.Sub(reset) < itsDelay {
		s.Until(`"retryAt": ?"[^"]*:[1-5]\dZ"`, "status", "a", "--json")
	}
	if after := s.status("a").Task.RetryAt.Sub(reset); after < itsDelay {
		t.Errorf("Shepherd would tell it to go on %s after the reset", after)
	}
}

func TestAUsageLimitLastsUntilItsReset(t *testing.T) {
	eachHarness(t, "on TASK Work all night\nerror 429 reset=1h You have hit your limit", func(s *stage) {
		s.subscribe()
		s.Run("run", "--name", "a", "--agent", "general-purpose", "Work all night")
		s.Until(`task\.limited`, "events")
		if left := time.Until(s.status("a").Task.RetryAt); left < 55*time.Minute || left > 65*time.Minute {
			s.t.Errorf("it goes on in %s", left)
		}
		s.Run("run", "--name", "b", "--agent", "general-purpose", "More")
		s.want(s.Run("why", "b"), "queued: a is limited")
	}, harness.Claude, harness.Codex, harness.OpenCode)
}

func TestABadKeyStopsItsAccountAlone(t *testing.T) {
	eachHarness(t, "on TASK Work all night\nerror 401 The key has gone bad\non TASK Other work\nmcp done {\"task\": \"${1}\", \"text\": \"fine\"}", func(s *stage) {
		s.Run("run", "--name", "a", "--agent", "general-purpose", "Work all night")
		if result := s.Try("wait", "a"); result.Status != wire.StatusNeeded {
			s.t.Fatalf("%+v", result)
		}
		// Claude Code reports it as a dialog.
		const cause = `(stopped on an error|needs input):? .*401.*The key has gone bad`
		s.want(s.Run("ls"), `401.*The key has gone bad`)
		s.want(s.Run("why", "a"), cause)
		s.Until("a "+cause, "inbox", "--peek")
		s.want(s.Run("statusline"), "1 needs input")
		s.Run("run", "--name", "b", "--agent", "general-purpose", "Other work")
		s.want(s.Run("why", "b"), "queued: a "+cause)
		s.Run("run", "--name", "c", "--", "true")
		s.Run("wait", "c")
		s.Run("cancel", "a")
		s.want(s.Run("wait", "b"), "fine")
	})
}

func TestAPersonsTurnIsUnseenAndEachTaskHasItsOwnUsage(t *testing.T) {
	const script = `
on TASK Count this
  mcp done {"task": "${1}", "text": "counted"}
  say Finished.
on my own prompt
  say Your own answer.
`
	eachHarness(t, script, func(s *stage) {
		work := func() {
			s.Run("wait", "a", "--state", "idle")
			s.Run("delegate", "a", "Count this")
			s.Run("wait", "a")
			s.Until("Finished", "status", "a", "--json")
			s.Run("wait", "a", "--state", "idle")
		}
		s.spawn("a")
		work()
		s.Run("keys", "a", "--text", "my own prompt")
		s.Run("wait", "a", "--output", "my own prompt")
		s.Run("keys", "a", "End", "Enter") // Codex takes an Enter straight after a burst of text for part of a paste
		s.Until(`^a +your prompt +unseen .*Your own answer`, "ls")
		work()
		s.Run("close", "a")
		s.Run("resume", "a")
		work()
		s.Run("close", "a")
		settled := rig.JSON[[]wire.Task](s.Rig, "history")
		// Claude Code states dollars only as it ends, so only a task that had a run to itself has them.
		priced := map[harness.Name][3]bool{harness.Pi: {true, true, true}, harness.Claude: {false, false, true}, harness.OpenCode: {true, true, true}}[s.harness]
		for i, task := range settled {
			if task.Tokens == nil || *task.Tokens != 2*(agents.InputTokens+agents.OutputTokens) || (task.CostUSD != nil) != priced[i] {
				s.t.Errorf("task %d has the wrong usage:\n%s", i, s.Run("history"))
			}
		}
	})
}
