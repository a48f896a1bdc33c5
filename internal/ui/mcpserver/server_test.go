package mcpserver_test

import (
	"context"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"shepherd/internal/testing/rig"
	"shepherd/internal/wire"
)

func TestToolsFollowTheRole(t *testing.T) {
	const (
		basic = "ask done inbox reply send status"
		all   = "accept ask cancel close delegate diff done grep history inbox land read reply restart result run send spawn stack status transcript wait"
	)
	r := newRig(t)
	for a, want := range map[*agent]string{outsider(t, r): all, child(t, r, "kid"): basic, child(t, r, "boss", "--lead"): all} {
		var names []string
		for _, tool := range a.tools() {
			names = append(names, tool.Name)
		}
		if slices.Sort(names); strings.Join(names, " ") != want {
			t.Errorf("tools = %q, want %s", names, want)
		}
	}
}

func TestSchemasAreFlatAndLookingCreatesNothing(t *testing.T) {
	r := newRig(t)
	a := outsider(t, r)
	for _, tool := range a.tools() {
		var schema struct {
			Properties map[string]struct {
				Type, Description string
				Items             struct{ Type string }
			}
		}
		data, _ := json.Marshal(tool.InputSchema)
		must(t, json.Unmarshal(data, &schema))
		for name, p := range schema.Properties {
			if !slices.Contains([]string{"string", "boolean", "integer", "arraystring"}, p.Type+p.Items.Type) || p.Description == "" {
				t.Errorf("%s's %s is %+v", tool.Name, name, p)
			}
		}
	}
	a.call("status", nil, `^You are lead-\w+, in herd default\. Children: 0\.$`)
	a.call("wait", nil, "no task")
	must(t, a.Close())
	if _, err := os.Stat(string(r.Home)); err == nil {
		t.Error("the home was created")
	}
}

func TestLeadAndChildTalk(t *testing.T) {
	r := newRig(t)
	lead, kid := outsider(t, r, "--name", "boss"), child(t, r, "kid")
	lead.call("delegate", arguments{"child": "kid", "text": "map the auth flow"}, "^Task shepherd-task-")
	kid.call("inbox", nil, `(?s)^task \S+ from boss;.*\n  map the auth flow$`)
	kid.call("ask", arguments{"to": "parent", "text": "Which flag?"}, "End your turn")
	kid.refuses("done", arguments{"text": "early"}, "still pending")
	lead.call("wait", nil, `You are needed: kid asks: "Which flag\?"`)
	lead.call("status", arguments{"child": "kid"}, `task \S+ waiting`)
	lead.call("inbox", nil, "^question .*\n  Which flag")
	lead.call("inbox", nil, "^still unanswered: question ")
	lead.call("reply", arguments{"to": "kid", "text": "auth_v2"}, "^The reply ")
	kid.call("inbox", arguments{"peek": true}, "auth_v2")
	kid.call("inbox", nil, "auth_v2")
	kid.call("inbox", nil, "^No unread")
	kid.call("send", arguments{"to": "parent", "text": "nearly"}, "^The note ")
	lead.call("wait", arguments{"timeout": "10ms"}, "^Timed out.*\n== kid running")
	kid.call("done", arguments{"text": "behind auth_v2", "status": "blocked"}, "settled as blocked")
	lead.call("wait", arguments{"tasks": []string{"kid"}}, "^== kid blocked .*\nbehind auth_v2$")
	lead.call("inbox", nil, `^note \S+ from kid\n  nearly$`)
	lead.call("wait", nil, "no task")
}

func TestQuestionEndsAWaitInProgress(t *testing.T) {
	r := newRig(t)
	lead := child(t, r, "boss", "--lead")
	lead.call("run", arguments{"name": "kid", "command": shell(`shepherd wait boss --state idle; shepherd done "$(shepherd ask parent Which? --wait)"`)}, "^Task ")
	lead.call("wait", nil, `kid asks: "Which\?"`)
	lead.call("reply", arguments{"to": "kid", "text": "that one"}, "")
	lead.call("wait", nil, "^== kid completed .*\nthat one$")
}

func TestLaunchReadAskCancelClose(t *testing.T) {
	r := newRig(t)
	lead := outsider(t, r)
	lead.call("spawn", arguments{"name": "oracle", "command": shell(`echo ready; shepherd recv; shepherd reply "$(shepherd inbox | grep -o 'shepherd-message-[a-z0-9]*' | head -n1)" 42; cat`)}, `^Started oracle`)
	lead.call("ask", arguments{"to": "oracle", "text": "How many?", "wait": true}, "^reply .*\n  42$")
	lead.call("inbox", nil, "^No unread")
	lead.call("read", arguments{"child": "oracle"}, "^ready\n")
	lead.refuses("ask", arguments{"to": "oracle", "text": "And?", "wait": true, "deadline": "10ms"}, "before the deadline")
	lead.call("run", arguments{"name": "slow", "command": []string{"sleep", "600"}}, "slow running")
	lead.call("run", arguments{"name": "next", "command": []string{"true"}, "after": []string{"slow"}}, "next queued")
	lead.refuses("result", arguments{"task": "slow"}, "still running")
	lead.call("status", nil, "(?s)Children: 3.*oracle.*slow")
	lead.call("cancel", arguments{"task": "slow"}, "slow cancelled")
	lead.call("wait", nil, "(?s)slow cancelled.*next blocked")
	lead.call("close", arguments{"child": "oracle"}, "^Closed")
	lead.call("status", arguments{"child": "oracle"}, "^agent exited")
}

func TestBadCallsAreToolErrors(t *testing.T) {
	r := newRig(t)
	a := outsider(t, r)
	a.refuses("done", arguments{"text": "x"}, "only inside a child")
	a.refuses("send", arguments{"to": "nobody", "text": "x"}, `no child named "nobody"`)
	a.refuses("send", arguments{"to": "shepherd"}, "text")
	a.refuses("run", nil, "nothing to do")
	a.refuses("run", arguments{"command": []string{"true"}, "text": "x"}, "leave one of the two out")
	a.refuses("run", arguments{"command": "true"}, "array")
	a.refuses("run", arguments{"command": []string{"true"}, "timeout": "5"}, "with its unit")
	a.refuses("spawn", arguments{"name": "a b", "command": []string{"true"}}, "not a valid name")
	a.refuses("read", arguments{"child": "x", "lines": -1}, "minimum")
	a.refuses("status", arguments{"chlid": "x"}, "chlid")
	if result := r.Try("mcp", "--name", "parent"); result.Status != wire.StatusUsage {
		t.Errorf("a reserved name gave %+v", result)
	}
}

func TestOwnersAreApartAndANamedOneLasts(t *testing.T) {
	r := newRig(t)
	named := outsider(t, r, "--name", "boss")
	named.call("run", arguments{"command": []string{"echo", "mine"}}, "")
	must(t, named.Close())
	outsider(t, r).call("wait", nil, "no task")
	if got := r.Run("wait"); got != "" {
		t.Errorf("the person got %q", got)
	}
	outsider(t, r, "--name", "boss").call("wait", nil, "completed .*\nmine")
}

func TestWorkPassesToThePersonWhenTheAgentLeaves(t *testing.T) {
	for how, leave := range map[string]func(*agent) error{
		"hangs up":  func(a *agent) error { return a.Close() },
		"signalled": func(a *agent) error { return a.server.Process.Signal(syscall.SIGTERM) },
	} {
		t.Run(how, func(t *testing.T) {
			r := newRig(t)
			a := outsider(t, r)
			a.call("run", arguments{"name": "kid", "command": shell("read -r _; echo yours")}, "")
			waiting, giveUp := context.WithCancel(t.Context())
			go func() {
				_, _ = a.CallTool(waiting, &mcp.CallToolParams{Name: "wait", Arguments: arguments{"patient": true}})
			}()
			a.call("status", nil, "kid")
			defer giveUp()
			if how == "hangs up" {
				giveUp() // the SDK's client would not close before the answer
			}
			must(t, leave(a))
			r.Until(`"parent":"shepherd"`, "status", "kid", "--json")
			r.Run("keys", "kid", "Enter")
			if got := rig.JSON[[]wire.Task](r, "wait", "--patient"); len(got) != 1 || !strings.Contains(got[0].Result, "yours") {
				t.Errorf("the person got %+v", got)
			}
		})
	}
}
