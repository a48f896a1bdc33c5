//go:build agents

package agents_test

import (
	"fmt"
	"testing"

	"shepherd/internal/launch/harness"
)

func TestEveryMakersAgentAsksAndAnswersAnother(t *testing.T) {
	s := newStage(t, harness.Pi, `
on TASK Put a question to (\w+)
  shell shepherd ask ${2} 'Who is there?'
  say Asked.
on Question (\S+) from (\w+):\s+Who is there
  shell shepherd reply ${1} 'Hello ${2}'
  say Answered.
on Reply \S+ from (\w+) to your question \S+\s+Hello (\w+)
  shell shepherd done '${1} greeted ${2}'
  say Finished.`)
	ring := everyAgent()
	for _, name := range ring {
		s.spawn(string(name), "--harness", string(name))
		s.Run("wait", string(name), "--state", "idle")
	}
	for i, asker := range ring {
		next := ring[(i+1)%len(ring)]
		s.Run("delegate", string(asker), "Put a question to "+string(next))
		s.want(s.Run("wait", string(asker)), fmt.Sprintf("^%s greeted %s$", next, asker))
	}
}
