//go:build agents

package agents_test

import (
	"os"
	"strings"
	"testing"

	"shepherd/internal/launch/harness"
)

func TestTheDashboardShowsAndAnswersAWideDialog(t *testing.T) {
	command := "touch first" + strings.Repeat(" between-the-ends", 8) + " made"
	script := `
on TASK touch it plainly
  shell ` + command + `
  say Touched.
on TASK touch it outside the sandbox
  tool exec_command {"cmd": "` + command + `", "sandbox_permissions": "require_escalated", "justification": "May I?"}
  say Touched.
`
	eachHarness(t, script, func(s *stage) {
		how := s.askFirst()
		s.spawn("kid", "--size", "170x40")
		s.Run("delegate", "kid", "touch it "+how)
		s.Run("wait", "kid", "--state", "needs_input")
		// The dashboard refuses a digit for a dialog that has grown since it was shown.
		s.Until(`(?i)esc(ape)?( to|/\S+)? cancel|\(esc\)|enter confirm`, "read", "kid")
		person := s.Terminal(80, 24, "shepherd", "top")
		if s.harness == harness.Pi || s.harness == harness.OpenCode { // whose choices have no digits
			person.See(`(?s)touch first(\s+between-the-ends){8}\s+made.*(Allow once|Yes)`)
			return
		}
		shown := person.See(`1-\d choose`)
		s.t.Log(shown)
		s.want(shown, `(?s)touch first(\s+between-the-ends){8}\s+made.*1\. `)
		person.Press("1")
		s.Run("wait", "kid", "--output", "Touched")
		_, err := os.Stat(s.Dir + "/made")
		s.must(err)
	}, append(harness.Names(), harness.Gemini)...)
}
