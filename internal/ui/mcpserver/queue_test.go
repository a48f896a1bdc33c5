package mcpserver_test

import "testing"

func TestLeadChoosesByStateAndIsToldOfAPause(t *testing.T) {
	r := newRig(t)
	lead := outsider(t, r)
	lead.call("run", arguments{"name": "slow", "command": []string{"sleep", "600"}}, "slow running")
	lead.call("run", arguments{"name": "bad", "command": []string{"false"}}, "^Task")
	lead.call("wait", arguments{"fail_fast": true}, "^== bad failed")

	r.Run("queue", "pause")
	r.Run("run", "--name", "theirs", "--", "true")
	lead.call("run", arguments{"name": "held", "command": []string{"true"}}, "held queued: the queue is paused")
	lead.call("wait", arguments{"timeout": "10ms"}, "^Timed out. The queue is paused.*end your turn")
	lead.call("status", arguments{"state": []string{"queued"}}, "Children: 2. The queue is paused.*\ntheirs .*\nheld ")
	lead.refuses("cancel", arguments{"state": []string{"failed"}}, "give one of: queued")
	lead.refuses("cancel", nil, "task or state")
	lead.call("cancel", arguments{"state": []string{"queued"}}, "^Cancelled 1 task")
	lead.call("status", arguments{"child": "theirs"}, "queued")
}
