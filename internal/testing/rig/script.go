package rig

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// Scripts runs each testscript file in dir in a rig of its own. Beyond
// testscript's commands, of which "exec shepherd" is the real binary, they have:
//
//	need PROGRAM                   skip without it, or under CI fail
//	exits STATUS PROGRAM ARGS...   like exec, but it must end with this status
//	keep NAME                      set a variable to the last standard output, trimmed
//	until REGEX ARGS...            run shepherd after each change, until its output matches
//	terminal NAME COLSxROWS CMD... start a program in a person's terminal
//	press NAME KEY...              press keys there
//	type NAME TEXT                 send bytes there, with Go's escapes such as \x1b
//	[!] see NAME REGEX             wait until its screen matches, or does not; the screen is then standard output
//	ended NAME STATUS              wait until its program has ended with this status
//
// The script's cd and env do not reach until and terminal.
func Scripts(t *testing.T, dir string) { ScriptsWith(t, dir, func(*Rig, *testscript.Env) {}, nil) }

// Commands are a script's, by name.
type Commands = map[string]func(*testscript.TestScript, bool, []string)

// ScriptsWith is Scripts with more commands, in rigs that prepare has changed.
func ScriptsWith(t *testing.T, dir string, prepare func(*Rig, *testscript.Env), more Commands) {
	limit, _ := t.Deadline()
	if limit.IsZero() {
		limit = time.Now().Add(time.Hour)
	}
	commands := Commands{
		"need":  command(1, func(s *script, args []string) { Need(s.test, args[0]) }),
		"keep":  command(1, func(s *script, args []string) { s.Setenv(args[0], strings.TrimSpace(s.ReadFile("stdout"))) }),
		"exits": command(2, (*script).exits),
		"until": command(2, func(s *script, args []string) { s.print(s.rig.Until(args[0], args[1:]...)) }),

		"terminal": command(3, (*script).terminal),
		"press":    command(2, func(s *script, args []string) { s.named(args[0]).Press(args[1:]...) }),
		"type":     command(2, (*script).typeText),
		"ended":    command(2, func(s *script, args []string) { s.expect(args[1], s.named(args[0]).Wait()) }),
		"see": func(ts *testscript.TestScript, negated bool, args []string) {
			command(2, func(s *script, args []string) { s.print(s.named(args[0]).await(args[1], !negated)) })(ts, false, args)
		},
	}
	maps.Copy(commands, more)
	testscript.Run(t, testscript.Params{
		Dir: dir, Deadline: limit, RequireExplicitExec: true, Cmds: commands,
		Setup: func(env *testscript.Env) error {
			setUp(env, prepare)
			return nil
		},
	})
}

type script struct {
	*testscript.TestScript
	test      T
	rig       *Rig
	terminals map[string]*Terminal
}

type scriptKey struct{}

// goCache spares a script that runs go the compiling of the standard library.
var goCache = sync.OnceValue(func() string {
	dir, _ := exec.Command("go", "env", "GOCACHE").Output()
	return strings.TrimSpace(string(dir))
})

func setUp(env *testscript.Env, prepare func(*Rig, *testscript.Env)) {
	s := &script{test: env.T(), rig: open(env.T()), terminals: map[string]*Terminal{}}
	s.rig.Dir, env.Values[scriptKey{}] = env.WorkDir, s
	env.Defer(func() {
		if err := s.rig.close(); err != nil {
			env.T().Fatal(err)
		}
	})
	prepare(s.rig, env)
	env.Vars = append(append(env.Vars, s.rig.Env...), "GOCACHE="+goCache())
}

func command(leastArgs int, run func(*script, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated || len(args) < leastArgs {
			ts.Fatalf("wrong usage; see rig.Scripts")
		}
		s := ts.Value(scriptKey{}).(*script)
		s.TestScript, s.rig.t = ts, s
		run(s, args)
	}
}

func (s *script) Fatal(args ...any) { s.Fatalf("%s", fmt.Sprint(args...)) }
func (s *script) Skip(args ...any)  { s.test.Skip(args...) }

func (s *script) print(text string) { _, _ = io.WriteString(s.Stdout(), text) }

func (s *script) expect(want string, status int) {
	if want != strconv.Itoa(status) {
		s.Fatalf("the exit status is %d, not %s", status, want)
	}
}

func (s *script) exits(args []string) {
	err := s.Exec(args[1], args[2:]...)
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		s.expect(args[0], failed.ExitCode())
		return
	}
	s.Check(err)
	s.expect(args[0], 0)
}

func (s *script) terminal(args []string) {
	var cols, rows int
	_, err := fmt.Sscanf(args[1], "%dx%d", &cols, &rows)
	s.Check(err)
	s.terminals[args[0]] = s.rig.Terminal(cols, rows, args[2], args[3:]...)
}

func (s *script) named(name string) *Terminal {
	if s.terminals[name] == nil {
		s.Fatalf("no terminal %q", name)
	}
	return s.terminals[name]
}

func (s *script) typeText(args []string) {
	text, err := strconv.Unquote(`"` + strings.ReplaceAll(args[1], `"`, `\"`) + `"`)
	s.Check(err)
	s.named(args[0]).Type(text)
}
