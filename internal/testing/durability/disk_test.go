//go:build linux

package durability

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"shepherd/internal/testing/rig"
	"shepherd/internal/wire"
	"shepherd/pane"
	"shepherd/tasks"
)

// limitFiles makes every write of a process to a file fail, until the returned function is called.
func (m machine) limitFiles(pid int) (lift func()) {
	var old unix.Rlimit
	m.check(unix.Prlimit(pid, unix.RLIMIT_FSIZE, nil, &old))
	m.check(unix.Prlimit(pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Max: old.Max}, nil))
	return func() { m.check(unix.Prlimit(pid, unix.RLIMIT_FSIZE, &old, nil)) }
}

func TestRefusedWriteIsNeverAcknowledged(t *testing.T) {
	m := newMachine(t)
	m.Env = append(m.Env, "TOKEN="+secret)
	worker := m.spawn("worker", shell(`shepherd recv; read _; shepherd done first; echo "done gave $?"; cat`)...)
	m.Run("delegate", "worker", "work")
	m.Until("working; task .* running", "status", "worker")
	m.Run("run", "--name", "job", "--", "sh", "-c", "shepherd report idle; read _; exit 5")
	m.Run("wait", "job", "--state", "idle")
	job, events := m.child("job"), m.Run("events")

	lift := m.limitFiles(m.daemon())
	m.refused(m.Try("send", "worker", "lost"), "cannot write the store")
	m.refused(m.Try("ask", "worker", "lost", "--wait"), "cannot write the store")
	m.refused(m.Try("spawn", "unborn", "--", "cat"), "cannot write the launch's environment")
	m.enter(worker)
	m.see("worker", "^done gave 1$")
	m.enter(job)
	m.gone(job.PID)
	equal(m, "the task", m.child("worker").Task.State, tasks.Running)
	equal(m, "the event log", m.Run("events"), events)

	lift()
	m.Try("wait", "--patient", "job")
	equal(m, "the status of the exit meanwhile", *m.task("job").ExitCode, 5)
	m.Run("send", "worker", "kept")
	equal(m, "the unread mail", m.child("worker").Mail.Unread, 1)
	equal(m, "the number of folders", len(must(os.ReadDir(m.Home.Children()))), 2)
	equal(m, "the files with the environment", fmt.Sprint(m.filesWith(secret)), "[]")
}

func TestChildGoesOnWhenItsLogCannotBeWritten(t *testing.T) {
	m := newMachine(t)
	m.Run("run", "--name", "job", "--", "sh", "-c", "read _; seq 100000; read _; exit 4")
	job := m.child("job")
	lift := m.limitFiles(holderOf(job))
	m.enter(job)
	m.eventually("it has printed all", func() bool { return strings.Contains(m.Run("read", "job"), "100000") })
	m.enter(job)
	m.Try("wait", "--patient", "job")
	equal(m, "the status", *m.task("job").ExitCode, 4)
	lift()
}

func TestFullDisk(t *testing.T) {
	m := newMachine(t)
	small := m.Root + "/small"
	m.check(os.Mkdir(small, 0o700))
	if err := syscall.Mount("none", small, "tmpfs", 0, "size=4m"); err != nil {
		t.Skip("cannot mount a small disk: ", err)
	}
	t.Cleanup(func() {
		m.Try("shutdown")
		m.check(syscall.Unmount(small, syscall.MNT_DETACH))
	})
	m.moveHome(small + "/state")
	fill := func() { _ = os.WriteFile(small+"/ballast", make([]byte, 4<<20), 0o600) }
	free := func() { m.check(os.Remove(small + "/ballast")) }

	fill()
	m.refused(m.Try("spawn", "child", "--", "cat"), "the disk is full")
	free()
	child := m.spawn("child", shell(`read _; seq 100000; echo printed >printed; cat`)...)

	fill()
	m.enter(child)
	m.written("printed")
	sent, text := 0, strings.Repeat("x", 3000)
	result := m.Try("send", "child", text)
	for ; result.Status == 0; result = m.Try("send", "child", text) {
		sent++
	}
	m.refused(result, "the disk is full, so nothing was changed")
	m.kill(m.daemon())
	m.revived()
	equal(m, "the pid", m.child("child").PID, child.PID)
	m.match(must(pane.Read(m.Home.Child(child.ID), 0)), "100000")

	free()
	m.Run("send", "child", text)
	equal(m, "the unread mail", m.child("child").Mail.Unread, sent+1)
}

func TestDamagedStoreIsRefusedOrWhole(t *testing.T) {
	m := newMachine(t)
	child := m.spawn("child", "cat")
	for i := range 20 {
		m.Run("send", "child", fmt.Sprint("precious ", i, strings.Repeat(".", 500)))
	}
	m.Run("daemon", "stop")
	whole := []byte(contents(m.Home.Store()))
	defer func() { m.check(os.WriteFile(m.Home.Store(), whole, 0o600)) }()
	try := func(data []byte) rig.Result {
		m.check(os.WriteFile(m.Home.Store(), data, 0o600))
		defer m.Try("daemon", "stop")
		return m.Try("sent", "--json")
	}
	want := try(whole)
	for _, data := range [][]byte{
		nil, whole[:100], whole[:5*os.Getpagesize()], bytes.Repeat([]byte("junk"), 1<<14),
		bytes.ReplaceAll(whole, []byte("precious 7"), []byte("specious 7")),
	} {
		m.refused(try(data), "state.db: it is damaged .*restore it from a backup")
		equal(m, "the damaged store is untouched", contents(m.Home.Store()) == string(data), true)
	}
	// The first two pages are spared: bbolt takes damage there for a commit that a power cut tore.
	noise, size := rand.NewChaCha8([32]byte{}), os.Getpagesize()
	for page := 2; page < min(len(whole)/size, 40); page++ {
		data := bytes.Clone(whole)
		_, _ = noise.Read(data[page*size+page%2*16:][:size-16])
		if result := try(data); result != want {
			m.refused(result, "damaged")
		}
	}
	equal(m, "the child lives", alive(child.PID), true)
}

func TestDeletedStoreTakesNoMoreWrites(t *testing.T) {
	m := newMachine(t)
	m.spawn("child", "cat")
	daemon := m.daemon()
	m.check(os.Remove(m.Home.Store()))
	result := m.Try("delegate", "child", "work")
	equal(m, "it was acknowledged", result.Status == 0 || result.Status > wire.StatusUsage, false)
	m.gone(daemon)
}
