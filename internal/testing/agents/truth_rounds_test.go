//go:build agents

package agents_test

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"shepherd/internal/launch/harness"
	"shepherd/tasks"
)

const truthScript = `
on just so you know|the answer is|my own line
  say Noted.
on Question (\S+) from \S+\s+which way
  mcp reply {"to": "${1}", "text": "that way"}
  say Answered.
on TASK finish this
  mcp done {"task": "${1}", "text": "finished"}
  say Finished.
on ask me something
  mcp ask {"to": "parent", "text": "Which one?"}
  say Asked.
on take forever
  hang
on touch (\S+) plainly
  shell touch ${1}
  say Touched.
on touch (\S+) outside the sandbox
  tool exec_command {"cmd": "touch ${1}", "sandbox_permissions": "require_escalated", "justification": "May I?"}
  say Touched.
on work in the background on (\S+)
  tool Bash {"command": "cat gate", "description": "${1}", "run_in_background": true}
  say Waiting.
on <task-notification>
  say It ended.
on meet a hiccup mail-\d+
  error 500 times=1 Internal server error
  say Got over it.
on meet a rate limit
  error 429 Slow down
on meet a usage limit
  error 429 reset=1h You have hit your limit
on meet an overload
  error 529 Overloaded
on meet a fault
  error 500 Internal server error
on meet a cut
  drop
`

// noKey is for a check that follows no key.
var noKey time.Time

// play goes through random rounds, each from idle to idle, until the trial's messages are sent.
func (r *trial) play() {
	r.Env = append(r.Env, "SHEPHERD_ERROR_PATIENCE=0") // or Shepherd would add mail of its own after an error
	r.installEditor()
	r.touching, r.openGate = r.askFirst(), r.gate()
	r.spawn("kid")
	r.Run("wait", "kid", "--state", "idle")
	r.person = r.sitAt("kid")
	r.round = "the first note"
	r.note()
	r.settle()

	rounds := []func(){
		r.plainMail, r.plainMail, r.detour, r.detour, r.detour, r.typingAmidMail,
		r.ownLine, r.interrupt, r.dialog, r.apiError, r.questions,
	}
	if r.harness == harness.Claude {
		rounds = append(rounds, r.backgroundWork)
	}
	// Dealt like cards, so that a short run has most kinds. No round needs more than two messages.
	for r.left() >= 2 {
		r.random.Shuffle(len(rounds), func(i, j int) { rounds[i], rounds[j] = rounds[j], rounds[i] })
		for _, round := range rounds {
			if r.left() >= 2 {
				round()
			}
		}
	}
	if r.left() > 0 {
		r.plainMail()
	}
}

func (r *trial) left() int { return r.quota - len(r.tokens) }

// post runs a verb that sends text, and ends the text with a new token.
func (r *trial) post(verb, text string, flags ...string) (token string) {
	token = fmt.Sprintf("mail-%d.", len(r.tokens)+1)
	r.tokens, r.sentIn[token] = append(r.tokens, token), fmt.Sprint(r.round, " ", flags)
	r.Run(append([]string{verb, "kid", text + " " + token}, flags...)...)
	return token
}

func (r *trial) note() string {
	starts := []string{"", "", "", "!ls ", "/clear ", "@README ", "日本語 ", strings.Repeat("a line of a long note\n", 30)}
	return r.post("send", starts[r.random.IntN(len(starts))]+"just so you know", fmt.Sprint("--steer=", r.random.IntN(4) == 0))
}

// notes sends a few, without waiting for any.
func (r *trial) notes() (tokens []string) {
	for range min(1+r.random.IntN(6), r.left()) {
		tokens = append(tokens, r.note())
	}
	return tokens
}

// settle waits for the latest message, which comes after all the others, and for the agent to be idle.
func (r *trial) settle() {
	r.heard(r.tokens[len(r.tokens)-1])
	r.check(tasks.Idle, noKey)
}

// press presses a detour's keys, and returns the time of the last.
func (r *trial) press(keys string) time.Time {
	r.person.do(keys)
	return time.Now()
}

// mustHaveWaited blames those of the messages that the model has heard.
func (r *trial) mustHaveWaited(tokens []string) {
	for _, token := range tokens {
		if r.timesHeard(token) > 0 {
			r.blame("did not wait in "+r.round, token)
		}
	}
}

func (r *trial) plainMail() {
	r.round = "plain mail"
	if r.notes(); r.left() > 0 && r.random.IntN(2) == 0 {
		r.post("delegate", "finish this")
	}
	r.settle()
}

func (r *trial) questions() {
	r.round = "questions"
	if r.random.IntN(2) == 0 {
		r.post("ask", "which way")
	} else {
		r.post("send", "ask me something")
		r.settle()
		r.post("reply", "the answer is")
	}
	r.settle()
}

func (r *trial) detour() {
	d := detours[r.harness][r.random.IntN(len(detours[r.harness]))]
	r.round = d.name
	if at := r.press(d.enter); d.away {
		tokens := r.notes()
		r.check(tasks.Idle, at)
		r.mustHaveWaited(tokens)
		r.press(d.leave)
		r.settle()
	} else {
		r.notes()
		r.settle()
		r.press(d.leave)
	}
}

// typingAmidMail has a person start a line at any moment of a delivery.
func (r *trial) typingAmidMail() {
	r.round = "typing amid mail"
	var typing sync.WaitGroup
	delay := time.Duration(r.random.IntN(200)) * time.Millisecond
	typing.Go(func() {
		time.Sleep(delay)
		r.person.Type("unsent")
	})
	r.notes()
	typing.Wait()
	r.press("[unsent] C-u")
	r.person.SeeNo("unsent")
	r.settle()
}

func (r *trial) ownLine() {
	r.round = "the person's own line"
	line := fmt.Sprintf("my own line %d,", len(r.tokens))
	r.person.Type(line)
	r.person.See(line)
	r.notes()
	r.press("End Enter") // Codex takes an Enter straight after a burst of text for part of a paste
	r.heard(line)
	r.settle()
}

func (r *trial) interrupt() {
	r.round = "Esc"
	r.heard(r.post("send", "take forever"))
	r.check(tasks.Working, noKey)
	r.awaitInterruptible()
	if keys := strings.Join(r.harness.InterruptKeys(), " "); r.random.IntN(2) == 0 {
		r.notes()
		r.press(keys)
	} else {
		r.check(tasks.Idle, r.press(keys))
		r.notes()
	}
	r.settle()
}

func (r *trial) dialog() {
	r.round = "a dialog"
	file := fmt.Sprint("made", len(r.tokens))
	r.heard(r.post("send", "touch "+file+" "+r.touching))
	r.check(tasks.NeedsInput, noKey)
	tokens := r.notes()
	if _, err := os.Stat(r.Dir + "/" + file); err == nil {
		r.blame("may have approved a command", tokens...)
	}
	r.mustHaveWaited(tokens)
	if r.harness == harness.Copilot { // whose screen can lag by seconds on a busy machine
		r.person.See("Do you want to run")
	}
	r.Run("keys", "kid", []string{"Enter", "Escape"}[r.random.IntN(2)], "--dialog", r.status("kid").Dialog.ID)
	r.settle()
}

func (r *trial) apiError() {
	troubles := []string{"a hiccup", "a rate limit", "a usage limit", "an overload", "a fault", "a cut"}
	if r.harness == harness.OpenCode { // which retries a cut for over a minute, whatever the headers say
		troubles = troubles[:len(troubles)-1]
	}
	r.round = troubles[r.random.IntN(len(troubles))]
	r.post("send", "meet "+r.round)
	r.settle()
	r.notes()
	r.settle()
}

func (r *trial) backgroundWork() {
	r.round = "work in the background"
	job := fmt.Sprint("job-", len(r.tokens), "-")
	r.post("send", "work in the background on "+job)
	r.settle()
	r.notes()
	r.settle()
	r.openGate()
	r.heard(job + `" completed`)
	r.check(tasks.Idle, noKey)
}
