package mcpserver_test

import (
	"os"
	"testing"
)

func TestALeadStartsAndEndsItsOwnStack(t *testing.T) {
	r := newRig(t)
	lead := child(t, r, "boss", "--lead")
	lead.refuses("stack", nil, "there is no .*Procfile")
	must(t, os.WriteFile(r.Dir+"/Procfile", []byte("web: cat\ndb: cat\n"), 0o600))
	lead.call("stack", nil, `^Started web with PORT 5000.\nStarted db with PORT 5100.$`)
	lead.call("stack", nil, `^web is already up, with PORT 5000`)
	lead.call("stack", arguments{"down": true}, `^Closed web.\nClosed db.$`)

	r.Run("up")
	lead.refuses("stack", arguments{"down": true}, "web")
	lead.call("status", arguments{"child": "web"}, "service ready")
}
