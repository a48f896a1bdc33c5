//go:build agents

package agents_test

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"shepherd/internal/client"
	"shepherd/internal/launch/harness"
	"shepherd/internal/testing/agents"
	"shepherd/internal/wire"
	"shepherd/tasks"
)

// A trial is one child's part of TestTruth.
type trial struct {
	*stage
	random *rand.Rand
	person person
	quota  int
	round  string
	// touching is how this agent must run a command for a dialog to open.
	touching string
	openGate func()

	tokens         []string          // one in each message, in the order sent
	sentIn         map[string]string // for each token, the round and the flags
	mistyped       map[string]bool
	samples, wrong int
}

func newTrial(t *testing.T, name harness.Name, random *rand.Rand, quota int) *trial {
	return &trial{stage: newStage(t, name, truthScript), random: random, quota: quota, sentIn: map[string]string{}, mistyped: map[string]bool{}}
}

func (r *trial) lastRequest() (last agents.Request) {
	if requests := r.model.Requests(); len(requests) > 0 {
		last = requests[len(requests)-1]
	}
	return last
}

// check compares Shepherd's state with want, a second after the latest change: the
// model's last request, or a key pressed at the given time. It returns once the state is want.
func (r *trial) check(want tasks.ProcessState, keyAt time.Time) {
	for {
		last := r.lastRequest().At
		time.Sleep(time.Second - min(time.Since(last), time.Since(keyAt))) // the second is what is measured
		child, err := client.CallRunning(r.t.Context(), client.Client{Home: r.Home, Herd: "default"}, wire.Status, wire.Ref{Ref: "kid"})
		if r.must(err); r.lastRequest().At != last {
			continue
		}
		r.samples++
		if child.State == want {
			return
		}
		sampled := time.Now()
		ended := r.Try("wait", "kid", "--state", string(want), "--timeout", "20s")
		// Another request shows that the turn was not over: the agent was about to try again.
		if child.State == tasks.Working && r.lastRequest().At != last {
			continue
		}
		r.wrong++
		r.t.Logf("%s: %s and not %s, for %v more", r.round, child.State, want, time.Since(sampled).Round(time.Millisecond))
		if ended.Status != 0 {
			r.t.Fatal(ended.Err)
		}
		return
	}
}

// blame counts messages as typed where they should not be.
func (r *trial) blame(why string, tokens ...string) {
	for _, token := range tokens {
		if !r.mistyped[token] {
			r.mistyped[token] = true
			r.t.Errorf("%s %s; it was sent in %s", token, why, r.sentIn[token])
		}
	}
}

var (
	anyToken = regexp.MustCompile(`mail-\d+\.`)
	// Whole mail has lines of its own, or follows the words with which Claude Code passes on a hook's.
	wholeMail = regexp.MustCompile(`(?m)(?:^|additional context: )\[shepherd\] .*:\n(?:.+\n)*?.*(mail-\d+\.)\n\[shepherd\] .*(?:"|\.)$`)
)

// count reads the figures off the model's requests. A message counts as delivered
// only if it is in the last, which holds the conversation as the agent has kept it.
func (r *trial) count() figures {
	doubled := map[string]bool{}
	for _, request := range r.model.Requests() {
		times, whole := map[string]int{}, map[string]int{}
		for _, token := range anyToken.FindAllString(request.Heard, -1) {
			times[token]++
		}
		for _, match := range wholeMail.FindAllStringSubmatch(request.Heard, -1) {
			whole[match[1]]++
		}
		for token, n := range times {
			if doubled[token] = doubled[token] || n > 1; whole[token] < n {
				r.blame("was joined to other text", token)
			}
		}
		if strings.Contains(request.Heard, "unsent") {
			r.blame("was sent for the person", "a line")
		}
	}
	f := figures{sent: len(r.tokens), mistyped: len(r.mistyped), samples: r.samples, wrong: r.wrong}
	for _, token := range r.tokens {
		switch {
		case doubled[token]:
			f.doubled++
			r.t.Errorf("%s was doubled; it was sent in %s", token, r.sentIn[token])
		case strings.Contains(r.lastRequest().Heard, token):
			f.once++
		default:
			f.lost++
			r.t.Errorf("%s was lost; it was sent in %s", token, r.sentIn[token])
		}
	}
	return f
}
