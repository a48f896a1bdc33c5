//go:build agents

package agents_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"shepherd/internal/launch"
	"shepherd/internal/launch/harness"
	"shepherd/internal/testing/rig"
)

// addHost lets --host reach a second home folder, through a real sshd that has no port: agents may have loopback alone.
func (s *stage) addHost() {
	rig.Need(s.t, "/usr/sbin/sshd")
	if mapping, _ := os.ReadFile("/proc/self/uid_map"); !strings.Contains(string(mapping), "4294967295") {
		s.t.Skip("sshd needs the real root")
	}
	far := s.Root + "/far"
	env, err := s.model.Home(far, far)
	s.must(err)
	s.write(far+"/.profile", "export "+launch.Words(env).ShellLine()+"\n")
	s.Exec("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", s.Root+"/key")
	s.write(s.Root+"/sshd", fmt.Sprintf("HostKey %[1]s/key\nAuthorizedKeysFile %[1]s/key.pub\nStrictModes no\nUsePAM no\nPermitUserRC no\n"+
		"PermitRootLogin prohibit-password\nSetEnv HOME=%[2]s GORACE=atexit_sleep_ms=0\n", s.Root, far))
	s.write(s.Root+"/ssh", fmt.Sprintf("IdentityFile %[1]s/key\nIdentitiesOnly yes\nUserKnownHostsFile %[1]s/known\nStrictHostKeyChecking accept-new\n"+
		"ProxyCommand unshare --mount sh -c 'mount -t tmpfs none /run && mkdir /run/sshd && exec /usr/sbin/sshd -i -f %[1]s/sshd'\n", s.Root))
	s.Env = append(s.Env, "SHEPHERD_SSH=ssh -F "+s.Root+"/ssh")
}

func TestClaudeHereLeadsCodexThereAndItsWorkLands(t *testing.T) {
	s := newStage(t, harness.Claude, `
on TASK ship it
  shell true
  mcp delegate {"child": "cart", "text": "Add a cart"}
  mcp wait
on TASK Add a cart
  shell shepherd ask parent 'Which name?'
  say Waiting.
on You are needed: cart asks
  mcp reply {"to": "cart", "text": "call it basket"}
  mcp wait
on call it (\w+)
  shell touch ${1} broken
  mcp done {"text": "all tests pass"}
  say Added.
on TASK This task is not finished
  shell rm broken
  mcp done {"task": "${1}", "text": "now they do"}
  say Mended.
on Timed out, and the work goes on
  mcp wait
on cart completed
  mcp done {"text": "it is ready"}
on TASK Say it again
  mcp done {"task": "${1}", "text": "back"}
`)
	s.addHost()
	s.write(s.Dir+"/.shepherd/config.toml", "check = 'test ! -e broken'\n")
	s.Exec("sh", "-c", "git init -q -b main && git add . && git commit -qm start")
	s.Run("trust")
	s.Run("new", "first", "--harness", "codex", "--host", "devbox")
	s.Until("Trust this folder", "status", "first")
	s.Run("keys", "first", "Enter")
	s.Run("wait", "first", "--state", "idle")
	s.Run("new", "cart", "--harness", "codex", "--host", "devbox")
	s.Run("wait", "cart", "--state", "idle", "--timeout", "40s")
	s.Run("run", "--name", "boss", "--agent", "general-purpose", "--lead", "ship it", "--", "--allowedTools=mcp__shepherd")
	s.want(s.Run("wait", "boss"), "^it is ready$")
	s.want(s.Run("status", "cart"), `(?s)checked by devbox.*Activity: turns`)
	s.want(s.Run("transcript", "cart"), "(?s)Add a cart.*basket")

	s.Run("close", "cart")
	s.Run("resume", "cart", "Say it again")
	s.want(s.Run("wait", "cart"), "^back$")
	s.want(s.heard("Say it again").Heard, "call it basket")
	s.want(s.Run("land", "cart"), "1 commit landed")
	s.want(s.Exec("git", "ls-tree", "--name-only", "main"), "^.shepherd\nbasket$")
}

func TestEachAgentWorksOnAnotherMachine(t *testing.T) {
	const script = `
on TASK first job
  mcp ask {"to": "parent", "text": "Which one?"}
  say Waiting.
on the blue one
  mcp done {"text": "took blue"}
  say Finished.
`
	eachHarness(t, script, func(s *stage) {
		s.addHost()
		s.spawn("far", "--host", "devbox", "--cwd", ".")
		s.Run("delegate", "far", "first job")
		s.Until("Which one", "status", "far")
		s.Run("reply", "far", "the blue one")
		s.want(s.Run("wait", "far"), "^took blue$")
		s.Until("Finished", "transcript", "far")
	})
}
