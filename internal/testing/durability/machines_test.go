//go:build linux

package durability

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"shepherd/internal/config/home"
	"shepherd/internal/testing/rig"
)

// converse goes through a launch, mail by both routes, a crash, a result and the screen.
func (m machine) converse() {
	const script = `shepherd recv; shepherd done "é日本 $(shepherd ask shepherd 'Which?' --wait)"; cat`
	m.spawn("plain", shell(script)...)
	m.spawn("boxed", sandboxed(shell(script)...)...)
	m.kill(m.daemon())
	m.revived()
	for _, name := range []string{"plain", "boxed"} {
		m.Run("delegate", name, "naïve work")
		equal(m, "the question", m.Run("recv", "--kind", "question"), "Which?")
		m.Run("reply", name, "ü")
		equal(m, "the result", m.Run("wait", name), "é日本 ü")
		m.match(m.Run("read", name), "^naïve work$")
	}
}

func TestLongHomePathWithSpaces(t *testing.T) {
	m := newMachine(t)
	m.moveHome((m.Root + strings.Repeat("/a long 'name' with spaces", 10))[:199] + "x")
	m.converse()
}

// There is no locale either.
func TestOnlyHomeAndPath(t *testing.T) {
	m := newMachine(t)
	m.Env = []string{"HOME=" + m.Root + "/user", "PATH=" + filepath.Dir(rig.Exe()) + ":/usr/bin:/bin"}
	m.Home = home.Home(m.Root + "/user/.local/state/shepherd")
	m.converse()
	equal(m, "the default home is in use", m.Home.Unused(), false)
}

func TestNoUTF8Locale(t *testing.T) {
	m := newMachine(t)
	m.Env = append(m.Env, "LC_ALL=POSIX")
	m.converse()
}

func TestLeftoverSocket(t *testing.T) {
	m := newMachine(t)
	m.check(os.Mkdir(string(m.Home), 0o700))
	listener := must(net.ListenUnix("unix", &net.UnixAddr{Name: m.Home.Socket()}))
	listener.SetUnlinkOnClose(false)
	m.check(listener.Close())
	child := m.spawn("child", "cat")

	// A cleaner of old files may take the live one, too.
	daemon := m.daemon()
	m.check(os.Remove(m.Home.Socket()))
	m.gone(daemon)
	m.revived()
	equal(m, "the pid", m.child("child").PID, child.PID)
}

func TestDeniedSocketIsNotADeadDaemon(t *testing.T) {
	m := newMachine(t)
	m.spawn("child", "cat")
	daemon, socket := m.daemon(), must(os.Stat(m.Home.Socket()))
	for _, args := range [][]string{{"ls"}, {"spawn", "other", "--", "cat"}, {"daemon", "status"}, {"daemon", "stop"}, {"shutdown"}} {
		command := sandboxed(append([]string{rig.Exe()}, args...)...)
		m.refused(rig.Finish(m.Command(command[0], command[1:]...)), "cannot reach the daemon.*not permitted")
	}
	equal(m, "the daemon", m.daemon(), daemon)
	equal(m, "the socket is the same", os.SameFile(socket, must(os.Stat(m.Home.Socket()))), true)
}

func TestNoInotifyLeft(t *testing.T) {
	m := newMachine(t)
	// The limit is the namespace's own, and the machine's stays as it is.
	m.Env = append(m.Env, "SANDBOX="+sandboxed()[0])
	m.match(m.namespace()(`set -e; echo 0 >/proc/sys/user/max_inotify_instances
		shepherd spawn boxed -- "$SANDBOX" `+sandboxRole+` sh -c 'shepherd done "did $(shepherd recv)"; cat'
		shepherd wait boxed --state idle; shepherd delegate boxed work; shepherd wait boxed
		rm -r "$SHEPHERD_HOME"`), "^did work$")
	m.empty()
}
