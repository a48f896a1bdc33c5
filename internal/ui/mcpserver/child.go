package mcpserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"shepherd/internal/client"
	"shepherd/internal/ui/present"
	"shepherd/internal/ui/session"
	"shepherd/internal/wire"
	"shepherd/mailbox"
	"shepherd/statusline"
	"shepherd/tasks"
)

const rowWidth = 200

func (s *server) addChildTools() {
	add(s, mcp.Tool{Name: "done", Description: "Settle the task that Shepherd gave you, with its result. Call it once, when the work is over: " +
		"ending your turn settles nothing. Whoever gave you the task sees only this text, so make it complete."}, s.done)
	add(s, mcp.Tool{Name: "send", Description: "Send a note that needs no answer, such as news of progress. " +
		"Says whether it was delivered, or why it is queued; a queued note goes by itself, so do not send it again."}, s.send)
	add(s, mcp.Tool{Name: "ask", Description: "Ask a question that you need answered before you can go on. " + s.afterAsking()}, s.ask)
	add(s, mcp.Tool{Name: "reply", Description: "Answer a question that was put to you. The asker waits until you do: a note or plain text is no answer."}, s.reply)
	add(s, mcp.Tool{Name: "inbox", Description: "Read your unread messages and notices, and list the questions that you have yet to answer. " +
		"Returns at once; do not call it in a loop."}, s.inbox)
	add(s, mcp.Tool{Name: "status", Annotations: readOnly(), Description: "Say what a child's process is doing, where its task stands and what it waits on. " +
		"With no child, list them all, a row each. Changes nothing."}, s.status)
}

func (s *server) afterAsking() string {
	if s.outside() {
		return "Set wait to get the reply, or read it later with inbox."
	}
	return "Then end your turn, and do not poll: the reply comes as a message that wakes you."
}

type doneArguments struct {
	Task   string `json:"task,omitempty" jsonschema:"The task's id, from the message that gave it to you. Default: the task in hand."`
	Text   string `json:"text,omitempty" jsonschema:"The result, or why there is none."`
	Status string `json:"status,omitempty" jsonschema:"completed (default), failed or blocked."`
	Force  bool   `json:"force,omitempty" jsonschema:"Complete it although a question of yours is unanswered."`
}

func (s *server) done(ctx context.Context, a doneArguments) (string, error) {
	t, err := client.Call(ctx, s.Client, wire.Done, tasks.Completion{
		Task: a.Task, State: cmp.Or(tasks.State(a.Status), tasks.Completed), Result: a.Text, Force: a.Force,
	})
	if t.Phase != "" {
		return fmt.Sprintf("Task %s is in phase %s. End your turn: if there is more to do, it comes back as a message.", t.ID, t.Phase), err
	}
	return fmt.Sprintf("Task %s is settled as %s. End your turn.", t.ID, t.State), err
}

type sendArguments struct {
	To    string `json:"to" jsonschema:"A child's name; parent for whoever gave you your task; or shepherd for the person."`
	Text  string `json:"text" jsonschema:"The message. The reader has none of your context."`
	Steer bool   `json:"steer,omitempty" jsonschema:"Reach a working agent in mid-turn, where it can be, instead of once it is idle."`
}

func (a sendArguments) letter() tasks.Letter {
	return tasks.Letter{To: a.To, Text: a.Text, Steer: a.Steer}
}

func receipt(m wire.Message) string {
	return fmt.Sprintf("The %s %s to %s is %s.", m.Kind, m.ID, m.To, present.Receipt(m))
}

func (s *server) send(ctx context.Context, a sendArguments) (string, error) {
	m, err := client.Call(ctx, s.Client, wire.Send, a.letter())
	return receipt(m), err
}

type replyArguments struct {
	To   string `json:"to" jsonschema:"The question's message id, or the name of the child that asked."`
	Text string `json:"text" jsonschema:"The answer."`
}

func (s *server) reply(ctx context.Context, a replyArguments) (string, error) {
	m, err := client.Call(ctx, s.Client, wire.Reply, tasks.Letter{To: a.To, Text: a.Text})
	return receipt(m), err
}

type askArguments struct {
	sendArguments
	Deadline string `json:"deadline,omitempty" jsonschema:"Give the question up after this long, such as 10m; your task then settles as blocked. Default: never."`
	Wait     bool   `json:"wait,omitempty" jsonschema:"Block for the reply, for up to 50 seconds."`
}

func (s *server) ask(ctx context.Context, a askArguments) (string, error) {
	deadline, err := parseSpan("deadline", a.Deadline)
	if err != nil {
		return "", err
	}
	began := time.Now()
	question, err := s.Ask(ctx, a.letter(), deadline, a.Wait)
	if err != nil {
		return "", err
	}
	text := receipt(question) + " End your turn now; the reply will wake you."
	if s.outside() {
		text = receipt(question) + " Call inbox later for the reply."
	}
	if !a.Wait {
		return text, nil
	}
	var answer wire.Answer
	err = s.block(ctx, max(longestBlock-time.Since(began), 1), func(ctx context.Context, timeout time.Duration) error {
		return useMail(ctx, s.Within(timeout), wire.AwaitReply, wire.Ref{Ref: question.ID}, func(got wire.Answer) (whole bool) {
			if answer = got; answer.Reply != nil {
				text, whole = s.showMail(ctx, wire.Mail{Messages: []wire.Message{*answer.Reply}}, false)
			}
			return whole
		})
	})
	switch {
	case wire.StatusOf(err) == wire.StatusTimeout:
		return "No reply yet. " + text, nil
	case err != nil:
		return "", err
	case answer.Reply == nil:
		return "", errors.New("the question was withdrawn, as its task has settled")
	case answer.State != mailbox.Answered:
		return "", errors.New(text)
	}
	return text, nil
}

type statusArguments struct {
	Child  string   `json:"child,omitempty" jsonschema:"A child's name or id. Leave it out to list them all."`
	State  []string `json:"state,omitempty" jsonschema:"List only those whose task or process is in one of these states, such as queued, failed or needs_input."`
	Offset int      `json:"offset,omitempty" jsonschema:"Where to go on, if the last answer was cut short."`
}

func (s *server) status(ctx context.Context, a statusArguments) (string, error) {
	states, err := session.ParseStates("status", a.State, session.RowStates())
	if err != nil {
		return "", err
	} else if states != nil && a.Child != "" {
		return "", errors.New("state narrows the list of all children; give it or child, not both")
	}
	text, err := s.describe(ctx, a.Child, states)
	if err == nil {
		text, _, err = pageAt(text, a.Offset, pageSize, "status")
	}
	return text, err
}

func (s *server) describe(ctx context.Context, ref string, states []tasks.State) (string, error) {
	if ref != "" {
		child, err := s.Child(ctx, ref)
		return present.Status(child), err
	}
	children, err := s.ChildrenIn(ctx, wire.Scope{}, states)
	rows := present.Arrange(children)
	present.ReadScreens(s.Host, rows)
	heading := fmt.Sprintf("You are %s, in herd %s. Children: %d.", s.self.Name, s.self.Herd, len(rows))
	if s.queueIsPaused(ctx) {
		heading += " " + pausedNote
	}
	lines := statusline.Rows(present.Glances(rows, time.Now(), false), rowWidth, statusline.Style{Format: statusline.Plain})
	return strings.Join(append([]string{heading}, lines...), "\n"), err
}
