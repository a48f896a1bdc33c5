package stdio

import (
	"bytes"
	"encoding/json"
	"testing"
	"unicode/utf8"
)

// A refusal is one line of JSON, and only JSON gives a request.
func FuzzMCPLine(f *testing.F) {
	f.Add([]byte("\ufeff {\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/call\",\"params\":{\"name\":\"\xff\"}}\r"))
	f.Add([]byte(`[{"jsonrpc":"2.0","method":"a"},{"id":"` + "\xff\u009b" + `"},{"id":2,"result":{}},null,{"jsonrpc":"2.0","id":null,"method":"a"}]`))
	f.Add([]byte(`{"id":`))
	f.Fuzz(func(t *testing.T, line []byte) {
		line, _, _ = bytes.Cut(line, []byte("\n"))
		requests, r := parse(line)
		text := bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
		if len(text) > 0 && !json.Valid(text) && (len(requests) > 0 || len(r.messages) != 1) || !r.batch && len(requests)+len(r.messages) > 1 {
			t.Errorf("%d requests and %d refusals", len(requests), len(r.messages))
		}
		if len(r.messages) > 0 {
			if answer := r.line(); !json.Valid(answer) || !utf8.Valid(answer) || bytes.IndexByte(answer, '\n') != len(answer)-1 {
				t.Errorf("the answer is %q", answer)
			}
		}
	})
}
