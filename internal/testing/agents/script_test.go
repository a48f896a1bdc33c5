package agents

import (
	"strings"
	"testing"
)

func TestScriptFollowsTheLatestMatch(t *testing.T) {
	rules, err := parseScript(`
		# a comment
		on task (\d+)
		  shell work ${1} $HOME
		  say done
		on stop
		  hang`)
	if err != nil {
		t.Fatal(err)
	}
	// A conversation is split at bars, and a star is a response.
	for conversation, want := range map[string]step{
		"task 1":              {shell, "work 1 $HOME"},
		"task 1|*|output":     {say, "done"},
		"task 1|*|*":          {say, "Nothing more to do."},
		"task 1|*|stop":       {hang, ""},
		"task 1 stop task 22": {shell, "work 22 $HOME"},
		"hello":               {say, "Nothing more to do."},
	} {
		var said []utterance
		for text := range strings.SplitSeq(conversation, "|") {
			said = append(said, utterance{text == "*", text})
		}
		if got := rules.next(said, nil); got != want {
			t.Errorf("after %q: %v, want %v", conversation, got, want)
		}
	}
}

func TestScriptErrorsNameTheLine(t *testing.T) {
	for _, source := range []string{"\nsay early", "on x\nshout", "\non (", "on x\nerror busy", "on x\ndrop times=few"} {
		if _, err := parseScript(source); err == nil || !strings.Contains(err.Error(), "line 2") {
			t.Errorf("%q: error %v", source, err)
		}
	}
}
