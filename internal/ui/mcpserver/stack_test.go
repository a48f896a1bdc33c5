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

func TestLeadKeepsAServiceRunning(t *testing.T) {
	lead := outsider(t, newRig(t))
	command := []string{"sh", "-c", "echo listening; exec cat"}
	lead.refuses("spawn", arguments{"name": "web", "command": command, "ready": "listening"}, "need service")
	lead.call("spawn", arguments{"name": "web", "command": command, "service": true, "ready": "listening"}, "web")
	lead.call("run", arguments{"command": []string{"echo", "reached"}, "after": []string{"web"}}, "shepherd-task-")
	lead.call("wait", nil, "reached")
	lead.call("restart", arguments{"child": "web"}, "web")
}
