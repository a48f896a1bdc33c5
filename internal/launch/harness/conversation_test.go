package harness

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"shepherd/internal/launch/harness/adapter"
	"shepherd/tasks"
)

// samples are cut down from what the programs wrote. Each holds the same conversation.
var samples = map[Name]string{
	Pi: `{"type":"message","message":{"role":"system","content":"for the \"user\""}}
{"type":"message","timestamp":"2026-12-26T19:38:41.420Z","message":{"role":"user","content":[{"type":"text","text":"Look."}]}}
{"type":"message","message":{"role":"assistant","content":[{"type":"thinking","thinking":"hm"},{"type":"text","text":"Looking."},{"type":"toolCall","name":"sh","arguments":{"command":"ls\n-l"}}]}}
{"type":"message","message":{"role":"toolResult","content":[{"type":"text","text":"user"}]}}
{"type":"message","message":{"role":"user","content":"[shepherd] mail"}}
{"type":"message","message":{"role":"assistant","content":[],"stopReason":"error","errorMessage":"529"}}
{"type":"compaction","summary":"So far"}
{"type":"message","message":{"role":"bashExecution","command":"pwd"}}
{"type":"message","message":{"role":"assistant","content":[],"stopReason":"aborted"}}
`,
	Claude: `{"type":"api-request-blob","message":{"role":"user","content":"Look."}}
{"type":"user","timestamp":"2026-12-26T19:38:41.420Z","promptSource":"typed","message":{"content":"\n\n<pasted_content id=\"1\">\nLook.\n</pasted_content id=\"1\">\n"}}
{"type":"assistant","message":{"content":[{"type":"text","text":"Looking."},{"type":"tool_use","name":"sh","input":{"command":"ls\n-l"}}]}}
{"type":"user","message":{"content":[{"type":"tool_result","content":"a"}]}}
{"type":"assistant","isSidechain":true,"message":{"content":"a subagent"}}
{"type":"attachment","attachment":{"type":"hook_additional_context","content":["[shepherd] mail","the user's hook"]}}
{"type":"assistant","isApiErrorMessage":true,"message":{"model":"<synthetic>","content":[{"type":"text","text":"529"}]}}
{"type":"system","subtype":"compact_boundary"}
{"type":"user","isCompactSummary":true,"message":{"content":"So far"}}
{"type":"user","message":{"content":"<bash-input>pwd</bash-input>"}}
{"type":"user","message":{"content":"<bash-stdout>/</bash-stdout>"}}
{"type":"user","message":{"content":[{"type":"text","text":"[Request interrupted by user]"}]}}
`,
	Codex: `{"type":"response_item","payload":{"type":"message","role":"user","content":[{"text":"<environment_context>"}]}}
{"type":"event_msg","timestamp":"2026-12-26T19:38:41.420Z","payload":{"type":"item_completed","item":{"type":"UserMessage","content":[{"text":"Look."}]}}}
{"type":"response_item","payload":{"type":"message","role":"assistant","content":[{"text":"Looking."}]}}
{"type":"response_item","payload":{"type":"function_call","name":"sh","arguments":"{\"cmd\":\"ls\\n-l\"}"}}
{"type":"event_msg","payload":{"type":"task_complete","error":null}}
{"type":"event_msg","payload":{"type":"user_message","message":"[shepherd] mail"}}
{"type":"event_msg","payload":{"type":"task_complete","error":{"message":"529"}}}
{"type":"response_item","payload":{"type":"message","role":"assistant","content":[{"text":"So far"}]},"metadata":{"compaction_output":true}}
{"type":"compacted","payload":{}}
{"type":"event_msg","payload":{"type":"item_completed","item":{"type":"CommandExecution","source":"user_shell","command":["sh","-c","pwd"]}}}
{"type":"event_msg","payload":{"type":"turn_aborted"}}
`,
}

const sampleSays = "user Look.|assistant Looking.|tool sh: ls -l|user [shepherd] mail|error 529|notice " +
	adapter.Compacted + "|user !pwd|notice " + adapter.Interrupted

func recorded(t *testing.T, transcripts ...string) (a tasks.Activity) {
	dir := t.TempDir()
	for i, content := range transcripts {
		if a = Apply(a, Event{Transcript: fmt.Sprint(dir, "/", i)}); content != "" {
			writeFile(t, a.Transcript, content)
		}
	}
	return a
}

// readAll gives the entries oldest first, in whichever direction it reads.
func readAll(t testing.TB, name Name, a tasks.Activity, r Reading) (entries []Entry, err error) {
	for entry, err := range ReadConversation(t.Context(), name, a, r) {
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
	if r.Backwards {
		slices.Reverse(entries)
	}
	return entries, nil
}

// says also checks that the conversation splits cleanly at each of its places.
func says(t *testing.T, name Name, a tasks.Activity) string {
	all, err := readAll(t, name, a, Reading{})
	must(t, err)
	same := func(x, y Entry) bool { return x.Place == y.Place && x.Text == y.Text }
	if backwards, _ := readAll(t, name, a, Reading{Backwards: true}); !slices.EqualFunc(all, backwards, same) {
		t.Errorf("%s backwards: %.300v", name, backwards)
	}
	var texts []string
	for i, entry := range all {
		before, _ := readAll(t, name, a, Reading{From: entry.Place, Backwards: true})
		after, _ := readAll(t, name, a, Reading{From: entry.Place})
		if _, err := json.Marshal(entry); err != nil || len(before) != i || !slices.EqualFunc(append(before, after...), all, same) {
			t.Errorf("%s at entry %d: %d before, %d from it, error %v", name, i, len(before), len(after), err)
		}
		texts = append(texts, string(entry.Role)+" "+entry.Text)
	}
	return strings.Join(texts, "|")
}

func TestConversationSpansTranscripts(t *testing.T) {
	for name, sample := range samples {
		a := recorded(t, "", sample, "", sample, "")
		if got := says(t, name, a); got != sampleSays+"|notice Another conversation begins.|"+sampleSays {
			t.Errorf("%s says %s", name, got)
		}
		if entries, _ := readAll(t, name, a, Reading{}); entries[0].At.Minute() != 38 {
			t.Errorf("%s began at %v", name, entries[0].At)
		}
	}
}

func piSays(text string) string {
	return `{"type":"message","message":{"role":"assistant","content":` + encode(text) + "}}\n"
}

func TestOddLinesAreSteppedOver(t *testing.T) {
	long := strings.Repeat("x", 200<<10)
	odd := "\n\n\x00\x00\n[\"user\"]\n" + `{"type":"message","message":{"role":"user","content":7}}` + "\n" + samples[Codex]
	a := recorded(t, piSays("first")+odd+piSays(long)+piSays(strings.Repeat("y", adapter.LineLimit))+piSays("last")+piSays("torn")[:62])
	if got := says(t, Pi, a); got != "assistant first|assistant "+long+"|notice A record of 16 MiB was left out.|assistant last" {
		t.Errorf("it says %s", strings.ReplaceAll(got, long, "LONG"))
	}
}

func TestLinesMayEndAnywhereInAChunk(t *testing.T) {
	for size := 64<<10 - 3; size < 64<<10+3; size++ {
		text := strings.Repeat("x", size-len(piSays("")))
		if got := says(t, Pi, recorded(t, piSays(text)+piSays(text))); got != "assistant "+text+"|assistant "+text {
			t.Errorf("lines of %d bytes gave %d", size, len(got))
		}
	}
}

func TestWhatCannotBeReadIsAnError(t *testing.T) {
	pipe := recorded(t, "")
	must(t, syscall.Mkfifo(pipe.Transcript, 0o600))
	for _, a := range []tasks.Activity{{}, recorded(t, ""), pipe} {
		if _, err := readAll(t, Pi, a, Reading{}); !errors.Is(err, ErrNoTranscript) {
			t.Errorf("%s: %v", encode(a), err)
		}
	}
	a := recorded(t, samples[Pi])
	entries, _ := readAll(t, Pi, a, Reading{})
	file := entries[0].Place[:8]
	for _, place := range []Place{"x", "00000000.0.0", file + ".-1.0", file + ".99999.0", file + ".0.0x"} {
		if _, err := readAll(t, Pi, a, Reading{From: place}); !errors.Is(err, errNoSuchPlace) {
			t.Errorf("%s: %v", place, err)
		}
	}
}

func TestHugeLineTakesNoMemory(t *testing.T) {
	a := recorded(t, "x")
	file, err := os.OpenFile(a.Transcript, os.O_WRONLY, 0)
	must(t, err)
	defer file.Close()
	_, err = file.WriteAt([]byte("\n"+piSays("the end")), 200<<20)
	must(t, err)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	entries, _ := readAll(t, Pi, a, Reading{Backwards: true})
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; len(entries) != 2 || entries[1].Text != "the end" || used > 1<<20 {
		t.Errorf("%v took %d bytes", entries, used)
	}
}

func FuzzConversation(f *testing.F) {
	for _, sample := range samples {
		f.Add(sample)
	}
	f.Add(`{"type":"compaction","timestamp":"2026-01-01T00:00:00+24:00"}`)
	f.Fuzz(func(t *testing.T, transcript string) {
		a := recorded(t, transcript+" ")
		for _, name := range Names() {
			says(t, name, a)
			counted, _ := CatchUp(name, a)
			_, err := json.Marshal(counted)
			must(t, err)
		}
	})
}

func BenchmarkConversationOf200MB(b *testing.B) {
	a := tasks.Activity{Transcript: b.TempDir() + "/transcript"}
	file, err := os.Create(a.Transcript)
	if err != nil {
		b.Fatal(err)
	}
	turn := samples[Claude] + `{"type":"user","message":{"content":[{"type":"tool_result","content":"` + strings.Repeat("output ", 2000) + "\"}]}}\n"
	out := bufio.NewWriter(file)
	for range 200 << 20 / len(turn) {
		_, _ = out.WriteString(turn)
	}
	if err := errors.Join(out.Flush(), file.Close()); err != nil {
		b.Fatal(err)
	}
	for label, n := range map[string]int{"last 50": 50, "all": -1} {
		b.Run(label, func(b *testing.B) {
			for b.Loop() {
				left := n
				for _, err := range ReadConversation(b.Context(), Claude, a, Reading{Backwards: true}) {
					if err != nil {
						b.Fatal(err)
					}
					if left--; left == 0 {
						break
					}
				}
			}
		})
	}
}
