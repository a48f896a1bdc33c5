//go:build linux

package durability

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"shepherd/internal/daemon/store"
	"shepherd/internal/launch"
	"shepherd/internal/testing/rig"
	"shepherd/internal/wire"
	"shepherd/pane"
	"shepherd/tasks"
)

var makeFixture = flag.Bool("make-fixture", false, "write the fixture of the store's present format")

func fixture(format int) string {
	return must(filepath.Abs(fmt.Sprintf("../../daemon/store/testdata/format-%d.tar.gz", format)))
}

func TestHomesOfEveryFormatStillWork(t *testing.T) {
	for format := 1; format <= store.Format; format++ {
		t.Run(fmt.Sprint("format ", format), func(t *testing.T) {
			m := newMachine(t)
			m.check(m.Home.Claim())
			m.Exec("tar", "-xzf", fixture(format), "--no-same-owner", "-C", string(m.Home))
			m.match(m.Run("result", "completed"), "^100$")
			m.match(m.Run("read", "completed"), `^100\nlast é日本$`)
			m.match(m.Run("read", "completed", "--lines", "200"), `\A1\n2\n`)
			m.match(m.Run("logs", "completed"), `\x1b\[1mlast`)
			m.match(m.Run("inbox"), "an unread note")
			m.Run("wait", "waiting", "--state", "lost")
			m.Run("run", "--wait", "--", "true")
			for i, event := range m.parseEvents(m.Run("events")) {
				equal(m, "an event's number", event.Seq, uint64(i+1))
			}
		})
	}
}

func TestMakeFixture(t *testing.T) {
	if !*makeFixture {
		t.Skip("runs with -make-fixture")
	}
	m := newMachine(t)
	m.Env = []string{m.Env[0], "SHEPHERD_HOME=" + string(m.Home), "PATH=" + filepath.Dir(rig.Exe()) + ":/usr/bin:/bin"}
	m.fillWithEveryState()
	m.crashFor(func() { m.kill(m.playing(pane.HolderVerb)...) })

	s := must(store.Open(m.Home.Store()))
	records, plans := must(s.All()), map[string]launch.Plan{}
	for _, child := range records.Children {
		plans[child.ID] = must(s.Plan(child.ID))
	}
	m.check(os.WriteFile(string(m.Home)+"/contents.json", must(json.Marshal(struct {
		tasks.Records
		Plans  map[string]launch.Plan
		Events []tasks.Event
	}{records, plans, must(s.Events("default", 0))})), 0o600))
	m.check(s.Close())
	m.Exec("tar", "-czf", fixture(store.Format), "--owner=0", "--group=0", "--numeric-owner", "--exclude=bin", "--exclude=socket",
		"-C", string(m.Home), "state.db", "contents.json", "children", "environments")
}

// fillWithEveryState names each child for the state of its task.
func (m machine) fillWithEveryState() {
	run := func(name string, args ...string) {
		m.t.Log(m.Try(append([]string{"run", "--name", name}, args...)...).Err)
	}
	run("completed", "--wait", "--label", "count", "--", "sh", "-c", `seq 100; printf '\033[1mlast é日本\033[m\n'`)
	run("failed", "--wait", "--env", "NAME=value", "--", "false")
	run("blocked", "--after", "failed", "--", "true")
	run("timed_out", "--wait", "--timeout", "1ms", "--", "sleep", "600")
	run("cancelled", "--", "sleep", "600")
	m.Run("cancel", "cancelled")
	run("running", "--timeout", "1h", "--", "sh", "-c", "shepherd report needs_input 'Go on?'; sleep 600")
	run("queued", "--after", "running", "--", "true")
	m.Run("spawn", "created", "--label", "busy", "--", "cat")
	m.Run("delegate", "created", "not yet taken")
	m.spawn("waiting", shell(`shepherd recv; shepherd send parent 'an unread note'; shepherd ask parent 'First?' --wait
		shepherd ask created 'Second?' --deadline 1h; cat`)...)
	m.Run("delegate", "waiting", "ask", "--stale-after", "1ms")
	m.Run("recv", "--kind", "question")
	m.Run("reply", "waiting", "an answer")
	m.Until(`"waitingOn":"created: busy","stale":true`, "status", "waiting", "--json")
	m.Run("wait", "running", "--state", "needs_input")
	m.Run("spawn", "stranger", "--herd", "other", "--", "cat")
	all := rig.JSON[[]wire.Task](m.Rig, "tasks")
	equal(m, "the number of tasks in "+m.Run("tasks"), len(all), 9)
	for _, task := range all {
		equal(m, "a task's state", string(task.State), task.Child)
	}
}
