package daemon

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"shepherd/internal/wire"
	"shepherd/pane"
	"shepherd/pane/mux"
	"shepherd/statusline"
	"shepherd/tasks"
)

// tmuxScript stands in for tmux. It notes each call beside its socket, which is named for its instance, and refuses with what it finds there.
const tmuxScript = `#!/bin/sh
echo "$*" >>"$4.calls"
if [ -s "$4.refusal" ]; then read -r words <"$4.refusal"; echo "$words" >&2; exit 1; fi
case "$*" in *new-window*) printf '\n%s %%1\n' "${4##*/}" ;; *list-panes*) printf '\n@1 %%1 %%1\n' ;; *list-clients*) printf '\nclient\n' ;; esac
`

var tmuxExe string

// TestMain writes the script before any test can fork with it open, which would make it unfit to run.
func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "tmux")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	tmuxExe = filepath.Join(dir, "tmux")
	if err := os.WriteFile(tmuxExe, []byte(tmuxScript), 0o700); err != nil {
		panic(err)
	}
	m.Run()
}

type fakeTmux struct {
	mux.Server
	s *stage
}

func (s *stage) tmux(instance string) fakeTmux {
	return fakeTmux{mux.Server{Exe: tmuxExe, Socket: filepath.Join(s.t.TempDir(), instance), Instance: instance}, s}
}

func (x fakeTmux) times(words string) int {
	x.s.settle()
	calls, _ := os.ReadFile(x.Socket + ".calls")
	return strings.Count(string(calls), words)
}

func (x fakeTmux) refuse(words string) {
	x.s.check(os.WriteFile(x.Socket+".refusal", []byte(words), 0o600))
}

func (x fakeTmux) target() mux.Target {
	return mux.Target{Place: "tmux", Server: x.Server, Session: "$1"}
}

func (x fakeTmux) inPane(q *wire.LaunchRequest) { q.Plan.Target = x.target() }

func (x fakeTmux) bar() wire.Bar { return wire.Bar{Server: x.Server, Herd: defaultHerd} }

func TestAPaneOpensBeforeTheAnswerAndClosesAfterItsChild(t *testing.T) {
	simulateAlone(t, func(s *stage) {
		tmux, release := s.tmux("1-1"), s.host.hold("view")
		launch := open(s, wire.Launch, launchOf("job", tmux.inPane))
		s.end(s.host.child(s.status("job").ID), 1)
		launch.stillWaits()
		release()
		equal(s, launch.answer().Warning, "")
		equal(s, tmux.times("; kill-pane"), 1)
		do(s, wire.Retry, again("job"))
		equal(s, tmux.times("new-window"), 2)
	})
}

func TestOnlyAChildThatHasJustStartedGetsAPane(t *testing.T) {
	simulateAlone(t, func(s *stage) {
		tmux := s.tmux("1-1")
		tmux.refuse("no space")
		s.run("paneless", tmux.inPane)
		s.crash()
		s.run("plain", func(q *wire.LaunchRequest) { q.Plan.Target.Place = mux.PTY })
		s.host.fail("start", errors.New("no such program"))
		refused(s, wire.Launch, launchOf("broken", tmux.inPane), "no such program")
		equal(s, s.host.times("view"), 1)
	})
}

func TestAStartThatIsRepeatedOpensNoSecondPane(t *testing.T) {
	simulateAlone(t, func(s *stage) {
		tmux := s.tmux("1-1")
		s.crashInStart("link", func() {}, tmux.inPane)
		s.start()
		equal(s, tmux.times("new-window"), 1)
	})
}

func TestOpenGoesToAPaneThatIsStillInTheCallersServer(t *testing.T) {
	simulateAlone(t, func(s *stage) {
		tmux, other := s.tmux("1-1"), s.tmux("2-2")
		s.run("job", tmux.inPane)
		do(s, wire.OpenPane, wire.PaneRequest{Child: "job", Target: tmux.target()})
		equal(s, tmux.times("new-window"), 1)
		tmux.refuse("shepherd-gone")
		_, _ = try(s, wire.OpenPane, wire.PaneRequest{Child: "job", Target: tmux.target()})
		equal(s, s.host.times("view"), 2)
		tmux.refuse("")
		do(s, wire.OpenPane, wire.PaneRequest{Child: "job", Target: other.target()})
		equal(s, other.times("new-window"), 1)
	})
}

func TestAPaneThatOpensLateStoresNothingForAClearedChild(t *testing.T) {
	simulateAlone(t, func(s *stage) {
		job := s.ran("job", 0)
		release := s.host.hold("view")
		opening := open(s, wire.OpenPane, wire.PaneRequest{Child: "job", Target: s.tmux("1-1").target()})
		do(s, wire.Clear, wire.ClearRequest{Selection: selection("job")})
		release()
		opening.answer()
		_, err := s.ledger.store.Plan(job.ChildID)
		equal(s, err != nil, true)
	})
}

func TestAWindowIsToldEachStateOnce(t *testing.T) {
	simulateAlone(t, func(s *stage) {
		tmux := s.tmux("1-1")
		job := s.run("job", tmux.inPane)
		s.tell(job, pane.NeedsInput)
		calls := tmux.times("list-panes")
		s.ran("other", 0)
		equal(s, tmux.times("list-panes"), calls)
		equal(s, tmux.times("@shepherd_state needs input"), 1)
		s.crash()
		equal(s, tmux.times("@shepherd_state needs input"), 2)
		s.end(job, 0)
		equal(s, tmux.times("-pqu -t %1 @shepherd_state"), 1)
		equal(s, len(s.supervisor.windows.servers), 0)
	})
}

func TestAWindowsStateOutlastsARefusalButNotItsServer(t *testing.T) {
	simulateAlone(t, func(s *stage) {
		tmux := s.tmux("1-1")
		job := s.run("job", tmux.inPane)
		s.settle()
		tmux.refuse("busy")
		s.tell(job, pane.NeedsInput)
		equal(s, tmux.times("@shepherd_state needs input"), 1)
		tmux.refuse("no server running")
		s.pass(endLimit)
		equal(s, tmux.times("@shepherd_state needs input"), 2)
		s.tell(job, pane.Idle)
		equal(s, tmux.times("@shepherd_state idle"), 0)
	})
}

func TestAPaneThatWasReplacedLosesItsState(t *testing.T) {
	simulateAlone(t, func(s *stage) {
		tmux, other := s.tmux("1-1"), s.tmux("2-2")
		job := s.run("job", tmux.inPane)
		do(s, wire.OpenPane, wire.PaneRequest{Child: "job", Target: other.target()})
		s.tell(job, pane.Idle)
		equal(s, [3]int{tmux.times("-pqu"), tmux.times("@shepherd_state idle"), other.times("@shepherd_state idle")}, [3]int{1, 0, 1})
	})
}

func TestABarOutlastsACrashAndARefusalButNotItsServer(t *testing.T) {
	simulateAlone(t, func(s *stage) {
		tmux := s.tmux("1-1")
		s.publish(tmux)
		tmux.refuse("busy")
		s.crash()
		told := tmux.times("@shepherd_status")
		tmux.refuse("no server running")
		s.pass(endLimit)
		equal(s, tmux.times("@shepherd_status"), told+1)
		bars, err := s.ledger.store.Bars()
		s.check(err)
		equal(s, len(bars)+len(s.publisher.bars), 0)
	})
}

func (s *stage) publish(tmux fakeTmux) *bar {
	s.t.Helper()
	do(s, wire.Publish, tmux.bar())
	s.settle()
	return s.publisher.bars[tmux.Socket]
}

func TestABarThatWasReplacedHasNoMoreSay(t *testing.T) {
	simulateAlone(t, func(s *stage) {
		tmux := s.tmux("1-1")
		old, writes := s.publish(tmux), 0
		stuck, release := context.WithCancel(s.ctx)
		defer release()
		old.writer = statusline.NewWriter(func(map[string]string) error {
			writes++
			<-stuck.Done()
			return mux.ErrGone
		})
		s.publisher.publishNow()
		s.check(s.ctx.Err())
		equal(s, locked(&old.telling), true)

		replacement := s.publish(tmux)
		release()
		s.publisher.retry(old)
		s.pass(endLimit)
		equal(s, s.publisher.bars[tmux.Socket], replacement)
		s.check(s.publisher.tell(old))
		equal(s, writes, 1)
	})
}

func TestABlankedBarIsToldNothingMore(t *testing.T) {
	simulateAlone(t, func(s *stage) {
		b := s.publish(s.tmux("1-1"))
		s.publisher.blankBars()
		equal(s, locked(&b.telling), true)
	})
}

func TestAShutdownIsAnsweredOnceTheBarsAreCurrent(t *testing.T) {
	simulateAlone(t, func(s *stage) {
		told := false
		s.publish(s.tmux("1-1")).writer = statusline.NewWriter(func(map[string]string) error {
			told = true
			return nil
		})
		do(s, wire.Shutdown, wire.None{})
		equal(s, told, true)
	})
}

func TestAnAlertGoesOnlyToTheBarsAndTheCommandOfItsHerd(t *testing.T) {
	simulateAlone(t, func(s *stage) {
		tmux := s.tmux("1-1")
		s.publish(tmux)
		s.ledger.withLock(func() { s.publisher.notifications = make(alertQueue, 1) })
		other := s.inHerd("other")
		other.by(other.run("theirs").id).ask(tasks.Person, false)
		equal(s, len(s.publisher.notifications), 0)
		ours := s.by(s.run("ours", limited(wire.Limits{Notify: "true"})).id)
		// The second finds the queue full, and must not wait.
		ours.ask(tasks.Person, false)
		ours.ask(tasks.Person, false)
		equal(s, [2]int{tmux.times("theirs asks"), tmux.times("ours asks")}, [2]int{0, 2})
	})
}
