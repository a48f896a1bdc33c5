//go:build linux

package pane

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"shepherd/internal/sys/system"
)

// These hold on Linux too, but are meant for the build tag likemacos.

func TestEndFollowsThoseThatOutliveTheChild(t *testing.T) {
	t.Parallel()
	const stubborn = `sh -c 'trap "" HUP TERM; echo stubborn $$; exec sleep 60'`
	for name, script := range map[string]string{
		"in its session":     `(env -i ` + stubborn + ` &)`,
		"by the mark":        `(setsid ` + stubborn + ` &)`,
		"as it was seen":     `setsid env -i ` + stubborn + ` &`,
		"below a marked one": `(setsid sh -c 'env -i "$@" & wait' sh ` + stubborn + ` &)`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			spec := shell(script + "\nread never")
			spec.CloseGrace = 200 * time.Millisecond
			c := start(t, spec)
			pid := c.awaitPID("stubborn")
			c.check(End(c.dir))
			c.awaitExit()
			equal(t, "what is left of it", commandLine(pid), "")
		})
	}
}

func TestEndSparesAnotherChildsOrphan(t *testing.T) {
	t.Parallel()
	first := start(t, shell(`read never`))
	other := start(t, shell(`(setsid sh -c 'echo orphan $$; exec sleep 60' &); read never`))
	orphan := other.awaitPID("orphan")
	first.check(End(first.dir))
	first.awaitExit()
	equal(t, "the orphan lives", commandLine(orphan) != "", true)
}

func TestEndDoesNotWaitOutTheGraceForAnOrphan(t *testing.T) {
	t.Parallel()
	spec := shell(`(setsid sh -c 'trap "" HUP; trap "sleep 0.2; exit" TERM; echo ready; while :; do sleep 0.1; done' &); read never`)
	spec.CloseGrace = time.Hour
	c := start(t, spec)
	c.await("^ready")
	c.check(End(c.dir))
	c.awaitExit()
}

func TestWorkAfterAQuestionIsNotAPrompt(t *testing.T) {
	t.Parallel()
	for name, work := range map[string]string{
		"asleep":         `sleep 1`,
		"without echo":   `stty -echo; sleep 1`,
		"busy":           `timeout --foreground 1 sh -c 'while :; do :; done'`,
		"often woken":    `timeout --foreground 1 sh -c 'while :; do sleep 0.001; done'`,
		"reading a pipe": `timeout --foreground 1 yes | cat >/dev/null`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			spec := shell(`printf 'Go on? [y/N] '; ` + work)
			spec.DetectPrompts = true
			equal(t, "report", start(t, spec).awaitStatus(func(s Status) bool { return s.Exit != nil }).Report, Report{})
		})
	}
}

func TestLongLineHasNothingPutIntoIt(t *testing.T) {
	t.Parallel()
	if !system.LikeMacOS {
		t.Skip("Linux hands a long line over in pieces")
	}
	// Once it is raw, Linux shows each end-of-file character that is waiting as a zero byte.
	c := start(t, bash(`until read -t 0; do sleep 0.01; done; stty raw; head -c 4500 >line`))
	text := strings.Repeat("123456789", 500)
	must(Type(t.Context(), c.dir, Typing{Text: text, Force: true}))
	c.awaitExit()
	equal(t, "the line is as it was typed", string(must(os.ReadFile(filepath.Join(c.work, "line")))) == text, true)
}

func TestLinesAreEditedAgainAfterALongOne(t *testing.T) {
	t.Parallel()
	c := start(t, shell(`before=$(stty -g); echo ready; read -r line; [ "$(stty -g)" = "$before" ] && echo && echo got ${#line}`))
	c.await("^ready")
	c.typeIn(Typing{Text: strings.Repeat("x", 5000), Force: true}, Delivered, "")
	c.await("^got 5000$")
}

func TestLinesAreEditedAgainWhateverTheChildDidMeanwhile(t *testing.T) {
	t.Parallel()
	for name, reading := range map[string]string{"changed": `stty -echo; read -r line; stty echo`, "saved and restored": `read -rs line`} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := start(t, bash(`until read -t 0; do sleep 0.01; done; `+reading+`; echo; echo got ${#line}; until [ -e go ]; do sleep 0.01; done; echo "[$(head -n1)]"`))
			must(Type(t.Context(), c.dir, Typing{Text: strings.Repeat("x", 5000), Force: true}))
			c.await("^got 5000$")
			c.press("x", "BSpace", "y", "Enter")
			c.check(os.WriteFile(filepath.Join(c.work, "go"), nil, 0o600))
			equal(t, "the next line", c.await(`^\[`), "[y]")
		})
	}
}
