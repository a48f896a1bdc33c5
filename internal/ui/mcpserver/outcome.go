package mcpserver

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"shepherd/internal/client"
	"shepherd/internal/text/plain"
	"shepherd/internal/ui/present"
	"shepherd/internal/ui/session"
	"shepherd/internal/wire"
)

const maxHeading = 1000

func (s *server) addOutcomeTools() {
	add(s, mcp.Tool{Name: "wait", Description: "Wait for tasks to settle, and get their results. After a failed check, the result has the end of its output. " +
		"It returns sooner if you are asked a question, if a child needs a person, or after 50 seconds; the tasks go on, so do what it says and call it again."}, s.wait)
	add(s, mcp.Tool{Name: "result", Description: "Get one settled task's result, a page at a time if it is long. " +
		"After a failed check, it has the end of the check's output. Does not wait."}, s.result)
	add(s, mcp.Tool{Name: "read", Annotations: readOnly(), Description: "Read a child's terminal as plain text: its screen, or its last lines. " +
		"Use it for a command's output or to see why a child is stuck, not to poll."}, s.read)
}

type waitArguments struct {
	Tasks    []string `json:"tasks,omitempty" jsonschema:"Task ids, or children's names for their latest tasks. Default: all of yours whose results you have not had."`
	Any      bool     `json:"any,omitempty" jsonschema:"Return once the first has settled."`
	FailFast bool     `json:"fail_fast,omitempty" jsonschema:"Return once the first has not completed. The others go on."`
	Timeout  string   `json:"timeout,omitempty" jsonschema:"Return after this long, such as 10s. The default and the limit is 50s."`
	Patient  bool     `json:"patient,omitempty" jsonschema:"Keep waiting through questions and dialogs, as when a person is seeing to one."`
}

func (s *server) wait(ctx context.Context, a waitArguments) (string, error) {
	timeout, err := parseSpan("timeout", a.Timeout)
	if err != nil {
		return "", err
	}
	var waited session.Waited
	err = s.block(ctx, min(cmp.Or(timeout, longestBlock), longestBlock), func(ctx context.Context, timeout time.Duration) (err error) {
		waited, err = s.Wait(ctx, session.Wait{Refs: a.Tasks, Any: a.Any, FailFast: a.FailFast, Patient: a.Patient, Timeout: timeout})
		return err
	})
	switch {
	case len(waited.IDs) == 0:
		return "You have no task to wait for. Any messages for you are in inbox.", err
	case wire.StatusOf(err) == wire.StatusTimeout:
		return s.progress(ctx, waited.IDs)
	case err != nil:
		return "", err
	case waited.Needed != "":
		return "You are needed: " + shorten(waited.Needed, partSize) + "\nAnswer a question with the reply tool (inbox has its whole text). " +
			"Only a person can open a child, so tell them of a dialog. Then call wait again.", nil
	case len(waited.Tasks) == 1:
		return s.showResult(ctx, waited.Tasks[0], 0)
	default:
		return s.showOutcomes(ctx, waited.Tasks), nil
	}
}

func (s *server) progress(ctx context.Context, ids []string) (string, error) {
	awaited, err := client.Call(ctx, s.Within(shortPatience), wire.Tasks, wire.TasksRequest{Only: ids})
	var p page
	if s.queueIsPaused(ctx) {
		p.note("Timed out. %s If your tasks are held by it, say so and end your turn, rather than call wait again and again.", pausedNote)
	} else {
		p.note("Timed out, and the work goes on. Call wait again; result gives any that has settled.")
	}
	for _, t := range awaited {
		if !p.add(heading(t)) {
			p.note("[and more: status lists them]")
			break
		}
	}
	return p.String(), err
}

const pausedNote = "The queue is paused: no task starts until a person runs: shepherd queue continue."

func (s *server) queueIsPaused(ctx context.Context) bool {
	paused, _ := client.Call(ctx, s.Within(shortPatience), wire.Paused, wire.Scope{})
	return len(paused) > 0
}

// heading is an outcome without its result.
func heading(t wire.Task) string {
	t.Result, t.Reason, t.Changes = "", shorten(t.Reason, maxHeading), shorten(t.Changes, maxHeading)
	return present.Outcome(t)
}

// showOutcomes collects only the outcomes that it shows whole.
func (s *server) showOutcomes(ctx context.Context, outcomes []wire.Task) string {
	// What was had before goes last, so that the same call again makes headway.
	var fresh, had, shown []wire.Task
	for _, t := range outcomes {
		if t.Collected {
			had = append(had, t)
		} else {
			fresh = append(fresh, t)
		}
	}
	var p page
	left := 0
	for _, t := range append(fresh, had...) {
		if p.add(present.Outcome(t)) {
			shown = append(shown, t)
		} else if !p.add(fmt.Sprintf("%s\n[its %d bytes do not fit here: call result for this task]", heading(t), len(t.Result))) && !t.Collected {
			left++
		}
	}
	if left > 0 {
		p.note("[%d more have settled: call wait again]", left)
	}
	s.collect(ctx, shown...)
	return p.String()
}

// collect marks outcomes as seen once the client has read the answer.
func (s *server) collect(ctx context.Context, outcomes ...wire.Task) {
	callOf(ctx).OnRead = func() { _ = s.Collect(s.working, outcomes...) } // at worst they are shown again
}

type resultArguments struct {
	Task   string `json:"task" jsonschema:"The task's id, or a child's name for its latest task."`
	Offset int    `json:"offset,omitempty" jsonschema:"Where to go on, if the last answer was cut short."`
}

func (s *server) result(ctx context.Context, a resultArguments) (string, error) {
	t, err := client.Call(ctx, s.Client, wire.Result, wire.Ref{Ref: a.Task})
	if err != nil {
		return "", err
	}
	if !t.State.Settled() {
		return "", fmt.Errorf("%s's task is still %s; call wait for it", t.Child, t.State)
	}
	return s.showResult(ctx, t, a.Offset)
}

// showResult collects the outcome with its last page.
func (s *server) showResult(ctx context.Context, t wire.Task, offset int) (string, error) {
	head := strings.TrimSpace(heading(t)+"\n"+present.Cut(t)) + "\n"
	part, last, err := pageAt(t.Result, offset, pageSize-len(head), "result for "+t.ID)
	if last {
		s.collect(ctx, t)
	}
	return head + part, err
}

type readArguments struct {
	Child string `json:"child" jsonschema:"The child's name or id."`
	Lines int    `json:"lines,omitempty" jsonschema:"The last so many lines, with those that scrolled away. Default: the screen."`
	Skip  int    `json:"skip,omitempty" jsonschema:"Leave out so many bytes at the end, if the last answer was cut short."`
}

func (s *server) read(ctx context.Context, a readArguments) (string, error) {
	child, err := s.Child(ctx, a.Child)
	if err != nil || !child.Started() {
		return child.Name + " has not run, so it has no screen.", err
	}
	whole, err := s.Host.Child(child.ID).Read(a.Lines)
	text := prefix(whole, max(len(whole)-a.Skip, 0))
	if len(text) <= pageSize {
		return cmp.Or(text, "[nothing]"), err
	}
	// The end is the news, so that is what is kept.
	from := len(prefix(text, len(text)-pageSize))
	if lineEnd := strings.IndexByte(text[from:from+pageSize/2], '\n'); lineEnd >= 0 {
		from += lineEnd + 1
	}
	return fmt.Sprintf("[%d bytes come before this: call read again with skip %d]\n%s", from, len(whole)-from, text[from:]), err
}

func (s *server) cancelIn(ctx context.Context, given []string) (string, error) {
	states, err := session.ParseStates("cancel", given, session.OpenStates())
	if err != nil {
		return "", err
	}
	cancelled, err := client.Call(ctx, s.Client, wire.CancelIn, states)
	return "Cancelled " + plain.Count(len(cancelled), "task") + ".", err
}
