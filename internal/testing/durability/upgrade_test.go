//go:build linux

package durability

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"sync"
	"testing"

	"go.etcd.io/bbolt"

	"shepherd/internal/daemon/store"
	"shepherd/internal/testing/rig"
	"shepherd/tasks"
)

// fewEvents is how many events the next version keeps.
const fewEvents = 20

var buildNext = sync.OnceValues(func() (string, error) {
	dir := filepath.Join(filepath.Dir(rig.Exe()), "next")
	if err := os.Mkdir(dir, 0o700); err != nil {
		return "", err
	}
	replaced := map[string]string{}
	for file, constant := range map[string][2]string{
		"../../wire/wire.go":                          {"const Version", "99"},
		"../../../pane/internal/protocol/protocol.go": {"const Version", "99"},
		"../../daemon/lifetime.go":                    {"idleLimit", "300 * time.Millisecond"},
		"../../daemon/store/events.go":                {"keptEvents", strconv.Itoa(fewEvents)},
	} {
		declaration, patched := regexp.MustCompile(constant[0]+` += .*`), filepath.Join(dir, filepath.Base(file))
		if !declaration.MatchString(contents(file)) {
			return "", fmt.Errorf("%s has no %s", file, constant[0])
		}
		replaced[must(filepath.Abs(file))] = patched
		if err := os.WriteFile(patched, []byte(declaration.ReplaceAllString(contents(file), constant[0]+" = "+constant[1])), 0o600); err != nil {
			return "", err
		}
	}
	overlay := filepath.Join(dir, "overlay.json")
	if err := os.WriteFile(overlay, must(json.Marshal(struct{ Replace map[string]string }{replaced})), 0o600); err != nil {
		return "", err
	}
	return filepath.Join(dir, "shepherd"), rig.Build(dir, "-overlay", overlay, "shepherd/cmd/shepherd")
})

// nextVersion is a shepherd with newer protocols, whose daemon leaves soon and keeps few events.
func nextVersion(t *testing.T) string {
	exe, err := buildNext()
	if err != nil {
		t.Fatal(err)
	}
	return exe
}

// install puts a binary at path as an installer does: a new file under the old name.
func (m machine) install(exe, path string) {
	m.check(os.MkdirAll(filepath.Dir(path), 0o755))
	m.Exec("cp", exe, path+".new")
	m.check(os.Rename(path+".new", path))
}

func TestBinaryIsReplacedUnderLiveChildren(t *testing.T) {
	for _, test := range []struct {
		name                 string
		up                   bool
		olderDaemon, forKeys string
	}{
		{"upgrade", true, "the daemon is older.*shepherd daemon stop", "holder is older than this shepherd"},
		{"downgrade", false, "this shepherd is older than the daemon", "shepherd is older than the child's holder"},
	} {
		t.Run(test.name, func(t *testing.T) {
			m := newMachine(t)
			from, to, exe := rig.Exe(), nextVersion(t), m.Root+"/bin/shepherd"
			if !test.up {
				from, to = to, from
			}
			m.install(from, exe)
			m.Exec(exe, "spawn", "worker", "--", "sh", "-c", `shepherd recv; echo $$ >pid; until [ -e go ]; do sleep 0.05; done; shepherd done finished; cat`)
			m.Exec(exe, "delegate", "worker", "work")
			pid := m.pidIn("pid")

			m.install(to, exe)
			m.refused(rig.Finish(m.Command(exe, "ls")), test.olderDaemon)
			m.Exec(exe, "daemon", "stop")
			m.match(m.Exec(exe, "status", "worker"), "working; task .* running")
			m.refused(rig.Finish(m.Command(exe, "keys", "worker", "Enter")), test.forKeys)
			m.match(m.Exec(exe, "logs", "worker"), "^work")
			m.touch("go")
			equal(m, "the result", m.Exec(exe, "wait", "worker"), "finished")
			equal(m, "the child lives", alive(pid), true)
			m.Exec(exe, "shutdown")
			m.empty()
		})
	}
}

func TestBinaryMovesToAnotherFolder(t *testing.T) {
	m := newMachine(t)
	old := m.Root + "/v1/shepherd"
	m.install(rig.Exe(), old)
	m.Exec(old, "run", "--name", "first", "--", "sh", "-c", `read _; shepherd done finished`)
	m.Exec(old, "run", "--name", "queued", "--after", "first", "--", "sh", "-c", "shepherd done 'so did this'")
	m.check(os.RemoveAll(filepath.Dir(old)))
	m.Run("daemon", "stop")
	first := m.child("first")
	m.kill(m.daemon())
	m.revived()
	m.enter(first)
	equal(m, "the first result", m.Run("wait", "--patient", "first"), "finished")
	equal(m, "the queued result", m.Run("wait", "queued"), "so did this")
}

func TestNewerStoreIsRefusedUntouched(t *testing.T) {
	m := newMachine(t)
	child := m.spawn("child", "cat")
	m.Run("daemon", "stop")
	setFormat := func(format int) {
		db := must(bbolt.Open(m.Home.Store(), 0o600, nil))
		m.check(db.Update(func(tx *bbolt.Tx) error {
			return tx.Bucket([]byte("meta")).Put([]byte("format"), []byte(strconv.Itoa(format)))
		}))
		m.check(db.Close())
	}
	setFormat(store.Format + 1)
	before := contents(m.Home.Store())
	m.refused(m.Try("ls"), "this shepherd is older.*upgrade shepherd")
	equal(m, "the store is untouched", contents(m.Home.Store()) == before, true)
	setFormat(store.Format)
	equal(m, "the pid", m.child("child").PID, child.PID)
	equal(m, "the state", m.child("child").State, tasks.Working)
}
