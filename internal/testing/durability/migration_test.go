//go:build linux

package durability

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"flag"
	"fmt"
	"hash/crc32"
	"os"
	"strings"
	"syscall"
	"testing"

	"go.etcd.io/bbolt"

	"shepherd/internal/testing/rig"
	"shepherd/internal/text/ids"
	"shepherd/internal/wire"
	"shepherd/pane"
)

var oldTasks = flag.Int("old-tasks", 6000, "the finished tasks in the large home of format 1")

// largeOldHome is the fixture of format 1, with many copies of its task "completed".
func (m machine) largeOldHome() (tasks int) {
	m.check(m.Home.Claim())
	m.Exec("tar", "-xzf", fixture(1), "--no-same-owner", "-C", string(m.Home))
	var old struct {
		Children, Tasks []struct{ ID, Name, Child string }
	}
	m.check(json.Unmarshal([]byte(contents(string(m.Home)+"/contents.json")), &old))
	var child, task string
	for _, c := range old.Children {
		for _, t := range old.Tasks {
			if c.Name == "completed" && t.Child == c.ID {
				child, task = c.ID, t.ID
			}
		}
	}
	db := must(bbolt.Open(m.Home.Store(), 0o600, nil))
	m.check(db.Update(func(tx *bbolt.Tx) error {
		put := func(bucket, key, data string) {
			sum := crc32.ChecksumIEEE([]byte(key + data))
			m.check(tx.Bucket([]byte(bucket)).Put([]byte(key), binary.BigEndian.AppendUint32([]byte(data), sum)))
		}
		for _, original := range [][2]string{{"children", child}, {"plans", child}, {"tasks", task}} {
			value := tx.Bucket([]byte(original[0])).Get([]byte(original[1]))
			record := string(value[:len(value)-crc32.Size])
			for i := range *oldTasks {
				copyOf := strings.NewReplacer(
					child, "shepherd-agent-"+ids.Scramble(uint64(2*i)), task, "shepherd-task-"+ids.Scramble(uint64(2*i+1)), `"name":"completed"`, fmt.Sprintf(`"name":"old-%d"`, i),
					`"serial":1,`, fmt.Sprintf(`"serial":%d,`, 1000+2*i), `"serial":2,`, fmt.Sprintf(`"serial":%d,`, 1001+2*i),
				)
				put(original[0], copyOf.Replace(original[1]), copyOf.Replace(record))
			}
		}
		put("meta", "serial", fmt.Sprint(1000+2**oldTasks))
		return nil
	}))
	m.check(db.Close())
	return len(old.Tasks) + *oldTasks
}

func TestMigrationOfALargeHomeOutlastsCrashes(t *testing.T) {
	m := newMachine(t)
	tasks := m.largeOldHome()
	before, draft := []byte(contents(m.Home.Store())), m.Home.Store()+".new"
	// Each crash comes once more of the new file is written.
	for _, size := range []int64{0, 1 << 20, 4 << 20} {
		daemon := m.Command("shepherd", pane.DaemonVerb, string(m.Home))
		_ = os.Remove(draft)
		m.check(daemon.Start())
		m.eventually("the new store grows", func() bool {
			info, err := os.Stat(draft)
			return err == nil && info.Size() > size
		})
		m.signal(daemon.Process.Pid, syscall.SIGKILL)
		_ = daemon.Wait()
		kept := contents(m.Home.Store() + ".format-1")
		equal(m, "the old store is whole", contents(m.Home.Store()) == string(before) || kept == string(before), true)
	}
	all := rig.JSON[[]wire.Task](m.Rig, "tasks")
	equal(m, "the number of tasks", len(all), tasks)
	equal(m, "the last result", all[tasks-1].Result, all[0].Result)
	equal(m, "the old store is kept", bytes.Equal([]byte(contents(m.Home.Store()+".format-1")), before), true)
	m.match(m.Run("result", fmt.Sprint("old-", *oldTasks-1)), "^100$")
	m.match(m.Run("inbox"), "an unread note")
	m.match(m.Run("doctor"), `^ok +daemon`)
}
