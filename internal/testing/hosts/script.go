//go:build hosts

package hosts

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/sys/unix"

	"shepherd/internal/testing/rig"
)

// Scripts runs each testscript file in dir in a site of its own. They have the commands of
// rig.Scripts, where shepherd runs on lap, and these. PLACE is [USER@]HOST.
//
//	hosts NAME...                start hosts that take ssh
//	cluster                      start Slurm on login, n1 and n2; see Site.Cluster
//	[!] on PLACE COMMAND...      run it there; also a program, for exec, exits and terminal
//	await PLACE REGEX COMMAND... run it there until its output matches
//	install PLACE PROGRAM PATH   copy one of lap's there, such as shepherd or fakeagent
//	cut HOST, heal HOST          drop all its traffic, and stop doing so
//	crash HOST, boot HOST        cut its power, and start it again
//	skew HOST DURATION           set shepherd's clock there; see Host.Skew
//	[!] running HOST REGEX       wait until a process there matches, or none does
//	signal HOST NAME REGEX       send KILL, STOP or the like to those that match
//
// $WORK is /home/user on lap, and cd and env reach what runs there as user. A plain exec or
// mkdir is root's, outside every host, so use "on lap git init". A file of the script that is
// named PLACE:PATH is put on that host before it boots; one that starts with #! is executable.
// Programs, such as stand-ins that the test has built, go into lap's /usr/local/bin.
func Scripts(t *testing.T, dir string, programs ...string) {
	onHost := func(do func(*Host)) func(*testscript.TestScript, bool, []string) {
		return command(1, func(s *script, args []string) { do(s.Host(args[0])) })
	}
	rig.ScriptsWith(t, dir, func(r *rig.Rig, env *testscript.Env) { prepare(r, env, programs) }, rig.Commands{
		"hosts":   command(1, func(s *script, args []string) { s.Add(args...) }),
		"cluster": command(0, func(s *script, _ []string) { s.Cluster() }),
		"await":   command(3, (*script).await),
		"install": command(3, func(s *script, args []string) {
			user, host := split(args[0])
			s.Host(host).Install(user, args[1], args[2])
		}),
		"cut": onHost((*Host).Cut), "heal": onHost((*Host).Heal), "crash": onHost((*Host).Crash), "boot": onHost((*Host).Boot),
		"skew": command(2, func(s *script, args []string) {
			by, err := time.ParseDuration(args[1])
			s.must(err)
			s.Host(args[0]).Skew(by)
		}),
		"signal": command(3, func(s *script, args []string) {
			if signal := unix.SignalNum("SIG" + args[1]); signal == 0 || s.Host(args[0]).Signal(args[2], signal) == 0 {
				s.Fatal("no such signal, or no such process among ", s.Host(args[0]).Processes(""))
			}
		}),
		"running": func(ts *testscript.TestScript, negated bool, args []string) {
			command(2, func(s *script, args []string) { s.Host(args[0]).Await(args[1], !negated) })(ts, false, args)
		},
		"on": func(ts *testscript.TestScript, negated bool, args []string) {
			if err := ts.Exec("on", args...); (err != nil) != negated {
				ts.Fatalf("unexpected result: %v", err)
			}
		},
	})
}

type script struct {
	*Site
	ts   *testscript.TestScript
	test rig.T
}

type scriptKey struct{}

func (s *script) Fatal(args ...any) { s.ts.Fatalf("%s", fmt.Sprint(args...)) }
func (s *script) Skip(args ...any)  { s.test.Skip(args...) }

func prepare(r *rig.Rig, env *testscript.Env, programs []string) {
	s := &script{Site: &Site{Rig: r, t: env.T()}, test: env.T()}
	env.Values[scriptKey{}] = s
	s.must(filepath.WalkDir(env.WorkDir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text := s.read(path)
		if place, there, ok := strings.Cut(strings.TrimPrefix(path, env.WorkDir+"/"), ":"); ok {
			user, host := split(place)
			s.files = append(s.files, file{user, host, there, text})
		}
		if strings.HasPrefix(text, "#!") {
			return os.Chmod(path, 0o755)
		}
		// ssh refuses settings that others may write.
		return os.Chmod(path, 0o644)
	}))
	s.open()
	for _, path := range programs {
		s.Host(Lap).Write("root", "/usr/local/bin/"+filepath.Base(path), s.read(path))
	}
}

func command(leastArgs int, run func(*script, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated || len(args) < leastArgs {
			ts.Fatalf("wrong usage; see hosts.Scripts")
		}
		s := ts.Value(scriptKey{}).(*script)
		s.ts, s.t = ts, s
		run(s, args)
	}
}

func (s *script) await(args []string) {
	wanted := regexp.MustCompile("(?m)" + args[1])
	var result rig.Result
	if !poll(rig.Patience, func() bool { result = s.TryOn(args[0], args[2:]...); return wanted.MatchString(result.Out) }) {
		s.Fatal("no match in:\n", result.Out, result.Err)
	}
	_, _ = io.WriteString(s.ts.Stdout(), result.Out)
}
