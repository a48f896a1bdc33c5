package mcpserver_test

import (
	"strings"
	"testing"
)

func TestServerSurvivesAnyLine(t *testing.T) {
	const (
		pong         = `^{"jsonrpc":"2.0","id":1,"result":{}}`
		parseError   = `^{"jsonrpc":"2.0","id":null,"error":{"code":-32700,`
		invalid      = `^{"jsonrpc":"2.0","id":null,"error":{"code":-32600,`
		notification = `{"jsonrpc":"2.0","method":"notifications/nothing"}`
		maxLine      = 16 << 20
	)
	r := newRig(t)
	for name, test := range map[string]struct{ line, answer string }{
		"word":             {"hello", parseError},
		"cut short":        {`{"jsonrpc":"2.0",`, parseError},
		"two on a line":    {ping(1) + ping(2), parseError},
		"binary":           {"\xff\xfe\x00", parseError},
		"deep":             {strings.Repeat("[", 100000), parseError},
		"empty object":     {"{}", invalid},
		"null":             {"null", invalid},
		"number":           {"7", invalid},
		"null id":          {`{"jsonrpc":"2.0","id":null,"method":"ping"}`, invalid},
		"object as id":     {`{"jsonrpc":"2.0","id":{},"method":"ping"}`, invalid},
		"no version":       {`{"id":"a","method":"ping"}`, `"id":"a","error":{"code":-32600`},
		"no method":        {`{"jsonrpc":"2.0","id":1}`, `"id":1,"error":{"code":-32600`},
		"null params":      {`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":null}`, `"id":1,"error"`},
		"null arguments":   {`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"status","arguments":null}}`, `"id":1,`},
		"stray error":      {`{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"what?"}}`, ""},
		"bad cancellation": {`{"jsonrpc":"2.0","method":"notifications/cancelled","params":[]}`, ""},
		"blank":            {"\n \t\r", ""},
		"spaces":           {" " + ping(1) + " ", pong},
		"CRLF":             {ping(1) + "\r", pong},
		"BOM":              {"\ufeff" + ping(1), pong},
		"invalid UTF-8":    {`{"jsonrpc":"2.0","id":"a` + "\xff" + `","method":"ping"}`, "\"id\":\"a\ufffd\",\"result\""},
		"longest":          {ping(1) + strings.Repeat(" ", maxLine-len(ping(1))), pong},
		"too long":         {strings.Repeat("x", maxLine+1<<20), invalid + ".*16 MiB"},
		"batch":            {"[" + ping(1) + "," + notification + ",7," + ping(2) + "]", `^\[.*-32600.*("id":[12],"result".*){2}\]\n`},
		"repeated id":      {"[" + ping(1) + "," + ping(1) + "]", `^\[.*in use.*"id":1,"result".*\]\n`},
		"silent batch":     {"[" + notification + "]", ""},
		"empty batch":      {"[]", invalid},
		"huge batch":       {"[" + strings.Repeat("1,", 1000) + "1]", invalid},
	} {
		t.Run(name, func(t *testing.T) {
			c := rawOutsider(t, r, pipes)
			if c.write(test.line + "\n"); test.answer != "" {
				c.expect(test.answer)
			}
			c.write(ping(9)) // the last line needs no line end
			c.endInput()
			c.expect(`"id":9,"result"`)
			c.awaitExit()
		})
	}
}
