//go:build agents

package agents_test

import (
	"testing"

	"shepherd/internal/launch/harness"
)

func TestScriptedErrorsEndATurnUntilTheyPass(t *testing.T) {
	const script = `
on meet a hiccup
  error 500 times=1 Internal server error
  say Got over the hiccup.
on meet a rate limit
  error 429 retry-after=1s Slow down
on meet a usage limit
  error 429 reset=1h You have hit your limit
on meet an overload
  error 529 Overloaded
on meet a fault
  error 500 Internal server error
on meet a cut
  drop
  say Back again.
`
	eachHarness(t, script, func(s *stage) {
		s.spawn("kid")
		s.Run("send", "kid", "meet a hiccup")
		s.Run("wait", "kid", "--output", "Got over the hiccup")
		s.Run("wait", "kid", "--state", "idle")
		for _, trouble := range []string{"a rate limit", "a usage limit", "an overload", "a fault", "a cut"} {
			if trouble == "a cut" && s.harness == harness.OpenCode { // which retries that for over a minute
				return
			}
			before := len(s.model.Requests())
			s.Run("send", "kid", "meet "+trouble)
			s.heard("meet " + trouble)
			s.Run("wait", "kid", "--state", "idle")
			if report := s.report("kid"); report.TurnEnd != "error" {
				s.t.Errorf("after %s: %+v", trouble, report)
			} else {
				s.t.Logf("%s, after %d requests: %q", trouble, len(s.model.Requests())-before, report.Text)
			}
		}
		s.model.Recover()
		s.Run("send", "kid", "try once more")
		s.Run("wait", "kid", "--output", "Back again")
	})
}

func TestScriptedBadKeyStopsAnAgent(t *testing.T) {
	eachHarness(t, "on meet a bad key\n error 401 invalid x-api-key", func(s *stage) {
		s.spawn("kid")
		s.Run("send", "kid", "meet a bad key")
		if s.harness == harness.Claude { // which reports it as a dialog
			s.Until(`^Dialog \d+ \(auth\): Invalid API key`, "status", "kid")
		} else {
			s.Until("kid stopped on an error", "inbox", "--peek")
		}
	})
}
