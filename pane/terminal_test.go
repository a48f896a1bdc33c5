package pane

import (
	"strconv"
	"testing"
)

func bash(script string) Spec { return Spec{Command: []string{"bash", "-c", script}} }

func TestCtrlCInterruptsTheWholeCommand(t *testing.T) {
	t.Parallel()
	c := start(t, shell(`(echo ready >/dev/tty; exec sleep 60) | cat`))
	c.await("ready")
	c.press("C-c")
	equal(t, "code", c.awaitExit().Code, 130)
}

func TestSuspendingFreezesNothing(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"the child":         `echo ready; read a`,
		"only a grandchild": `trap : TSTP; sh -c 'echo ready; read a'`,
		"by itself":         `kill -TSTP 0; echo ready; read a`,
		"as an editor does": `stty -isig -icanon; sh -c 'echo ready; head -c1 >/dev/null; kill -TSTP $$'; :`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := start(t, shell(script))
			c.await("ready")
			c.press("C-z", "Enter")
			equal(t, "code", c.awaitExit().Code, 0)
		})
	}
}

func TestChildGetsTheTerminalBackFromAKilledShell(t *testing.T) {
	t.Parallel()
	c := start(t, shell(`bash --norc -ic 'kill -KILL $$'; echo ready; read a`))
	c.await("ready")
	c.press("Enter")
	equal(t, "code", c.awaitExit().Code, 0)
}

func TestJobControlInAnInteractiveShell(t *testing.T) {
	t.Parallel()
	c := start(t, Spec{Command: []string{"bash", "--norc", "-i"}})
	enter := func(line string) { c.check(Press(c.dir, Keys{Text: line + "\r"})) }
	enter(`sh -c 'echo job $$; read a; echo got $a'`)
	job := c.awaitPID("job")
	c.press("C-z")
	c.await("Stopped")
	enter(`sleep 0.3; echo still $(ps -o stat= -p ` + strconv.Itoa(job) + `)`)
	c.await("^still T")
	enter("fg")
	c.awaitProcessState(job, "S")
	enter("it")
	c.await("^got it$")
}
