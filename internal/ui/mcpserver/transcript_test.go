package mcpserver_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestTranscriptPagesBackToTheStart(t *testing.T) {
	r := newRig(t)
	const line = `{"type":"message","message":{"role":"user","content":"%s"}}` + "\n"
	var transcript, said string
	for i := range 300 {
		text := fmt.Sprintf("€%d€", i) + strings.Repeat("€", map[bool]int{true: 10_000, false: 30}[i%100 == 0])
		transcript, said = transcript+fmt.Sprintf(line, text), said+text
	}
	must(t, os.WriteFile(r.Dir+"/transcript", []byte(transcript), 0o600))
	must(t, os.WriteFile(r.Dir+"/pi", []byte("#!/bin/sh\n"+`echo "{\"transcript\":\"$PWD/transcript\"}" | shepherd _hook pi`), 0o700))
	r.Run("spawn", "kid", "--", "./pi")
	r.Run("wait", "kid", "--state", "exited")

	lead := outsider(t, r)
	lead.call("transcript", arguments{"child": "kid", "last": 1}, `\A\[There is more.*\n\n## User\n\n€299€+\n\z`)
	got, next := "", regexp.MustCompile(`\A\[.* before "(.*)"\]`)
	for before := []string{"", ""}; before != nil; {
		page := lead.call("transcript", arguments{"child": "kid", "before": before[1]}, "## User")
		got, before = strings.NewReplacer("## User", "", "\n", "").Replace(next.ReplaceAllString(page, ""))+got, next.FindStringSubmatch(page)
	}
	if got != said {
		t.Errorf("the pages hold %d bytes of %d", len(got), len(said))
	}
	for _, before := range []string{"nonsense", "nonsense+1", "+x"} {
		lead.refuses("transcript", arguments{"child": "kid", "before": before}, "no such place|before takes")
	}
}
