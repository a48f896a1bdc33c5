package mcpserver_test

import (
	"strings"
	"testing"

	"shepherd/internal/testing/rig"
)

// withNews leaves the owner boss a note and an outcome.
func withNews(t *testing.T, r *rig.Rig) {
	t.Helper()
	boss := outsider(t, r, "--name", "boss")
	boss.call("run", arguments{"name": "kid", "command": shell("shepherd send parent the-note; shepherd done the-result")}, "")
	r.Until("completed", "status", "kid")
	must(t, boss.Close())
}

func TestUnreadAnswersStayForTheNextServer(t *testing.T) {
	for how, abandon := range map[string]func(c *rawClient, request string){
		"closes first": func(c *rawClient, request string) {
			_ = c.answers.Close()
			_, _ = c.requests.WriteString(request)
			c.endInput()
		},
		"closes after": func(c *rawClient, request string) {
			c.write(request)
			c.awaitAnswer()
			_ = c.answers.Close()
			c.endInput()
		},
		"stops reading": func(c *rawClient, request string) { c.write(request); c.awaitAnswer(); c.endInput() },
		"terminates":    func(c *rawClient, request string) { c.write(request); c.awaitAnswer(); c.terminate() },
		"cancels": func(c *rawClient, request string) {
			c.write(request)
			c.awaitAnswer()
			c.write(cancellation(1))
			c.expect("the-")
			c.endInput()
		},
	} {
		t.Run(how, func(t *testing.T) {
			r := newRig(t)
			withNews(t, r)
			for _, over := range []link{pipes, twoSockets, oneSocket} {
				for _, request := range []string{toolCall(1, "inbox", nil), toolCall(1, "wait", nil)} {
					c := rawOutsider(t, r, over, "--name", "boss")
					abandon(c, request)
					c.awaitExit()
				}
			}
			next := outsider(t, r, "--name", "boss")
			next.call("inbox", nil, "the-note")
			next.call("wait", nil, "the-result")
		})
	}
}

func TestUnreadResultAndReplyPassToThePerson(t *testing.T) {
	r := newRig(t)
	r.Run("spawn", "oracle", "--", "sh", "-c", `shepherd recv; shepherd reply "$(shepherd inbox | grep -o 'shepherd-message-[a-z0-9]*' | head -n1)" the-reply; cat`)
	for _, request := range []string{toolCall(2, "result", arguments{"task": "kid"}), toolCall(2, "ask", arguments{"to": "oracle", "text": "Well?", "wait": true})} {
		c := rawOutsider(t, r, pipes)
		c.write(toolCall(1, "run", arguments{"name": "kid", "command": []string{"echo", "the-result"}}))
		c.expect("Task ")
		r.Until("completed", "status", "kid")
		c.write(request)
		c.awaitAnswer()
		c.endInput()
		c.awaitExit()
		if got := r.Run("wait"); !strings.Contains(got, "the-result") {
			t.Errorf("after %sthe person's wait gave %q", request, got)
		}
	}
	if got := r.Run("inbox"); !strings.Contains(got, "the-reply") {
		t.Errorf("the person's inbox has %q", got)
	}
}

func TestCancelledPageOfMailComesAgain(t *testing.T) {
	r := newRig(t)
	c := rawOutsider(t, r, pipes)
	c.write(toolCall(1, "run", arguments{"name": "kid", "command": []string{"shepherd", "send", "parent", "start " + longText}}))
	c.expect("Task ")
	r.Until("completed", "status", "kid")
	c.write(toolCall(2, "inbox", nil))
	c.awaitAnswer()
	c.write(cancellation(2))
	c.expect("start ")
	c.write(toolCall(3, "inbox", nil))
	c.expect("start ")
	c.write(toolCall(4, "inbox", nil))
	c.expect("goes on")
}

func TestAnswerThatWasReadDoesNotComeAgain(t *testing.T) {
	for _, over := range []link{pipes, twoSockets, oneSocket} {
		t.Run(string(over), func(t *testing.T) {
			r := newRig(t)
			withNews(t, r)
			c := rawOutsider(t, r, over, "--name", "boss")
			for _, step := range [][2]string{{"wait", "the-result"}, {"wait", "no task"}, {"inbox", "the-note"}, {"inbox", "No unread"}} {
				c.write(toolCall(1, step[0], nil))
				c.expect(step[1])
			}
			c.write(toolCall(1, "send", arguments{"to": "shepherd", "text": "write back"}))
			c.expect("The note")
			r.Run("send", "boss", "another")
			c.write(toolCall(1, "inbox", nil))
			c.expect("another")
			r.Until("delivered", "sent")
		})
	}
}

func TestAnswersReadAfterTheEndOfInputCount(t *testing.T) {
	r := newRig(t)
	withNews(t, r)
	c := rawOutsider(t, r, pipes, "--name", "boss")
	c.write(toolCall(1, "wait", nil) + toolCall(2, "inbox", nil))
	c.endInput()
	c.expect("the-")
	c.expect("the-")
	c.awaitExit()
	next := outsider(t, r, "--name", "boss")
	next.call("wait", nil, "no task")
	next.call("inbox", nil, "No unread")
}
