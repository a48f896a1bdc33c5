package daemon

import (
	"encoding/json"
	"sync"
	"testing"
	"time"

	"shepherd/internal/sys/socket"
	"shepherd/internal/wire"
	"shepherd/pane"
	"shepherd/tasks"
)

// overtake makes every deadline pass, as if the daemon had been stopped for an hour and more.
func (s *stage) overtake() {
	s.check(s.ledger.apply(func(time.Time) { s.ledger.registry.Shift(-90 * time.Minute) }))
}

func TestAnExitIsJudgedByWhenItHappened(t *testing.T) {
	for name, test := range map[string]struct {
		ago  time.Duration
		want tasks.State
	}{"in time": {time.Hour, tasks.Completed}, "too late": {time.Minute, tasks.TimedOut}, "unknown": {0, tasks.Completed}} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t)
			job, exit := s.run("job", within(time.Hour)), pane.Exit{Tail: "output"}
			if test.ago > 0 {
				exit.At = time.Now().Add(-test.ago)
			}
			s.host.change(func() { job.unheard = true })
			job.exit(exit)
			s.overtake()
			outcome := s.wait("job")
			equal(s, outcome.State, test.want)
			equal(s, outcome.Result, "output")
		})
	}
}

func TestADoneThatWaitsAtTheSocketIsJudgedByWhenItWasSent(t *testing.T) {
	for name, test := range map[string]struct {
		ago  time.Duration
		want tasks.State
	}{"in time": {time.Hour, tasks.Completed}, "too late": {time.Minute, tasks.TimedOut}} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t)
			worker := s.run("worker", lasting)
			s.take(worker, tasks.TaskSpec{Timeout: time.Hour})
			conn, err := socket.Dial(s.home.Socket())
			s.check(err)
			defer conn.Close()
			s.overtake()
			s.called("probe")
			s.check(json.NewEncoder(conn).Encode(wire.Request{
				Version: wire.Version, ID: "done", Op: wire.Done.Name, Child: worker.id, SentAt: time.Now().Add(-test.ago),
				Body: json.RawMessage(`{"state":"completed"}`),
			}))
			equal(s, s.wait("worker").State, test.want)
		})
	}
}

func TestACommandThatIsCutOffKeepsItsLastOutput(t *testing.T) {
	s := newStage(t)
	s.run("slow", within(time.Hour))
	release := s.host.hold("end")
	s.overtake()
	waited := make(chan wire.Task)
	go func() { waited <- s.wait("slow") }()
	s.called("end")
	release()
	equal(s, (<-waited).Result, "last words")

	s.run("unwanted")
	equal(s, do(s, wire.Cancel, refs("unwanted"))[0].Result, "last words")
}

func TestASilentHolderIsNamedAndWokenOnlyWhenItMustBe(t *testing.T) {
	simulate(t, func(s *stage) {
		s.run("frozen", within(time.Hour))
		release := s.host.hold("probe")
		equal(s, do(s, wire.Why, wire.Ref{Ref: "frozen"}).Remedy, "shepherd close frozen")
		equal(s, s.host.times("wake"), 0)
		s.overtake()
		s.called("wake")
		release()
		equal(s, s.wait("frozen").State, tasks.TimedOut)
	})
}

func TestADeadlineWaitsForWhatIsOnItsWayButNotForEver(t *testing.T) {
	simulateEach(t, map[string]func(*stage){
		"a caller": func(s *stage) {
			s.run("job", within(time.Minute))
			s.connect()
		},
		"a holder's first word": func(s *stage) {
			s.host.hold("link")
			open(s, wire.Launch, launchOf("job", within(time.Minute)))
		},
		"a loss": func(s *stage) {
			s.host.hold("transcript")
			job := s.run("job", agent, within(time.Minute))
			s.change(func() { job.lost, job.unheard = true, true })
		},
	}, func(s *stage, delay func(*stage)) {
		delay(s)
		s.pass(time.Minute + linkLimit - 1)
		equal(s, s.status("job").Task != nil, true)
		s.pass(endLimit - linkLimit + 1)
		equal(s, s.status("job").LastTask.State, tasks.TimedOut)
	})
}

func TestADeadlineThatPassesDuringACatchUpGetsItsOwn(t *testing.T) {
	simulate(t, func(s *stage) {
		s.run("first", within(time.Minute))
		second := s.run("second", agent, within(time.Minute+time.Second))
		leaveInOutbox(s, second, wire.Done, completed)
		s.connect()
		equal(s, s.wait("second").State, tasks.Completed)
	})
}

func TestANewDaemonLetsCallersRepeatThemselvesBeforeItJudges(t *testing.T) {
	simulate(t, func(s *stage) {
		job := s.run("job", agent, within(time.Minute))
		s.crash()
		s.pass(returnGrace - 1)
		do(s.by(job.id), wire.Done, completed)
	})
}

func TestADeadlineWaitsForADoneUntilItIsCommittedAndForNoOtherCall(t *testing.T) {
	simulate(t, func(s *stage) {
		worker := s.run("worker", lasting, inWorktree)
		s.take(worker, tasks.TaskSpec{})
		s.host.hold("inspect")
		phaseWhenHeard := func(request wire.Request) (phase any) {
			c := newCall(s.ctx)
			c.heard = sync.OnceFunc(func() { phase = s.ledger.registry.Child(worker.id).OpenTask().Phase() })
			go s.server.serve(c, s.ctx.Done(), worker.id, request, func(wire.Response) {})
			s.settle()
			return phase
		}
		equal[any](s, phaseWhenHeard(requestOf(s, wire.Recv, wire.RecvRequest{})), tasks.Phase(""))
		equal[any](s, phaseWhenHeard(requestOf(s, wire.Done, completed)), tasks.Finishing)
	})
}

func TestAnAlarmThatRingsEarlyIsSetAgain(t *testing.T) {
	simulate(t, func(s *stage) {
		s.run("job", within(time.Minute))
		s.settle()
		s.timekeeper.alarm.Reset(0)
		equal(s, s.wait("job").State, tasks.TimedOut)
	})
}
