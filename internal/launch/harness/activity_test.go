package harness

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"shepherd/tasks"
)

const claudeTranscript = `{"type":"user","message":{"content":"about an \"assistant\""}}
{"type":"assistant","message":{"id":"1","content":[{"text":"Looking."}],"usage":{"input_tokens":100,"output_tokens":1}}}
not JSON
{"type":"assistant","message":{"id":"1","content":[{"type":"tool_use"}],"usage":{"input_tokens":100,"output_tokens":20}}}
{"type":"assistant","isSidechain":true,"message":{"id":"2","usage":{"input_tokens":999}}}
{"type":"system","subtype":"compact_boundary"}
{"type":"assistant","message":{"id":"3","content":[{"text":"Found."}],"usage":{"input_tokens":5,"cache_creation_input_tokens":10,"cache_read_input_tokens":480,"output_tokens":5}}}
{"type":"assistant","message":{"id":"4","model":"<synthetic>","content":[{"text":"API Error"}]}}
`

const codexTranscript = `{"type":"response_item","payload":{"type":"function_call","name":"exec_command"}}
{"type":"token_usage_record","payload":{"usage":{"total_tokens":120}}}
{"type":"response_item","payload":{"type":"function_call_output"}}
{"type":"response_item","payload":{"type":"message","role":"assistant","content":[{"text":"Found."}]}}
{"type":"token_usage_record","payload":{"usage":{"total_tokens":500,"cached_input_tokens":480}}}
{"type":"response_item","payload":{"type":"message","role":"assistant","content":[{"text":"Summary"}]},"metadata":{"compaction_output":true}}
{"type":"compacted","payload":{}}
`

func TestCatchUpCountsTheSameWhereverItPauses(t *testing.T) {
	for name, c := range map[Name]struct {
		transcript string
		want       Counts
	}{
		Claude: {claudeTranscript, Counts{Tokens: 140, Compactions: 1}},
		Codex:  {codexTranscript, Counts{Turns: 2, ToolUses: 1, Tokens: 140, Compactions: 1}},
	} {
		path := t.TempDir() + "/transcript"
		for pause := 0; pause < len(c.transcript); pause += 23 {
			a := tasks.Activity{Transcript: path}
			for _, written := range []string{c.transcript[:pause], c.transcript, c.transcript, "rewritten\n"} {
				writeFile(t, path, written)
				var err error
				a, err = CatchUp(name, a)
				must(t, err)
			}
			if countsOf(a) != c.want || a.Response != "Found." || len(a.ActiveTools) > 0 {
				t.Fatalf("%s, paused at %d: %s", name, pause, encode(a))
			}
		}
	}
}

func TestUnknownCountsStayAbsent(t *testing.T) {
	a, err := CatchUp(Codex, tasks.Activity{Transcript: t.TempDir() + "/not-yet"})
	if err != nil || a.Turns != nil || a.ContextPercent != nil {
		t.Errorf("activity = %s, error %v", encode(a), err)
	}
}

func TestApplyLeavesItsArgumentAlone(t *testing.T) {
	before := tasks.Activity{Turns: new(1), ActiveTools: []string{"a", "b", "a"}, Transcript: "old", Offset: 9}
	was := encode(before)
	after := Apply(before, Event{Counts: &Counts{Turns: 1}, ToolEnded: "a", ToolStarted: "c", Transcript: "new", Response: strings.Repeat("€", 9999)})
	if encode(before) != was || *after.Turns != 2 || after.Offset != 0 || len(after.Response) > responseLimit ||
		!slices.Equal(after.ActiveTools, []string{"b", "a", "c"}) {
		t.Errorf("%s became %.200s", encode(before), encode(after))
	}
}

func TestClaudeHooks(t *testing.T) {
	path := t.TempDir() + "/transcript"
	writeFile(t, path, claudeTranscript)
	parse := func(fields string) Event {
		event, err := ParseHook(Claude, strings.NewReader(fmt.Sprintf(`{"transcript_path":%q,"context_window":{"context_window_size":1000},%s}`, path, fields)))
		must(t, err)
		return event
	}
	stop := parse(`"hook_event_name":"Stop","last_assistant_message":"Found."`)
	if !stop.CarriesMail() || !stop.EndsTurn() || stop.Counts.Turns != 1 || *stop.ContextPercent != 50 || HookReply(Claude, stop, "") != nil {
		t.Errorf("stop = %s", encode(stop))
	}
	if before := parse(`"hook_event_name":"PreToolUse","tool_name":"Bash"`); before.ToolStarted != "Bash" || HookReply(Claude, before, "mail") != nil {
		t.Errorf("before a tool = %s", encode(before))
	}
	if sub := parse(`"hook_event_name":"PostToolBatch","agent_id":"a1"`); sub != (Event{}) {
		t.Errorf("a subagent's hook = %s", encode(sub))
	}
	if _, err := ParseHook(Claude, strings.NewReader("{")); err == nil {
		t.Error("broken input was accepted")
	}
}

func TestWatchFindsOnlyTheChildsTranscripts(t *testing.T) {
	trail := Trail{Folder: t.TempDir() + "/.codex/sessions", Mark: "MARK", Since: time.Now()}
	events, ended := make(chan Event, 100), make(chan struct{})
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	go func() { Watch(ctx, trail, func(e Event) { events <- e }); close(ended) }()
	defer func() { cancel(); <-ended }()

	rollout := func(days int, id, source, role string) string {
		path := fmt.Sprintf("%s/%s/rollout-%s.jsonl", trail.Folder, trail.Since.AddDate(0, 0, days).Format("2006/01/02"), id)
		writeFile(t, path, fmt.Sprintf(`{"type":"session_meta","payload":{"id":%q,"source":%s}}`+"\n"+
			`{"type":"response_item","payload":{"role":%q,"content":[{"text":"MARK"}]}}`+"\n", id, source, role))
		return path
	}
	expect := func(id, or string) {
		t.Helper()
		for {
			select {
			case e := <-events:
				if e.Conversation == id {
					return
				} else if e.Conversation != or {
					t.Fatalf("event = %+v, want %s", e, id)
				}
			case <-ctx.Done():
				t.Fatalf("no event for %s", id)
			}
		}
	}
	rollout(0, "2-quotes-it", `"cli"`, "user")
	rollout(0, "3-subagent", `{"subagent":{}}`, "developer")
	path := rollout(0, "1-own", `"cli"`, "developer")
	expect("1-own", "")
	file, err := os.OpenFile(path, os.O_APPEND|os.O_WRONLY, 0)
	must(t, err)
	fmt.Fprintln(file, "{}")
	file.Close()
	expect("1-own", "")

	// One that says whose it is only after it has been looked at.
	writeFile(t, strings.Replace(path, "1-own", "5-late", 1), "")
	rollout(0, "4-next", `"cli"`, "developer")
	expect("4-next", "1-own")
	rollout(0, "5-late", `"cli"`, "developer")
	expect("5-late", "4-next")
	rollout(1, "0-tomorrow", `"cli"`, "developer")
	expect("0-tomorrow", "5-late")
}
