//go:build agents

package agents_test

import (
	"testing"
	"time"

	"shepherd/internal/launch"
	"shepherd/internal/launch/harness"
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
				s.Until(`task\.limited|"needs_input"`, "events")
				s.model.Recover()
				s.t.Log(s.Run("ls"))
				s.want(s.Run("wait", "a"), "morning")
				if n := s.timesHeard("Go on with task"); n != 1 {
					s.t.Errorf("it was told to go on %d times", n)
				}
			})
		})
	}
}

func TestAUsageLimitLastsUntilItsReset(t *testing.T) {
	eachHarness(t, "on TASK Work all night\nerror 429 reset=1h You have hit your limit", func(s *stage) {
		s.Run("run", "--name", "a", "--agent", "general-purpose", "Work all night")
		s.Until(`task\.limited`, "events")
		if left := time.Until(s.status("a").Task.RetryAt); left < 55*time.Minute || left > 65*time.Minute {
			s.t.Errorf("it goes on in %s", left)
		}
		s.Run("run", "--name", "b", "--agent", "general-purpose", "More")
		s.want(s.Run("why", "b"), "queued: a is limited")
	}, harness.Claude, harness.Codex)
}

func TestABadKeyStopsItsAccountAlone(t *testing.T) {
	eachHarness(t, "on TASK Work all night\nerror 401 The key has gone bad\non TASK Other work\nmcp done {\"task\": \"${1}\", \"text\": \"fine\"}", func(s *stage) {
		s.Run("run", "--name", "a", "--agent", "general-purpose", "Work all night")
		if result := s.Try("wait", "a"); result.Status != wire.StatusNeeded {
			s.t.Fatalf("%+v", result)
		}
		s.Run("run", "--name", "b", "--agent", "general-purpose", "Other work")
		s.want(s.Run("why", "b"), "queued: a stopped on an error: .*(gone bad|401|/login)")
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
		s.Until("my own prompt", "read", "a")
		s.Run("keys", "a", "Enter")
		s.Until(`^a +your prompt +unseen .*Your own answer`, "ls")
		work()
		s.Run("close", "a")
		s.Run("resume", "a")
		work()
		s.Run("close", "a")
		s.t.Log(s.Run("history"))
		settled := rig.JSON[[]wire.Task](s.Rig, "history")
		for _, task := range settled {
			if task.Tokens == nil || *task.Tokens == 0 || *task.Tokens != *settled[0].Tokens || (task.CostUSD == nil) != (s.harness == harness.Codex) {
				s.t.Errorf("the usage differs:\n%s", s.Run("history"))
			}
		}
	})
}
