//go:build compat

package compat

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"shepherd/internal/testing/rig"
)

// The scripts of the release's children. Each blocks until the upgrade is over.
const (
	// worker does a task after asking about it, for as long as it lives.
	worker = `while task=$(shepherd recv --kind task); do shepherd done "$task: $(shepherd ask parent "$task?" --wait)"; done`
	// sandboxed sees nothing of the home but its own outbox, which "events" proves by being refused.
	sandboxed = `echo ready; read _
		hidden=$PWD/hidden; outbox=$hidden${SHEPHERD_OUTBOX#"$SHEPHERD_HOME"}
		mkdir -p "${outbox%/*/*}"; ln -s "${SHEPHERD_OUTBOX%/*}" "${outbox%/*}"
		export SHEPHERD_HOME="$hidden" SHEPHERD_OUTBOX="$outbox"
		shepherd events || shepherd done "by the outbox"`
	printsEnvironment = `echo "$INHERITED $GIVEN $(git branch --show-current)"`
)

// upgrade is a home that the release filled, on its way to today's binary.
type upgrade struct {
	*rig.Rig
	t *testing.T
	// exe is the installed binary, which shepherd runs.
	exe string
}

func TestUpgrade(t *testing.T) {
	t.Parallel()
	for name, folder := range map[string]string{"at the same path": "old", "in another folder": "new"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := &upgrade{Rig: rig.New(t), t: t}
			u.install(release, "old")
			u.startWork()
			server := connect(t, u.Rig, u.exe)
			callTool(t, server, "run", `{"name": "led", "command": ["sh", "-c", "read _; shepherd send parent 'a note'; echo led on"]}`)
			pids, stored := u.pids(), u.stored()
			u.shepherd("run", "--name", "late", "--timeout", "3s", "--", "sleep", "600")

			u.install(today, folder)
			u.restartDaemon()
			requireKept(t, pids, u.pids())
			requireKept(t, stored, u.stored())
			// The release's own "ask --wait" ends here: after a crash it might start a daemon of its own kind.
			u.shepherd("reply", "worker", "old answer")
			u.expect(0, "^old task: old answer$", "wait", "worker")
			// This comes before any new child, whose holder could bring the daemon back instead.
			u.killDaemon()
			requireKept(t, pids, u.pids())
			u.restartDaemon()

			u.useTerminals()
			u.finishTasks()
			u.startQueuedLaunches()
			u.runAgain()
			u.useOldServer(server)
			u.useOldCommands()
			u.requireNewDaemon()
		})
	}
}

// install writes a new file under the name, as an installer does.
func (u *upgrade) install(v version, folder string) {
	u.exe = filepath.Join(u.Root, folder, "shepherd")
	check(u.t, os.MkdirAll(filepath.Dir(u.exe), 0o700))
	u.Exec("cp", v.exe(), u.exe+".new")
	check(u.t, os.Rename(u.exe+".new", u.exe))
}

func (u *upgrade) shepherd(args ...string) string { return u.Exec(u.exe, args...) }

func (u *upgrade) match(text, pattern string) {
	u.t.Helper()
	if !regexp.MustCompile("(?m)" + pattern).MatchString(text) {
		u.t.Fatalf("no match for %q in:\n%s", pattern, text)
	}
}

// expect wants an exit status and a match in the output.
func (u *upgrade) expect(status int, pattern string, args ...string) {
	u.t.Helper()
	result := rig.Finish(u.Command(u.exe, args...))
	if result.Status != status {
		u.t.Fatalf("shepherd %q: status %d, not %d\n%s%s", args, result.Status, status, result.Out, result.Err)
	}
	u.match(result.Out, pattern)
}

// startWork leaves live children, queued launches and settled tasks.
func (u *upgrade) startWork() {
	u.Exec("git", "init", "--quiet", "--initial-branch", "trunk")
	u.Exec("git", "commit", "--quiet", "--allow-empty", "--message", "start")
	u.Env = append(u.Env, "SHEPHERD_MAX_RUNNING=0")

	u.expect(1, "", "run", "--name", "flaky", "--wait", "--", "cat", "mended")
	u.shepherd("spawn", "ended", "--", "sh", "-c", `[ ! -e mended ] || { echo resumed; cat; }`)
	u.shepherd("wait", "ended", "--state", "exited")
	u.shepherd("spawn", "echo", "--", "sh", "-c", `echo first; seq 100; while read line; do echo "read $line"; done`)
	u.shepherd("wait", "echo", "--output", "^100$")
	u.shepherd("spawn", "agent", "--deliver", "type", "--", "fakeagent")
	u.shepherd("wait", "agent", "--state", "idle")
	u.shepherd("spawn", "worker", "--", "sh", "-c", worker)
	u.shepherd("delegate", "worker", "old task")
	u.expect(3, "", "wait", "worker")
	u.shepherd("run", "--name", "sandboxed", "--", "sh", "-c", sandboxed)
	u.shepherd("wait", "sandboxed", "--output", "ready")
	u.shepherd("run", "--name", "tree", "--worktree", "--", "sh", "-c", "echo ready; read _; git commit --quiet --allow-empty --message work")
	u.shepherd("wait", "tree", "--output", "ready")

	u.shepherd("run", "--name", "gate", "--", "sh", "-c", "echo ready; read _")
	u.shepherd("wait", "gate", "--output", "ready")
	// Only these commands have the variable, so a launch cannot get it from the new daemon.
	queue := func(args ...string) {
		u.Exec("env", append([]string{"INHERITED=inherited", u.exe, "run", "--after", "gate"}, args...)...)
	}
	queue("--name", "queued", "--", "sh", "-c", printsEnvironment)
	queue("--name", "queued-env", "--env", "GIVEN=given", "--", "sh", "-c", printsEnvironment)
	queue("--name", "queued-tree", "--worktree", "--", "sh", "-c", printsEnvironment)
	queue("--name", "queued-late", "--timeout", "100ms", "--", "sleep", "600")
}

// pids has those of the children that are alive.
func (u *upgrade) pids() facts {
	var children []struct {
		Name, State string
		PID         int
	}
	check(u.t, json.Unmarshal([]byte(u.shepherd("ls", "--json")), &children))
	found := facts{}
	for _, child := range children {
		if child.PID != 0 && child.State != "exited" && child.State != "lost" && syscall.Kill(child.PID, 0) == nil {
			found["the process of "+child.Name] = fmt.Sprint(child.PID)
		}
	}
	return found
}

// stored has every field of the tasks, mail and events.
func (u *upgrade) stored() facts {
	found := facts{}
	add := func(records []any, key string) {
		for _, record := range records {
			fields := record.(map[string]any)
			delete(fields, "reason") // a text for people
			for name, value := range fields {
				found[fmt.Sprintf("%s of the record with %s %v", name, key, fields[key])] = fmt.Sprint(value)
			}
		}
	}
	add(decodeAll(u.t, u.shepherd("events")), "seq")
	for _, args := range [][]string{{"tasks"}, {"sent"}, {"inbox", "--peek"}} {
		add(decodeAll(u.t, u.shepherd(append(args, "--json")...))[0].([]any), "id")
	}
	return found
}

func (u *upgrade) daemon() int {
	var status struct{ PID int }
	check(u.t, json.Unmarshal([]byte(u.shepherd("daemon", "status", "--json")), &status))
	return status.PID
}

// restartDaemon is the documented upgrade.
func (u *upgrade) restartDaemon() {
	u.shepherd("daemon", "stop")
	u.shepherd("ls")
	u.requireNewDaemon()
}

// requireNewDaemon keeps the test from passing against the release's own daemon.
func (u *upgrade) requireNewDaemon() {
	u.t.Helper()
	exe, err := os.Readlink(fmt.Sprintf("/proc/%d/exe", u.daemon()))
	if check(u.t, err); exe != u.exe {
		u.t.Fatalf("the daemon runs %s, not %s", exe, u.exe)
	}
}

// killDaemon returns once another runs. It polls, because whatever waits for an event would start one.
func (u *upgrade) killDaemon() {
	killed := u.daemon()
	check(u.t, syscall.Kill(killed, syscall.SIGKILL))
	for giveUp := time.Now().Add(rig.Patience / 3); time.Now().Before(giveUp); time.Sleep(20 * time.Millisecond) {
		if rig.Finish(u.Command(u.exe, "daemon", "status")).Status == 0 && u.daemon() != killed {
			return
		}
	}
	log, _ := os.ReadFile(u.Home.Log())
	u.t.Fatalf("the release's holders brought no daemon back; its log:\n%s", log)
}

func (u *upgrade) useTerminals() {
	u.expect(0, "^100$", "read", "echo")
	u.expect(0, "^first$", "read", "echo", "--lines", "200")
	u.expect(0, "^first", "logs", "echo")
	u.shepherd("keys", "echo", "--text", "keys", "Enter")
	u.shepherd("wait", "echo", "--output", "^read keys$")

	watcher, typist := u.Terminal(120, 40, u.exe, "attach", "echo"), u.Terminal(120, 40, u.exe, "open", "echo")
	typist.See("^read keys")
	typist.Type("typed\r")
	typist.See("^read typed")
	watcher.See("^read typed")
	watcher.Press("q")
	typist.Press("C-]")
	if attach, open := watcher.Wait(), typist.Wait(); attach != 0 || open != 0 {
		u.t.Fatalf("attach exited with %d, and open with %d", attach, open)
	}

	u.shepherd("delegate", "agent", "fake:sh shepherd done 'typed mail' #")
	u.expect(0, "^typed mail$", "wait", "--patient", "agent")
	u.expect(0, `"state":"exited"`, "close", "--json", "echo")
	u.expect(0, "^read typed$", "read", "echo")
}

func (u *upgrade) finishTasks() {
	u.shepherd("delegate", "worker", "new task")
	u.expect(3, "", "wait", "worker")
	u.shepherd("reply", "worker", "new answer")
	u.expect(0, "^new task: new answer$", "wait", "worker")

	u.shepherd("keys", "sandboxed", "Enter")
	u.expect(0, "^by the outbox$", "wait", "--patient", "sandboxed")
	u.expect(1, `"state":"timed_out"`, "wait", "--json", "late")

	u.shepherd("keys", "tree", "Enter")
	u.expect(0, `"changes":"1 commit`, "wait", "--patient", "--json", "tree")
	u.shepherd("wait", "tree", "--state", "exited")
	u.shepherd("clear", "--force", "tree")
	u.match(u.Exec("git", "log", "--format=%s", "shepherd/tree"), "^work$")
}

func (u *upgrade) startQueuedLaunches() {
	u.shepherd("keys", "gate", "Enter")
	u.expect(0, "^inherited  trunk$", "wait", "--patient", "queued")
	u.expect(0, "^inherited given trunk$", "wait", "queued-env")
	u.expect(0, "^inherited  shepherd/queued-tree$", "wait", "queued-tree")
	u.expect(1, `"state":"timed_out"`, "wait", "--json", "queued-late")
}

func (u *upgrade) runAgain() {
	check(u.t, os.WriteFile(filepath.Join(u.Dir, "mended"), []byte("retried\n"), 0o600))
	u.shepherd("retry", "flaky")
	u.expect(0, "^retried$", "wait", "flaky")
	u.shepherd("resume", "ended")
	u.shepherd("wait", "ended", "--output", "^resumed$")
}

func (u *upgrade) useOldServer(server *mcp.ClientSession) {
	u.shepherd("keys", "led", "Enter")
	u.match(callTool(u.t, server, "wait", `{"tasks": ["led"], "patient": true}`), "led on")
	u.match(callTool(u.t, server, "inbox", `{}`), "a note")
	callTool(u.t, server, "run", `{"name": "led-later", "command": ["echo", "led again"]}`)
	u.match(callTool(u.t, server, "wait", `{}`), "led again")
	u.match(callTool(u.t, server, "status", `{}`), "led-later")
	u.match(callTool(u.t, server, "status", `{"child": "worker"}`), "idle")
}

func (u *upgrade) useOldCommands() {
	old := func(args ...string) string { return u.Exec(release.exe(), args...) }
	u.match(old("ls"), "worker")
	old("run", "--name", "by-old", "--", "sh", "-c", `"$0" done "$("$0" recv --kind note)"`, release.exe())
	old("send", "by-old", "a note")
	u.match(old("wait", "by-old"), "^a note$")
	old("wait", "by-old", "--state", "exited")
	u.match(old("read", "agent"), "typed mail")
	old("close", "worker")
	old("clear", "by-old")
	u.expect(2, "", "status", "by-old")
	old("clear")
	u.expect(2, "", "status", "queued")
}
