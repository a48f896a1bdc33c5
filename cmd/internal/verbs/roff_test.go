package verbs

import "testing"

func TestRoffKeepsTextFromBeingRequests(t *testing.T) {
	const markdown = "# X 1\n\n## Look\n\n### ls\n\nFirst `--json`\n.second\n\n- it's\n  more\n\n```sh\n# `a` \\n\n```\n"
	const want = `.TH X 1
.nr HY 0
.nh
.ad l
.SH LOOK
.SS ls
.PP
First \fB\-\-json\fR
\&.second
.IP \(bu 2
it\(aqs
more
.PP
.EX
\&# ` + "`a`" + ` \en
.EE
`
	if got := roff(markdown); got != want {
		t.Fatalf("got:\n%s\nwant:\n%s", got, want)
	}
}
