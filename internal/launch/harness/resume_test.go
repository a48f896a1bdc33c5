package harness

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"shepherd/tasks"
)

func TestResumeKeepsFlagsAndNothingElse(t *testing.T) {
	for name, cases := range map[Name]map[string]string{
		Claude: {
			"PROMPT": "", "--verbose PROMPT --model x": "--verbose --model x", "--model=x PROMPT": "--model=x", "--ide -- -PROMPT --ide": "--ide",
			"--add-dir a b --ide PROMPT": "--add-dir a b --ide", "--add-dir a -c PROMPT": "--add-dir a", "--add-dir=a PROMPT": "--add-dir=a",
			"-r OLD --fork-session PROMPT": "", "--resume --ide": "--ide", "--resume=OLD PROMPT": "", "-rOLD PROMPT": "", "-cd api PROMPT": "-d api",
			"--session-id OLD PROMPT": "", "--name -c PROMPT": "--name -c", "--newer x PROMPT": "--newer x",
			"-nx PROMPT": "-nx", "--model": "--model", "-": "",
		},
		Pi: {
			"@PROMPT PROMPT -nt PROMPT": "-nt", "-c PROMPT": "", "-r PROMPT": "", "--session OLD -t read": "-t read", "--fork OLD -- PROMPT": "",
			"--plan @PROMPT": "--plan", "--plan x PROMPT": "--plan x", "--session-dir d --session-id OLD": "--session-dir d",
		},
		Codex: {
			"PROMPT --search": "--search", "-m x resume --last PROMPT": "-m x", "resume OLD PROMPT -c a=b": "-c a=b", "fork OLD": "",
			"-i a b --search PROMPT": "--search", "-ca=b PROMPT": "-c a=b", "-m resume -- PROMPT": "-m resume",
		},
	} {
		for args, want := range cases {
			first, wanted := request(name), request(name)
			first.Args, first.Resume, first.Prompt = strings.Fields(args), "ID", "next"
			got, err := Plan(first)
			must(t, err)
			wanted.Resume = "ID"
			bare, err := Plan(wanted)
			must(t, err)
			tail := append(strings.Fields(want), "--", "[shepherd] next")
			if i := len(bare.Command); len(got.Command) < i || !slices.Equal(got.Command[i:], tail) {
				t.Errorf("%s %s ends in %q", name, args, got.Command[min(i, len(got.Command)):])
			}
		}
	}
}

func TestCodexThatWasNotFollowedGetsNoPromptAgain(t *testing.T) {
	for args, want := range map[string]string{
		"resume --last PROMPT": "resume --last", "--search resume OLD PROMPT -i a": "resume OLD --search", "never said": "never said",
	} {
		r := request(Codex)
		r.Args, r.Again = strings.Fields(args), true
		launch, err := Plan(r)
		if got := strings.Join(launch.Command, " "); err != nil || !strings.HasSuffix(got, `" `+want) {
			t.Errorf("%s ends in %q, error %v", args, got[len(got)-50:], err)
		}
	}
}

func TestWatchFindsAReopenedConversation(t *testing.T) {
	trail := Trail{Folder: t.TempDir(), Mark: "MARK", Outbox: "/c/outbox", Since: time.Now().Add(-time.Minute)}
	const old = `{"timestamp":"2020-01-01T00:00:00Z","type":"session_meta","payload":{"id":"old"}}` + "\n"
	now := `{"timestamp":` + encode(time.Now()) + `,"text":"/c/outbox","type":`
	writeFile(t, trail.Folder+"/2020/01/01/rollout-1-quotes-it.jsonl", old+now+`"response_item"}`+"\n")
	writeFile(t, trail.Folder+"/2020/01/01/rollout-2-own.jsonl", old+now+`"turn_context"}`+"\n")
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	var found Event
	Watch(ctx, trail, func(e Event) { found = e; cancel() })
	if cancel(); found.Conversation != "old" || !strings.Contains(found.Transcript, "own") || Apply(tasks.Activity{}, found).Offset != int64(len(old)) {
		t.Errorf("found %s", encode(found))
	}
}

func TestAForkCountsOnlyItsOwnPart(t *testing.T) {
	response := func(id string, at time.Time) string {
		return `{"type":"assistant","timestamp":` + encode(at) + `,"message":{"id":"` + id + `","usage":{"output_tokens":7}}}` + "\n"
	}
	path := t.TempDir() + "/transcript"
	event, err := ParseHook(Claude, strings.NewReader(`{"hook_event_name":"SessionStart","source":"fork","transcript_path":"`+path+`"}`))
	must(t, err)
	writeFile(t, path, response("copied", time.Now().Add(-time.Hour))+response("own", time.Now())+`{"type":"cost-state","totalCostUSD":9,"startTime":1}`+"\n")
	// The rest is read after a /clear.
	a, err := CatchUp(Claude, Apply(Apply(tasks.Activity{}, event), Event{Transcript: path + "-next"}))
	if err != nil || *a.Tokens != 7 || a.CostUSD != nil {
		t.Errorf("%s, error %v", encode(a), err)
	}
}

func TestAReopenedConversationCountsOnlyWhatFollows(t *testing.T) {
	path := t.TempDir() + "/transcript"
	earlier := `{"type":"assistant","message":{"id":"a","usage":{"output_tokens":100}}}` + "\n" + `{"type":"cost-state","totalCostUSD":9}` + "\n"
	writeFile(t, path, earlier)
	event, err := ParseHook(Claude, strings.NewReader(`{"hook_event_name":"SessionStart","source":"resume","transcript_path":"`+path+`"}`))
	must(t, err)
	writeFile(t, path, earlier+`{"type":"assistant","message":{"id":"b","usage":{"output_tokens":7}}}`+"\n"+`{"type":"cost-state","totalCostUSD":11}`+"\n")
	var a tasks.Activity
	for range 2 { // a repeat changes nothing
		if a, err = CatchUp(Claude, Apply(a, event)); err != nil || *a.Tokens != 7 || *a.CostUSD != 2 {
			t.Errorf("%s, error %v", encode(a), err)
		}
	}
}
