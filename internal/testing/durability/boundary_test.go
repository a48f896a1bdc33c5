//go:build linux

package durability

import (
	"bufio"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"shepherd/internal/testing/rig"
	"shepherd/internal/wire"
)

const secret = "made-up-token-4f1c9a7e52d8"

func TestHomeIsTheUsersAlone(t *testing.T) {
	m := newMachine(t)
	m.check(os.Mkdir(string(m.Home), 0o755))
	m.Exec("sh", "-c", "umask 0; shepherd spawn child -- cat; shepherd run --wait -- echo hello")
	m.check(filepath.WalkDir(string(m.Home), func(path string, entry fs.DirEntry, _ error) error {
		if info, err := entry.Info(); err == nil && info.Mode().Type() != fs.ModeSymlink && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %s", path, info.Mode())
		}
		return nil
	}))
}

func TestSharedFolderIsNoHome(t *testing.T) {
	m := newMachine(t)
	m.check(os.Mkdir(string(m.Home), 0o700))
	m.check(os.Chmod(string(m.Home), 0o777|fs.ModeSticky))
	m.refused(m.Try("spawn", "child", "--", "cat"), "is a shared folder")
	equal(m, "its mode", must(os.Stat(string(m.Home))).Mode().Perm(), 0o777)
}

// File modes do not stop root, so root plays the other user.
func TestAnotherUserIsRefused(t *testing.T) {
	m := newMachine(t)
	if os.Geteuid() != 0 {
		t.Skip("only root can be two users")
	}
	const nobody = 65534
	exe := m.Root + "/bin/shepherd"
	m.install(rig.Exe(), exe)
	for _, dir := range []string{m.Root, m.Dir, m.Root + "/user"} {
		m.check(os.Chown(dir, nobody, nobody))
	}
	owner := func(args ...string) string {
		cmd := m.Command(exe, args...)
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		result := rig.Finish(cmd)
		equal(m, "the owner's complaint", result.Err, "")
		return strings.TrimSpace(result.Out)
	}
	id := owner("spawn", "child", "--", "/bin/cat")
	defer os.RemoveAll(string(m.Home))

	m.refused(m.Try("ls"), "belongs to another user")
	for _, socket := range []string{m.Home.Socket(), m.Home.Child(id) + "/socket"} {
		conn := must(net.Dial("unix", socket))
		_, _ = fmt.Fprintln(conn, `{"version":1,"id":"x","op":"ping","body":{}}`)
		answer, _ := bufio.NewReader(conn).ReadString('\n')
		equal(m, "the answer", answer, "")
		m.check(conn.Close())
	}
	owner("shutdown")
	m.refused(m.Try("ls"), "belongs to another user")
}

func TestProcessThatOutlivesItsChildIsNotThePerson(t *testing.T) {
	m := newMachine(t)
	m.spawn("asker", shell(`shepherd ask shepherd 'May I?'; cat`)...)
	question := rig.JSON[wire.Message](m.Rig, "recv", "--kind", "question")
	m.Run("run", "--wait", "--", "sh", "-c",
		`trap '' HUP; (until [ -e go ]; do sleep 0.05; done; shepherd reply `+question.ID+` yes >said 2>&1) &`)
	m.eventually("its holder has left", func() bool { return len(m.playing("_holder")) == 1 })
	m.touch("go")
	m.match(m.written("said"), "that question was put to shepherd")
}

func TestEnvironmentIsOnDiskOnlyUntilTheStart(t *testing.T) {
	m := newMachine(t)
	m.Env = append(m.Env, "TOKEN="+secret)
	onDisk := func(when, want string) {
		t.Helper()
		equal(m, when+", the files with the environment", fmt.Sprint(m.filesWith(secret)), want)
	}
	m.Run("run", "--name", "gate", "--env", "OTHER="+secret, "--", "cat")
	onDisk("after a start", "[]")

	m.check(os.WriteFile(m.path("broken"), []byte("#!/no/such/interpreter\n"), 0o700))
	m.refused(m.Try("spawn", "broken", "--", "./broken"), "interpreter")
	onDisk("after a failure", "[]")

	m.Run("run", "--name", "cancelled", "--after", "gate", "--", "true")
	onDisk("in the queue", "[environments]")
	m.Run("cancel", "cancelled")
	onDisk("after a cancel", "[]")

	m.check(os.Mkdir(m.path("doomed"), 0o700))
	m.Run("run", "--name", "homeless", "--cwd", "doomed", "--after", "gate", "--", "true")
	m.Run("run", "--name", "blocked", "--after", "homeless", "--", "true")
	m.Run("run", "--name", "late", "--after", "gate", "--", "sh", "-c", `echo "$TOKEN" >seen`)
	m.check(os.Remove(m.path("doomed")))
	m.kill(m.daemon())
	m.Run("keys", "gate", "C-d")
	m.Try("wait", "--patient", "homeless", "blocked", "late")
	equal(m, "the queued child's variable", m.written("seen"), secret)
	m.Run("retry", "gate", "--env", "OTHER="+secret)
	onDisk("after the queue has run", "[]")
	equal(m, "the events hold it", strings.Contains(m.Run("events"), secret), false)
}
