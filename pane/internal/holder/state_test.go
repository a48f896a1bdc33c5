package holder

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"shepherd/pane/internal/protocol"
)

func TestStatusReports(t *testing.T) {
	for payload, want := range map[string]claim{
		"state=working:progress=40":                      {state: protocol.Working, source: protocol.FromOSC},
		"state=blocked:kind=auth:app=x:msg=bG9nG1sKaW4=": {state: protocol.NeedsInput, source: protocol.FromOSC, kind: "auth", text: "log[ in"},
		"title=aGk:state=done:kind=auth":                 {state: protocol.Idle, source: protocol.FromOSC, text: "hi", turnEnd: "done"},
		"state=error:msg=!!":                             {state: protocol.Idle, source: protocol.FromOSC, turnEnd: "error"},
		"state=clear":                                    {},
	} {
		if got, part, ok := parseStatusReport([]byte(payload)); got != want || part != "" || !ok {
			t.Errorf("%q gave %+v, %t; want %+v", payload, got, ok, want)
		}
	}
	for _, payload := range []string{"", "state=blocked:id=tool", "id=tool:state=clear", "state=dancing", "msg=aGk="} {
		if _, part, ok := parseStatusReport([]byte(payload)); ok && part == "" {
			t.Errorf("%q counts", payload)
		}
	}
}

func FuzzStatusReport(f *testing.F) {
	f.Add([]byte("state=blocked:kind=permission:app=pi:msg=QWxsb3c/"))
	f.Add([]byte("state=blocked:kind=\xff\x1b:title=G1sySsKb/w=="))
	f.Add([]byte("state=done:id=a/b:msg=" + strings.Repeat("5pel", 1000)))
	f.Fuzz(func(t *testing.T, payload []byte) {
		c, _, _ := parseStatusReport(payload)
		if c.state != "" && protocol.CheckState(c.state) != nil || len(c.text) > protocol.MaxReportText || len(c.kind) > maxReportKind ||
			!utf8.ValidString(c.text) || !utf8.ValidString(c.kind) || strings.ContainsFunc(c.text+c.kind, unicode.IsControl) {
			t.Errorf("%q gave %+v", payload, c)
		}
	})
}

func FuzzTypeable(f *testing.F) {
	f.Add("a\x1b[201~\r\x03b\u009b\x9b")
	f.Fuzz(func(t *testing.T, text string) {
		typed := typeable(text)
		if !utf8.ValidString(typed) || strings.ContainsFunc(typed, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
			t.Errorf("%q is typed as %q", text, typed)
		}
	})
}
