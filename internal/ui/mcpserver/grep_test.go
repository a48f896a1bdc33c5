package mcpserver_test

import (
	"regexp"
	"strconv"
	"strings"
	"testing"
)

func TestGrepPagesThroughEveryMatch(t *testing.T) {
	r := newRig(t)
	r.Run("run", "--wait", "--name", "kid", "--", "sh", "-c", `seq 3000; printf '%09000d Panic %09000d\n' 0 0`)
	lead := outsider(t, r)
	lead.call("grep", arguments{"pattern": "(?i)panic", "children": []string{"kid"}}, `\Akid: …0{1,500} Panic 0{1,500}…\z`)
	lead.call("grep", arguments{"pattern": "absent"}, "No line matches")
	lead.refuses("grep", arguments{"pattern": "("}, "not a regular expression")

	next, count := regexp.MustCompile(`call grep with skip (\d+)\]\z`), 0
	for more := []string{"", "0"}; more != nil; {
		skip, _ := strconv.Atoi(more[1])
		page := lead.call("grep", arguments{"pattern": `^\d+$`, "skip": skip}, `\Akid: `+strconv.Itoa(count+1)+`\n`)
		count, more = count+strings.Count(page, "kid: "), next.FindStringSubmatch(page)
	}
	if count != 3000 {
		t.Errorf("the pages hold %d matches of 3000", count)
	}
}
