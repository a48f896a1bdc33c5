package harness

import (
	"fmt"
	"strings"
	"testing"

	"shepherd/tasks"
)

// Each line is followed by the error and the reset that the record must then have.
func TestErrorLastsUntilTheNextTurn(t *testing.T) {
	type step struct {
		line, text string
		reset      int64
	}
	const claudeError = `{"type":"assistant","isApiErrorMessage":true,"message":{"model":"<synthetic>","content":[{"text":%q}]}%s}`
	const codexLimits = `{"payload":{"type":"token_count","rate_limits":{"primary":{"used_percent":100.0,"resets_at":500},"secondary":{"used_percent":%d,"resets_at":900}}}}`
	const codexError = `{"payload":{"type":"task_complete","error":{"message":%q,"codex_error_info":%s}}}`
	const codexStart = `{"payload":{"type":"task_started"}}`
	for name, steps := range map[Name][]step{
		Claude: {
			{fmt.Sprintf(claudeError, "limit", `,"quotaLimits":{"status":"rejected","resetsAt":500}`), "limit", 500},
			{`{"type":"user","message":{"content":"<command-name>/model</command-name>"}}`, "limit", 500},
			{`{"type":"user","promptSource":"typed","message":{"content":"go on"}}`, "", 0},
			{fmt.Sprintf(claudeError, "a subagent's", `,"isSidechain":true`), "", 0},
			{fmt.Sprintf(claudeError, "529", `,"quotaLimits":{"status":"allowed","resetsAt":500}`), "529", 0},
			{`{"type":"assistant","message":{"id":"1","content":[{"text":"Fine."}]}}`, "", 0},
		},
		Codex: {
			{fmt.Sprintf(codexLimits, 40), "", 0},
			{fmt.Sprintf(codexError, "limit", `"usage_limit_exceeded"`), "limit", 500},
			{codexStart, "", 0},
			{fmt.Sprintf(codexError, "no time", `"usage_limit_exceeded"`), "no time", 0},
			{codexStart, "", 0},
			{fmt.Sprintf(codexLimits, 100), "", 0},
			{fmt.Sprintf(codexError, "529", `{"http_connection_failed":{}}`), "529", 0},
			{fmt.Sprintf(codexError, "both", `"usage_limit_exceeded"`), "both", 900},
		},
	} {
		a, written := tasks.Activity{Transcript: t.TempDir() + "/transcript"}, ""
		for _, step := range steps {
			written += step.line + "\n"
			writeFile(t, a.Transcript, written)
			for _, from := range []tasks.Activity{{Transcript: a.Transcript}, a} {
				a, _ = CatchUp(name, from)
				if a.Error != step.text || max(a.ResetsAt.Unix(), 0) != step.reset {
					t.Errorf("%s after %s: %s", name, step.line, encode(a))
				}
			}
		}
	}
}

func TestClaudesCostCountsOnce(t *testing.T) {
	dir, files := t.TempDir(), map[string]string{}
	var a tasks.Activity
	for _, step := range []struct {
		current, statedIn string
		stated, want      float64
	}{
		{"a", "a", 1, 1}, {"a", "a", 1, 1}, // it writes the line twice
		{"a", "a", 3, 3}, // resumed, it goes on from the total
		{"b", "a", 4, 4}, // /clear
		{"b", "b", 2, 6}, // a new total
		{"a", "a", 5, 7}, // /resume
		{"a", "a", 1, 8}, // a total that began again
	} {
		files[step.statedIn] += fmt.Sprintf(`{"type":"cost-state","totalCostUSD":%v}`+"\n", step.stated)
		writeFile(t, dir+"/"+step.statedIn, files[step.statedIn])
		a, _ = CatchUp(Claude, Apply(a, Event{Transcript: dir + "/" + step.current}))
		if a.CostUSD == nil || *a.CostUSD != step.want {
			t.Fatalf("after %+v: %s", step, encode(a))
		}
	}
}

func TestRecordStaysSmall(t *testing.T) {
	var a tasks.Activity
	for i := range 1000 {
		a = Apply(a, Event{Transcript: fmt.Sprint("/", i), Error: strings.Repeat("x", 1<<20)})
	}
	if len(encode(a)) > 4<<10 || a.Earlier[len(a.Earlier)-1].Path != "/998" || a.CostUSD != nil {
		t.Errorf("%.5000s", encode(a))
	}
}
