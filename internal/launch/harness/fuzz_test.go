package harness

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"shepherd/internal/launch/harness/adapter"
	"shepherd/tasks"
)

// The same text is read as each agent's hook, as its settings, as the lines of a transcript and as a command line.
func FuzzAgentInput(f *testing.F) {
	f.Add(`{"hook_event_name":"PreToolUse","session_id":"s","tool_name":"Bash","context_window":{"context_window_size":1}}`)
	f.Add(`{"counts":{"turns":1,"tokens":5},"costUsd":1e308,"error":"429","resetsAt":"2026-01-01T00:00:00Z","response":"a // b,]"}`)
	f.Add("{\"a\": [1,], // note\n/* b */}\n\n")
	f.Add("env -iC /a -u B C=d timeout -k 1 5 npx @openai/codex@1 -mx --model=y -c a=b resume -- -p")
	f.Add("nice claude -cp --add-dir a b -r")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(strings.ToLower(text), "transcript_path") {
			return // a hook would open that file, and wait for it to grow
		}
		for _, name := range Names() {
			if event, err := ParseHook(name, strings.NewReader(text)); err == nil {
				if _, err := json.Marshal(Apply(Apply(tasks.Activity{}, event), event)); err != nil {
					t.Errorf("a hook of %s cannot be stored: %v", name, err)
				}
			}
		}
		if data := []byte(text); json.Valid(data) && !bytes.Equal(adapter.PlainJSON(data), data) {
			t.Errorf("plain JSON became %q", adapter.PlainJSON(data))
		}
		checkLines(t, text)
		checkCommand(t, strings.Split(text, " "))
	})
}

func checkLines(t *testing.T, text string) {
	want := strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
	var forwards, backwards []string
	for line, err := range adapter.LinesFrom(strings.NewReader(text), 0, int64(len(text))) {
		must(t, err)
		forwards = append(forwards, string(line.Data))
	}
	for line, err := range adapter.LinesBefore(strings.NewReader(text), int64(len(text))) {
		must(t, err)
		backwards = append(backwards, string(line.Data))
	}
	if slices.Reverse(backwards); !slices.Equal(forwards, want) || !slices.Equal(backwards, want) {
		t.Errorf("the lines are %q, or from the end %q", forwards, backwards)
	}
}

func checkCommand(t *testing.T, command []string) {
	FolderBehind(command, "/")
	seen, ok := Detect(command)
	if !ok {
		return
	}
	added := []string{"SHEPHERD_ID=1"}
	restored := Restore(command, added)
	if !slices.Contains(Behind(restored, added), added[0]) {
		t.Errorf("%q still loses the variable", restored)
	}
	if again, _ := Detect(restored); again.Name != seen.Name || !slices.Equal(restored[again.At:], command[seen.At:]) {
		t.Errorf("%q starts something else", restored)
	}
	if syntax := seen.Driver().harness().Syntax; syntax != nil {
		syntax.Lasting(command[seen.At+1:])
	}
}
