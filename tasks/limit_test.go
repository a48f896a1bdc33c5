package tasks

import (
	"testing"
	"time"

	"shepherd/mailbox"
)

const overloaded, badKey = "API Error: 529 overloaded", "API Error: 401 invalid API key"

func (s *scene) agent(name, account string) *Task {
	profile := Profile{Harness: "claude", Account: account, Typed: true}
	t := s.run(person, ChildSpec{Name: name, Profile: profile}, TaskSpec{ErrorBackoff: 30 * time.Second, ErrorPatience: 12 * time.Hour})
	if t.child.Admitted {
		s.report(t, Working, "", "")
	}
	return t
}

func (s *scene) report(t *Task, state ProcessState, turnEnd, text string) {
	report := t.child.Report
	if report.Seq, report.State, report.Text = report.Seq+1, state, text; turnEnd != "" {
		report.Turns, report.TurnEnd = report.Turns+1, turnEnd
	}
	s.Observe(s.now, t.Child, 1, report)
}

func (s *scene) fail(t *Task, text string) { s.report(t, Idle, "error", text) }

func (s *scene) toldToGoOn(t *Task) bool { return s.told(as(t.child), "Go on") > 0 }

func (s *scene) deliver(t *Task, stage mailbox.Delivery) {
	s.Deliver(s.now, as(t.child), s.Unread(as(t.child))[0].ID, stage, "")
}

func (s *scene) goOn(t *Task) {
	s.deliver(t, mailbox.Delivered)
	s.report(t, Working, "", "")
}

func TestThePauseGrowsUntilThePatienceIsSpent(t *testing.T) {
	s := newScene()
	a := s.agent("a", "")
	for pause := 30 * time.Second; s.now.Add(pause).Before(epoch.Add(12 * time.Hour)); pause = min(2*pause, 15*time.Minute) {
		s.fail(a, overloaded)
		equal(t, a.RetryAt().Sub(s.now), pause)
		s.pass(pause - time.Second)
		equal(t, [3]bool{a.Phase() == Limited, s.NeedsPerson(a.child), s.toldToGoOn(a)}, [3]bool{true, false, false})
		s.pass(time.Second)
		s.goOn(a)
		equal(t, a.Phase(), "")
	}
	equal(t, len(s.Unread(person)), 0)
	s.fail(a, overloaded)
	s.pass(time.Hour)
	equal(t, s.Stalled(a.child), "stopped on an error: "+overloaded)
	equal(t, [2]int{s.told(person, overloaded+"; it has not passed within"), len(s.Unread(as(a.child)))}, [2]int{1, 0})
}

func TestAnErrorThatOutrunsTheTasksReceiptIsWaitedOut(t *testing.T) {
	for name, test := range map[string]struct {
		before, after string
		receipt       mailbox.Delivery
		limited       bool
	}{
		"delivered":                {"", overloaded, mailbox.Delivered, true},
		"unconfirmed":              {"", overloaded, mailbox.Unconfirmed, true},
		"a bad key":                {"", badKey, mailbox.Delivered, false},
		"an error before the task": {overloaded, "", mailbox.Delivered, false},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene()
			spec := TaskSpec{Text: "work", ErrorBackoff: 30 * time.Second, ErrorPatience: 12 * time.Hour}
			a := must(s.Run(s.now, person, ChildSpec{Name: "a", Profile: Profile{Harness: "claude", Typed: true}}, spec))
			if s.report(a, Idle, "", ""); test.before != "" {
				s.fail(a, test.before)
			}
			if s.deliver(a, mailbox.Sending); test.after != "" {
				s.fail(a, test.after)
			}
			s.deliver(a, test.receipt)
			equal(t, [2]bool{a.State == Running, a.Phase() == Limited}, [2]bool{true, test.limited})
		})
	}
}

func TestProgressRenewsThePatience(t *testing.T) {
	s := newScene()
	a := s.agent("a", "")
	for turns := range 5 {
		s.SetActivity(s.now, a.Child, Activity{Turns: &turns})
		s.fail(a, "usage limit; try again in 5 hours")
		equal(t, a.RetryAt().Sub(s.now), 5*time.Hour)
		s.pass(5 * time.Hour)
		s.goOn(a)
	}
}

func TestAResetBeyondThePatienceIsToldAtOnce(t *testing.T) {
	s := newScene()
	a := s.agent("a", "")
	s.fail(a, "usage limit; try again in 3 days")
	equal(t, s.told(person, "longer than error_patience"), 1)
	s.pass(12 * time.Hour)
	equal(t, [2]bool{s.NeedsPerson(a.child), s.toldToGoOn(a)}, [2]bool{true, false})
}

func TestALimitEndsByTheWallClock(t *testing.T) {
	s := newScene()
	a := s.agent("a", "")
	s.SetActivity(s.now, a.Child, Activity{ResetsAt: s.now.Add(time.Hour)})
	s.fail(a, "rate limit")
	equal(t, a.RetryAt().Sub(s.now), time.Hour)
	s.Shift(20 * time.Hour)
	s.pass(20 * time.Hour)
	s.goOn(a)
	s.fail(a, overloaded)
	equal(t, a.Phase(), Limited) // the suspend spent no patience
}

func TestTheWordToGoOnIsDroppedIfTheAgentHasGoneOn(t *testing.T) {
	for name, meanwhile := range map[string]func(*scene, *Task){
		"before it is due": func(s *scene, a *Task) { s.report(a, Working, "", "") },
		"a whole turn":     func(s *scene, a *Task) { s.report(a, Idle, "idle", "") },
		"while it is held": func(s *scene, a *Task) { s.pass(time.Minute); s.report(a, Working, "", "") },
		"the task ends":    func(s *scene, _ *Task) { s.pass(time.Minute); must(s.Accept(s.now, person, "a", "", false)) },
		"while it is on its way": func(s *scene, a *Task) {
			s.pass(time.Minute)
			s.deliver(a, mailbox.Sending)
			s.report(a, Working, "", "")
			s.deliver(a, mailbox.Queued)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene()
			a := s.agent("a", "")
			s.fail(a, overloaded)
			meanwhile(s, a)
			s.pass(time.Hour)
			equal(t, [2]bool{s.toldToGoOn(a), a.Phase() == Limited}, [2]bool{})
		})
	}
}

func TestAnAgentThatWillRetryGoesFirst(t *testing.T) {
	s := newScene()
	a := s.agent("a", "")
	s.fail(a, "Usage limit reached, continuing automatically in 1 hour")
	s.pass(time.Hour + time.Minute)
	equal(t, s.toldToGoOn(a), false)
	s.pass(time.Minute)
	equal(t, s.toldToGoOn(a), true)
}

func TestAnAgentThatIgnoresTheWordIsToldAgain(t *testing.T) {
	s := newScene()
	a := s.agent("a", "")
	s.fail(a, overloaded)
	s.pass(30 * time.Second)
	s.deliver(a, mailbox.Unconfirmed)
	s.pass(turnLimit)
	s.pass(time.Minute)
	equal(t, s.toldToGoOn(a), true)
}

func TestALimitHoldsItsAccountAndNoOtherWork(t *testing.T) {
	s := newScene()
	s.Configure(s.now, Herd{Name: person.Herd, MaxRunning: 2})
	a, b, same, other, command := s.agent("a", "x"), s.agent("b", "x"), s.agent("same", "x"), s.agent("other", "y"), s.named("command")
	s.fail(a, overloaded)
	s.fail(b, overloaded)
	equal(t, [3]State{same.State, other.State, command.State}, [3]State{Queued, Created, Created})
	equal(t, s.Hold(same), "a is limited: "+overloaded+", on the same harness and account")
	must(s.Cancel(s.now, person, []string{"other", "command"}))

	// One wakes at a time: the next after its first response, or once that has been waited for long enough.
	s.pass(time.Minute)
	equal(t, [2]bool{s.toldToGoOn(a), s.toldToGoOn(b)}, [2]bool{true, false})
	s.goOn(a)
	s.SetActivity(s.now, a.Child, Activity{Turns: new(1)})
	s.pass(0)
	s.goOn(b)
	must(s.Done(s.now, as(a.child), Completion{State: Completed}))
	equal(t, same.State, Queued)
	s.pass(trialPauses * 30 * time.Second)
	equal(t, same.State, Created)
}

func TestAnAgentThatStopsForAPersonHoldsNoPlace(t *testing.T) {
	for name, c := range map[string]struct {
		stop         func(*scene, *Task)
		holdsAccount bool
	}{
		"a bad key":        {func(s *scene, a *Task) { s.fail(a, badKey) }, true},
		"an unknown error": {func(s *scene, a *Task) { s.fail(a, "gremlins") }, true},
		"a permission":     {func(s *scene, a *Task) { s.report(a, NeedsInput, "", "Run it?") }, false},
		"a start-up dialog": {func(s *scene, a *Task) {
			a.child.Watch.Worked = false
			s.report(a, NeedsInput, "", "Trust this folder?")
		}, true},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene()
			s.Configure(s.now, Herd{Name: person.Herd, MaxRunning: 1})
			a, same, other := s.agent("a", "x"), s.agent("same", "x"), s.agent("other", "y")
			c.stop(s, a)
			equal(t, s.NeedsPerson(a.child), true)
			equal(t, [2]bool{same.State == Queued, other.State == Queued}, [2]bool{c.holdsAccount, !c.holdsAccount})
			if c.holdsAccount {
				equal(t, must(s.Why(s.now, person.Herd, "same")).Remedy, "shepherd open a")
			}
		})
	}
}

func TestAnErrorWhoseTextComesLateNeedsNoPersonMeanwhile(t *testing.T) {
	s := newScene()
	a, mute := s.agent("a", ""), s.agent("mute", "")
	s.fail(a, "")
	s.fail(mute, "")
	equal(t, s.NeedsPerson(a.child), false)
	s.SetActivity(s.now, a.Child, Activity{Error: overloaded})
	s.pass(time.Second)
	equal(t, [2]bool{a.Phase() == Limited, s.NeedsPerson(mute.child)}, [2]bool{true, true})
}

func TestUsageIsEachTasksOwn(t *testing.T) {
	s := newScene()
	c := must(s.Spawn(s.now, person, ChildSpec{Name: "a", Profile: Profile{Harness: "pi"}}))
	s.Observe(s.now, c.ID, 1, Report{})
	use := func(tokens int, cost *float64) { s.SetActivity(s.now, c.ID, Activity{Tokens: &tokens, CostUSD: cost}) }
	work := func(tokens int, cost *float64) *Task {
		task := must(s.Delegate(s.now, person, "a", TaskSpec{Text: "work"}))
		s.deliver(task, mailbox.Delivered)
		s.report(task, Working, "", "")
		must(s.Done(s.now, as(c), Completion{State: Completed}))
		use(tokens, cost) // its last response follows the call to done
		s.report(task, Idle, "done", "")
		return task
	}
	unpriced, late, priced := work(100, nil), work(300, new(3.0)), work(700, new(7.0))
	s.report(priced, Working, "", "") // the person's own turn
	use(1500, new(15.0))
	equal(t, [3]int{*unpriced.Used().Tokens, *late.Used().Tokens, *priced.Used().Tokens}, [3]int{100, 200, 400})
	equal(t, [2]*float64{unpriced.Used().CostUSD, late.Used().CostUSD}, [2]*float64{})
	equal(t, *priced.Used().CostUSD, 4)
}

func TestAWordToGoOnThatIsHeldIsToldOnce(t *testing.T) {
	for _, stage := range []mailbox.Delivery{mailbox.Queued, mailbox.Unconfirmed} {
		s := newScene()
		a := s.agent("a", "")
		s.fail(a, overloaded)
		s.pass(30 * time.Second)
		s.deliver(a, mailbox.Sending)
		s.Deliver(s.now, as(a.child), s.Unread(as(a.child))[0].ID, stage, "a line is half typed")
		s.pass(2 * time.Minute)
		s.pass(3 * time.Hour)
		equal(t, s.told(person, "has not taken the word to go on after its error: a line is half typed"), 1)
		equal(t, must(s.Why(s.now, person.Herd, "a")).Remedy, "shepherd open a")
	}
}

func TestAKilledAgentKeepsItsErrorAndNotItsFrame(t *testing.T) {
	s := newScene()
	a := s.agent("a", "")
	s.SetActivity(s.now, a.Child, Activity{Response: "Half done."})
	s.fail(a, badKey)
	s.Exited(s.now, a.Child, Exit{Code: 137, Signal: "SIGKILL", Tail: "? for shortcuts"})
	equal(t, [2]string{a.Result, a.child.LastError()}, [2]string{"Half done.", badKey})
}

func TestAnAgentGetsOneTryAfterALongAbsenceOfTheDaemon(t *testing.T) {
	s := newScene()
	a := s.agent("a", "")
	s.fail(a, "usage limit; try again in 1 hour")
	s.pass(13 * time.Hour)
	equal(t, [2]bool{s.toldToGoOn(a), s.NeedsPerson(a.child)}, [2]bool{true, false})
}

func TestAResetThatComesAfterTheReportCounts(t *testing.T) {
	s := newScene()
	a := s.agent("a", "")
	s.fail(a, overloaded)
	s.SetActivity(s.now, a.Child, Activity{Error: overloaded, ResetsAt: s.now.Add(3 * time.Hour)})
	equal(t, a.RetryAt().Sub(s.now), 3*time.Hour)
}

func TestAnExactResetReplacesOneThatTheTextRoundedDown(t *testing.T) {
	for text, margin := range map[string]time.Duration{"You've hit your 5-hour limit · resets ": ownRetryMargin, "usage limit; try again at ": 0} {
		s := newScene()
		a := s.agent("a", "")
		reset := s.now.Add(time.Hour).Truncate(time.Minute).Add(45 * time.Second).UTC()
		text += reset.Format("3:04pm (MST)")
		s.fail(a, text)
		equal(t, a.RetryAt().Sub(reset), margin-45*time.Second)
		s.SetActivity(s.now, a.Child, Activity{Error: text, ResetsAt: reset})
		equal(t, a.RetryAt().Sub(reset), margin)
	}
}

func TestAnExactResetCountsWhateverTheTextMadeOfIt(t *testing.T) {
	for text, ahead := range map[string]time.Duration{
		"You've hit your weekly limit · resets Jan 2, 12:05pm (UTC)": 9*time.Hour + 59*time.Second,
		"You've hit your 5-hour limit · resets 3:04am (UTC)":         20 * time.Second, // that minute has begun
	} {
		s := newScene()
		a := s.agent("a", "")
		reset := s.now.Add(ahead)
		s.fail(a, text)
		for range 2 {
			s.pass(time.Second)
			s.SetActivity(s.now, a.Child, Activity{Error: text, ResetsAt: reset})
			equal(t, a.RetryAt().Sub(reset), ownRetryMargin)
		}
	}
}

func TestAPassingErrorWhileWaitingForAReplyCallsNobody(t *testing.T) {
	s := newScene()
	a := s.agent("a", "")
	must(s.Ask(s.now, as(a.child), Letter{To: "parent", Text: "which?"}, Terms{}))
	s.fail(a, overloaded)
	s.pass(time.Minute)
	equal(t, s.told(person, "stopped on an error"), 0)
}

func TestADialogDuringALimitKeepsTheAccountHeld(t *testing.T) {
	s := newScene()
	a := s.agent("a", "")
	s.fail(a, "usage limit; try again in 1 hour")
	b := s.agent("b", "")
	s.report(a, NeedsInput, "", "Upgrade?")
	equal(t, b.State, Queued)
}

func TestWorkInTheBackgroundHoldsAPlaceForAWhile(t *testing.T) {
	s := newScene()
	s.Configure(s.now, Herd{Name: person.Herd, MaxRunning: 1})
	a, b := s.agent("a", ""), s.agent("b", "")
	s.Observe(s.now, a.Child, 1, Report{Seq: 9, State: Idle, Kind: "background", Turns: 1, TurnEnd: "idle"})
	s.pass(lingerLimit - time.Second)
	equal(t, b.State, Queued)
	s.pass(time.Hour)
	equal(t, b.State, Created)
	equal(t, [2]int{s.told(person, "in the background"), len(s.Unread(as(a.child)))}, [2]int{1, 0})
}

func TestACostThatIsStatedLateBelongsToNoneOfSeveralTasks(t *testing.T) {
	s := newScene()
	c := s.agent("a", "").child
	s.SetActivity(s.now, c.ID, Activity{Tokens: new(10), CostUSD: new(1.0)})
	first, second := &Task{child: c, ID: "first"}, &Task{child: c, ID: "second"}
	s.startMeter(first)
	s.SetActivity(s.now, c.ID, Activity{Tokens: new(20), CostUSD: new(1.0), Unpriced: true})
	equal(t, first.Used().CostUSD, nil)
	s.startMeter(second)
	s.SetActivity(s.now, c.ID, Activity{Tokens: new(30), CostUSD: new(3.0)})
	equal(t, second.Used().CostUSD, nil)
}
