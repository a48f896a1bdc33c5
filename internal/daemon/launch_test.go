package daemon

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"shepherd/internal/launch"
	"shepherd/internal/launch/agentdef"
	"shepherd/internal/launch/harness"
	"shepherd/internal/wire"
	"shepherd/tasks"
)

func overriding(pairs ...string) option {
	return func(q *wire.LaunchRequest) {
		for _, pair := range pairs {
			name, _, _ := strings.Cut(pair, "=")
			q.Env, q.Plan.Overrides = append(q.Env, pair), append(q.Plan.Overrides, name)
		}
	}
}

var allLost = wire.RerunRequest{Selection: wire.Selection{All: true}}

func (s *stage) lose(child *fakeChild) { s.change(func() { child.lost = true }) }

// successor is the holder of the first child that a retry or a resume made.
func (s *stage) successor(reran wire.Reran) *fakeChild { return s.host.child(reran.Children[0].ID) }

func TestALaunchIsAnsweredOnceItsChildRuns(t *testing.T) {
	simulate(t, func(s *stage) {
		release := s.host.hold("link")
		launch := open(s, wire.Launch, launchOf("job"))
		launch.stillWaits()
		release()
		equal(s, launch.answer().Task.State, tasks.Running)
		equal(s, s.host.times("sync"), 0)
	})
}

func TestAFirstLaunchThatFailsLeavesNothingButWork(t *testing.T) {
	simulate(t, func(s *stage) {
		s.host.fail("start", errors.New("no such program"))
		refused(s.repeating(), wire.Launch, launchOf("job"), "cannot start job: no such program")
		refused(s.repeating(), wire.Launch, launchOf("job"), "cleared as it started")
		s.host.fail("make worktree", errors.New("no such branch"))
		refused(s, wire.Launch, launchOf("job", inWorktree), "no such branch")
		equal(s, len(do(s, wire.List, wire.ListRequest{}).Children), 0)

		s.host.fail("make worktree", nil)
		s.change(func() { s.host.work = "1 commit" })
		refused(s, wire.Launch, launchOf("job", inWorktree), "holds work")
	})
}

func TestARetryThatCannotStartSaysSo(t *testing.T) {
	simulate(t, func(s *stage) {
		s.ran("job", 1)
		s.host.fail("start", errors.New("no such program"))
		refused(s, wire.Retry, again("job"), "cannot start job: no such program")
	})
}

func TestARepeatFindsItsAnswerAfterItsWorkWasCleared(t *testing.T) {
	simulate(t, func(s *stage) {
		clearing := wire.ClearRequest{Selection: selection("job")}
		job := s.repeating().run("job", agent)
		do(s.by(job.id), wire.Done, completed)
		do(s.repeating(), wire.Clear, clearing)
		equal(s, len(do(s.repeating(), wire.Clear, clearing).Tasks), 1)
		equal(s, s.repeating().run("job", agent), job)

		s.ran("test", 1)
		s.end(s.successor(do(s.repeating(), wire.Retry, again("test"))), 0)
		do(s, wire.Clear, wire.ClearRequest{Selection: selection("test")})
		do(s.repeating(), wire.Retry, again("test"))
	})
}

func TestOnlyAnAgentIsPromptedAndOnlyWithItsFirstTask(t *testing.T) {
	simulate(t, func(s *stage) {
		equal(s, s.run("command").who.Prompt, "")
		equal(s, strings.Contains(s.run("agent", agent).who.Prompt, "work"), true)
		equal(s, s.run("mailed", agent, func(q *wire.LaunchRequest) { q.Task.AtLaunch = false }).who.Prompt, "")
	})
}

func TestWhatTheHostWorkedOutIsStoredBeforeTheStart(t *testing.T) {
	simulate(t, func(s *stage) {
		s.host.hold("start")
		open(s, wire.Launch, launchOf("job", func(q *wire.LaunchRequest) { q.Plan.Role = &agentdef.Role{Harness: "any"} }))
		plan, err := s.ledger.store.Plan(s.status("job").ID)
		s.check(err)
		equal(s, plan.Trail != nil, true)
	})
}

func TestNoMoreChildrenRunThanThereAreDescriptorsFor(t *testing.T) {
	simulate(t, func(s *stage) {
		s.supervisor.room = make(chan struct{}, 2)
		s.ran("old", 1)
		gate := s.run("gate")
		for _, name := range []string{"a", "b", "c", "d"} {
			s.run(name, after("gate"))
		}
		s.end(gate, 0)
		refused(s, wire.Launch, launchOf("more"), "limit on open files")
		refused(s, wire.Retry, again("old"), "limit on open files")
		equal(s, s.host.times("start"), 4)
		var waiting []string
		for _, child := range do(s, wire.List, wire.ListRequest{}).Children {
			if child.State == tasks.Starting {
				waiting = append(waiting, child.Name)
			}
		}
		open(s, wire.Cancel, refs(waiting[0])).answer()

		// One that a new daemon finds running is followed all the same.
		s.supervisor.takeRoom(&supervision{closing: s.ctx}, true)()
		s.check(s.ctx.Err())
	})
}

func TestARetryByTaskIdWaitsForTheNameToBeFree(t *testing.T) {
	simulate(t, func(s *stage) {
		s.run("job")
		id := s.status("job").Task.ID
		release := s.host.hold("end")
		open(s, wire.Cancel, refs(id))
		retry := open(s, wire.Retry, again(id))
		retry.stillWaits()
		release()
		retry.answer()
	})
}

func TestAChildThatIsLostDuringAResumeIsLeftForTheNext(t *testing.T) {
	simulate(t, func(s *stage) {
		first, second := s.run("first", lasting), s.run("second", lasting)
		s.lose(first)
		release := s.host.hold("replan")
		resume := open(s, wire.Resume, allLost)
		s.lose(second)
		release()
		equal(s, fmt.Sprint(resume.answer().Skipped), "[second changed meanwhile; try again]")
	})
}

func TestEachChildComesBackWithItsOwnOverrides(t *testing.T) {
	simulate(t, func(s *stage) {
		s.lose(s.run("first", lasting, overriding("KEY=1")))
		s.lose(s.run("second", lasting, overriding("KEY=2")))
		for i, child := range do(s, wire.Resume, allLost).Children {
			equal(s, fmt.Sprint(s.host.child(child.ID).env), fmt.Sprintf("[KEY=%d]", i+1))
		}
	})
}

func TestOverridesThatWereForgottenMustBeGivenAgain(t *testing.T) {
	simulateEach(t, map[string]func(*stage){
		"in a crash": (*stage).crash,
		"as many more children ended": func(s *stage) {
			s.ledger.withLock(func() { s.environments.ended = append(s.environments.ended, make([]string, keptOverrides)...) })
			s.send(tasks.Person, "a commit")
		},
	}, func(s *stage, forget func(*stage)) {
		s.ran("job", 1, overriding("KEY=1"))
		forget(s)
		request := again("job")
		refused(s, wire.Retry, request, "pass --env KEY=VALUE again")
		request.Overrides = launch.Words{"KEY=2"}
		equal(s, fmt.Sprint(s.successor(do(s, wire.Retry, request)).plan.Overrides), "[KEY]")
	})
}

func TestOnlyAResumeContinuesAConversationAndOnlyOneThatBegan(t *testing.T) {
	simulate(t, func(s *stage) {
		child := s.run("job", agent)
		comeBack := func(op wire.Op[wire.RerunRequest, wire.Reran], event harness.Event) string {
			do(s.by(child.id), wire.Hook, event)
			s.lose(child)
			request := again("job")
			if op == wire.Resume {
				request.Task.Text = "go on"
			}
			child = s.successor(do(s, op, request))
			return child.plan.Conversation
		}
		equal(s, comeBack(wire.Resume, turns(0)), "")
		equal(s, comeBack(wire.Resume, turns(1)), "talk")
		equal(s, comeBack(wire.Retry, turns(1)), "")
	})
}

func TestAnEnvironmentIsGoneByTheTimeThatItsLastUseIsAnswered(t *testing.T) {
	simulateEach(t, map[string]func(*stage){
		"a refused launch": func(s *stage) { refused(s, wire.Launch, launchOf("gate"), "in use") },
		"a cancel":         func(s *stage) { do(s, wire.Cancel, refs(s.run("queued", after("gate")).id)) },
		"a close":          func(s *stage) { do(s, wire.Close, selection(s.run("queued", after("gate")).id)) },
	}, func(s *stage, use func(*stage)) {
		s.run("gate")
		s.settle()
		use(s)
		s.host.change(func() { equal(s, len(s.host.environments), 0) })
	})
}

func TestANewDaemonKeepsOnlyTheEnvironmentsOfChildrenYetToStart(t *testing.T) {
	simulate(t, func(s *stage) {
		s.host.hold("drop")
		open(s, wire.Launch, launchOf("gate"))
		s.crash()
		equal(s, len(s.host.environments), 0)
	})
}

func TestACallerWaitsForTheDropThatAJobHasBegun(t *testing.T) {
	simulate(t, func(s *stage) {
		gate := s.run("gate")
		s.run("queued", after("gate"))
		s.host.hold("drop")
		s.end(gate, 0)
		equal(s, locked(&s.environments.dropping), true)
	})
}
