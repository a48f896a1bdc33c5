//go:build linux

package durability

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"shepherd/internal/testing/rig"
	"shepherd/internal/wire"
	"shepherd/mailbox"
	"shepherd/tasks"
)

// posted waits until a child's outbox holds this many requests.
func (m machine) posted(c wire.Child, count int) {
	m.eventually("the outbox holds its requests", func() bool {
		entries, _ := os.ReadDir(m.Home.Outbox(c.ID))
		open := 0
		for _, entry := range entries {
			if stem, ok := strings.CutSuffix(entry.Name(), ".request"); ok && contents(filepath.Join(m.Home.Outbox(c.ID), stem+".answer")) == "" {
				open++
			}
		}
		return open == count
	})
}

func request[Q, A any](op wire.Op[Q, A], id string, question Q) wire.Request {
	return wire.Request{Version: wire.Version, ID: id, Op: op.Name, Herd: "default", Body: must(json.Marshal(question))}
}

// leave posts a request as a caller that dies at once would.
func (m machine) leave(c wire.Child, q wire.Request) {
	m.check(must(mailbox.Post(m.Home.Outbox(c.ID), must(json.Marshal(q)))).Close())
}

func (m machine) unread() []wire.Message { return rig.JSON[[]wire.Message](m.Rig, "inbox", "--peek") }

func TestRequestsOfDeadCallersKeepTheirOrderAndPrecedeTheExit(t *testing.T) {
	m := newMachine(t)
	child := m.spawn("child", shell(`shepherd recv; read _`)...)
	m.Run("delegate", "child", "work")
	m.Until("running", "status", "child")
	const notes = 150
	m.crashFor(func() {
		m.leave(child, request(wire.Recv, "blocks", wire.RecvRequest{}))
		for i := range notes {
			m.leave(child, request(wire.Send, fmt.Sprint("note", i), tasks.Letter{To: tasks.Person, Text: strconv.Itoa(i)}))
		}
		m.leave(child, request(wire.Done, "done", tasks.Completion{State: tasks.Completed, Result: "last words"}))
		m.enter(child)
		m.gone(child.PID)
	})
	equal(m, "the result", m.Run("wait", "child"), "last words")
	for i, note := range m.unread()[:notes] {
		equal(m, "the next note", note.Text, strconv.Itoa(i))
	}
}

func TestRepeatedRequestHasOneEffect(t *testing.T) {
	m := newMachine(t)
	child := m.spawn("child", "cat")
	for range 2 {
		m.leave(child, request(wire.Send, "the same", tasks.Letter{To: tasks.Person, Text: "once"}))
		m.posted(child, 0)
		m.kill(m.daemon())
		m.revived()
	}
	equal(m, "the number of notes", len(m.unread()), 1)
}

func TestOutboxRefusesLinksPipesAndOversizedFiles(t *testing.T) {
	m := newMachine(t)
	outbox := m.Home.Outbox(m.spawn("child", "cat").ID)
	outside := m.path("outside")
	valid := must(json.Marshal(request(wire.Send, "id", tasks.Letter{To: tasks.Person, Text: "smuggled"})))
	m.check(os.WriteFile(outside, valid, 0o600))
	for name, test := range map[string]struct {
		create func(path string) error
		want   string
	}{
		"symlink":  {func(path string) error { return os.Symlink(outside, path) }, "regular file"},
		"hardlink": {func(path string) error { return os.Link(outside, path) }, "regular file"},
		"pipe":     {func(path string) error { return syscall.Mkfifo(path, 0o600) }, "regular file"},
		"huge":     {func(path string) error { return os.WriteFile(path, make([]byte, wire.MaxRequest+1), 0o600) }, "16 MiB at most"},
	} {
		stem := filepath.Join(outbox, name)
		// An answer must not be written through a link either.
		m.check(os.Symlink(outside, stem+".answer.draft"))
		m.check(test.create(stem + ".draft"))
		m.check(os.Rename(stem+".draft", stem+".request"))
		m.eventually(name+" is answered", func() bool { return contents(stem+".answer") != "" })
		m.match(contents(stem+".answer"), test.want)
	}
	equal(m, "the file outside", contents(outside), string(valid))
	equal(m, "the number of notes", len(m.unread()), 0)
}

func TestOutboxRefusesOtherVerbsAndOtherNames(t *testing.T) {
	m := newMachine(t)
	other := m.spawn("other", "cat")
	verbs := []string{"spawn x -- cat", "run -- true", "delegate other x", "close other", "cancel other", "clear --all", "events", "shutdown"}
	boxed := m.spawn("boxed", sandboxed(shell(`for verb in '`+strings.Join(verbs, "' '")+`'; do shepherd $verb; done 2>refusals; echo tried; cat`)...)...)
	m.see("boxed", "^tried$")
	equal(m, "the number of refusals", strings.Count(contents(m.path("refusals")), "the outbox takes only"), len(verbs))

	forged := request(wire.Send, "id", tasks.Letter{To: tasks.Person, Text: "hello"})
	forged.Child, forged.Owner = other.ID, "boss"
	m.leave(boxed, forged)
	equal(m, "the sender", rig.JSON[wire.Message](m.Rig, "recv").From, "boxed")
}

func TestOutboxSurvivesAnOverflowOfEvents(t *testing.T) {
	m := newMachine(t)
	noisy, quiet := m.spawn("noisy", "cat"), m.spawn("quiet", "cat")
	queue := must(strconv.Atoi(strings.TrimSpace(contents("/proc/sys/fs/inotify/max_queued_events"))))
	if queue > 1<<17 {
		t.Skip("this machine's queue of events is too long to fill")
	}
	daemon := m.daemon()
	m.signal(daemon, syscall.SIGSTOP)
	m.eventually("the daemon has stopped", func() bool { return statusField(daemon, "State") == "T" })
	names := [2]string{m.Home.Outbox(noisy.ID) + "/a", m.Home.Outbox(noisy.ID) + "/b"}
	m.check(os.WriteFile(names[0], nil, 0o600))
	for i := range queue {
		m.check(os.Rename(names[i%2], names[1-i%2]))
	}
	m.leave(quiet, request(wire.Send, "id", tasks.Letter{To: tasks.Person, Text: "unannounced"}))
	m.signal(daemon, syscall.SIGCONT)
	equal(m, "the note", m.Run("recv"), "unannounced")
}
