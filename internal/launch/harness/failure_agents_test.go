//go:build agents

package harness

import (
	"math"
	"os"
	"strings"
	"testing"

	"shepherd/tasks"
)

func TestErrorIsRecordedAndCleared(t *testing.T) {
	eachHarness(t, "on go wrong\n fail made-up trouble\non go right\n say Fine.", func(s *stage) {
		a := s.launch(Request{Prompt: "go wrong"})
		a.await("error")
		a.follow(func(a tasks.Activity) bool { return strings.Contains(a.Error, "made-up trouble") })
		a.submit("go right")
		a.follow(func(a tasks.Activity) bool { return a.Response == "Fine." && a.Error == "" })
	})
}

func TestCostAddsUpAcrossNewConversationsAndResume(t *testing.T) {
	eachHarness(t, `on say (\w+)`+"\n say ${1}", func(s *stage) {
		models, err := os.ReadFile(s.home + "/.pi/agent/models.json")
		must(s.T, err)
		writeFile(s.T, s.home+"/.pi/agent/models.json",
			strings.ReplaceAll(string(models), `"reasoning":true`, `"cost":{"input":3,"output":15,"cacheRead":0,"cacheWrite":0}`))
		a := s.launch(Request{Prompt: "say one"})
		a.await("done")
		first := a.follow(responded("one", 1))
		a.submit(map[Name]string{Pi: "/new", Claude: "/clear"}[s.name])
		each := *a.follow(func(a tasks.Activity) bool { return a.Conversation != first.Conversation && a.CostUSD != nil }).CostUSD
		a.submit("say two")
		a.follow(responded("two", 2))
		a.stop()
		before := a.follow(func(a tasks.Activity) bool { return *a.CostUSD > each })

		b := s.launch(Request{Child: "again", Prompt: "say three", Resume: before.Conversation})
		b.activity = before
		b.follow(responded("three", 3))
		b.stop()
		total := *b.follow(func(a tasks.Activity) bool { return *a.CostUSD > *before.CostUSD }).CostUSD
		// Claude Code also pays for a title, at most once in each conversation.
		if last := total - *before.CostUSD; last > each*1.01 || s.name == Pi && math.Abs(total-3*each) > 1e-9 {
			s.Errorf("one turn cost %v, two %v and three %v", each, *before.CostUSD, total)
		}
	}, Pi, Claude)
}
