package mcpserver_test

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

var longText = strings.Repeat("日本語 text ", 3000) + "end"

func TestLongResultIsCollectedWithItsLastPage(t *testing.T) {
	r := newRig(t)
	lead := outsider(t, r)
	lead.call("run", arguments{"name": "kid", "command": []string{"shepherd", "done", longText}}, "")
	onePage := regexp.MustCompile(`^== kid completed .*\n(.*)(?:\n\[\d+ more bytes: call result for \S+ with offset (\d+)\])?$`)
	var whole string
	for text := lead.call("wait", nil, ""); ; {
		parts := onePage.FindStringSubmatch(text)
		whole += parts[1]
		lead.call("status", nil, "") // the next call finds the last answer acknowledged
		if uncollected := r.Run("tasks", "--uncollected") != ""; uncollected != (parts[2] != "") {
			t.Fatalf("after %d bytes, uncollected is %t", len(whole), uncollected)
		} else if !uncollected {
			break
		}
		offset, _ := strconv.Atoi(parts[2])
		text = lead.call("result", arguments{"task": "kid", "offset": offset}, "")
	}
	if whole != longText {
		t.Errorf("got %d bytes of %d", len(whole), len(longText))
	}
	lead.refuses("result", arguments{"task": "kid", "offset": 1 << 30}, "past the end")
}

func TestOutcomesThatDoNotFitStayUncollected(t *testing.T) {
	r := newRig(t)
	lead := outsider(t, r)
	names := []string{"a", "b", "c"}
	for _, name := range names {
		lead.call("run", arguments{"name": name, "command": []string{"shepherd", "done", strings.Repeat(name, 4000) + "."}}, "")
	}
	lead.call("wait", arguments{"tasks": names}, `(?s)aa\..*bb\..*== c completed.*4001 bytes do not fit`)
	lead.call("status", nil, "") // the next call finds the last answer acknowledged
	if left := r.Run("tasks", "--uncollected"); strings.Count(left, "completed") != 1 {
		t.Errorf("uncollected:\n%s", left)
	}
	lead.call("wait", arguments{"tasks": names}, `^== c completed.*\nc+\.`)
}

func TestLongMailComesWholeAndInOrder(t *testing.T) {
	r := newRig(t)
	kid := child(t, r, "kid")
	for _, text := range []string{"first", longText, "last"} {
		r.Run("send", "kid", text)
	}
	ours := regexp.MustCompile(`(?m)^(note \S+ from shepherd|\[.*\])$\n?(  )?|\n`)
	var whole string
	for text := ""; !strings.HasSuffix(text, "last"); whole += ours.ReplaceAllString(text, "") {
		kid.call("inbox", arguments{"peek": true}, "")
		text = kid.call("inbox", nil, `(last|to read on\.\])$`)
	}
	if whole != "first"+longText+"last" {
		t.Errorf("got %d bytes, want %d", len(whole), len("first"+longText+"last"))
	}
	kid.call("inbox", nil, "^No unread")
}

func TestLongOutputIsReadFromItsEnd(t *testing.T) {
	r := newRig(t)
	lead := outsider(t, r)
	lead.call("run", arguments{"name": "kid", "command": []string{"seq", "3000"}}, "")
	lead.call("wait", nil, "completed")
	note, end, _ := strings.Cut(lead.call("read", arguments{"child": "kid", "lines": 3000}, `\n3000\n?$`), "\n")
	var before, skip int
	_, err := fmt.Sscanf(note, "[%d bytes come before this: call read again with skip %d]", &before, &skip)
	must(t, err)
	start := lead.call("read", arguments{"child": "kid", "lines": 3000, "skip": skip}, "^1\n")
	if strings.TrimSpace(start+end) != r.Exec("seq", "3000") {
		t.Error("the two pages are not the output")
	}
}
