package tasks

import (
	"flag"
	"maps"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"shepherd/mailbox"
)

const testMaxChecks = 2

func TestRulesHoldThroughChecksAndLandings(t *testing.T) {
	// Its runs are the slower, so by default it makes fewer.
	if checks := flag.Lookup("rapid.checks").Value; checks.String() == defaultChecks {
		_ = checks.Set("150")
		t.Cleanup(func() { _ = checks.Set(defaultChecks) })
	}
	rapid.Check(t, func(t *rapid.T) {
		w := explore(t, (*world).stepCommands, "launch", "start", "start", "work", "work", "work", "inspect", "inspect", "verdict", "verdict", "verdict", "land")
		w.windUp(t)
	})
}

// mostlyPerson is the person three times in four, as few others may land or accept.
func (w *world) mostlyPerson(t *rapid.T) Caller {
	if rarely(t) {
		return w.anyone(t)
	}
	return Caller{Herd: "default", Party: Person}
}

func landSpec(t *rapid.T) *LandSpec {
	return &LandSpec{Repository: "/repo", Into: pick(t, []string{"main", "main", "next"}), Check: pick(t, []string{"", "project"})}
}

func (w *world) checkedSpec(t *rapid.T) TaskSpec {
	spec := w.taskSpec(t)
	spec.CheckAttempts, spec.MaxChecks = 2, testMaxChecks
	if spec.CheckCommand = pick(t, []string{"", "own"}); spec.CheckCommand == "" {
		spec.NoCheck = rarely(t)
	}
	if coin(t) {
		spec.Land = landSpec(t)
	}
	return spec
}

func anyWork(t *rapid.T) Work {
	tree := pick(t, []string{"one", "two", "base", ""})
	return Work{Tree: tree, Empty: tree == "base"}
}

func (w *world) stepsUnderWay() []*Task {
	return filter(w.open, func(task *Task) bool { return task.Step != nil && task.Step.Run != 0 })
}

func (w *world) unstarted() []*Child {
	return filter(w.live, func(c *Child) bool { return c.Admitted && !c.Started })
}

func (w *world) makeWorktree(c *Child) {
	w.SetWorktree(c.ID, Worktree{Path: "/trees/" + c.Name, Repository: "/repo", Target: "main"})
}

// inspect does what the daemon's finisher does for a child.
func (w *world) inspect(id string, work Work) {
	c, over := w.Child(id), w.Uninspected(id)
	last := c.Untidy() && !slices.ContainsFunc(c.open, func(task *Task) bool { return task.Claimed == nil || task.asksForStep() || task.CheckIfEdited != "" })
	if w.Looked(id, work); last && !c.Replaced() && (c.Retiring || work.Empty) {
		w.RemovedWorktree(id)
	}
	for _, task := range over {
		w.Inspected(id, []string{task.ID}, "some changes", false)
	}
	w.Inspected(id, nil, "", last)
	for _, task := range over {
		w.Finish(w.now, task.ID)
	}
}

func (w *world) endStep(task *Task, v Verdict) {
	if v.Passed && task.Step.Command != "" {
		w.history.passed[task.ID], v.Checked = true, true
	}
	if v.Passed && task.Phase() == Landing {
		v.Commit, v.Summary = "commit", "landed"
	}
	w.StepEnded(w.now, task.ID, task.Step.Run, v)
}

// work has a child take its mail, finish the task in hand, and end its turn.
func (w *world) work(c *Child) {
	for _, m := range slices.Clone(w.Unread(as(c))) {
		w.Deliver(w.now, as(c), m.ID, mailbox.Delivered, "")
	}
	task := w.current(c)
	if task != nil && task.Claimed == nil {
		if w.history.earned[task.ID] = true; task.ByExit {
			w.Exited(w.now, c.ID, Exit{})
		} else {
			_, _ = w.Done(w.now, as(c), Completion{State: Completed, Force: true})
		}
	}
	if c.State != Idle {
		w.Observe(w.now, c.ID, c.PID, Report{Seq: c.Report.Seq + 1, State: Idle, Turns: c.Report.Turns + 1, TurnEnd: "done"})
	}
}

// stepCommands are those of a home in which every child has a worktree.
func (w *world) stepCommands() map[string]func(*rapid.T) error {
	commands := w.commands()
	for _, name := range []string{"spawn", "run", "worktree", "send", "reply", "leave", "block", "unblock", "collect"} {
		delete(commands, name)
	}
	maps.Copy(commands, map[string]func(*rapid.T) error{
		"launch": func(t *rapid.T) error {
			child := ChildSpec{Name: pick(t, testNames), Profile: Profile{ProjectCheck: pick(t, []string{"", "project"})}}
			spec, caller := w.checkedSpec(t), w.mostlyPerson(t)
			if spec.ByExit = rarely(t); !spec.ByExit {
				child.Harness, child.Typed = "pi", true
			}
			if spec.AtLaunch = spec.ByExit || coin(t); spec.AtLaunch {
				return refusal(w.Run(w.now, caller, child, spec))
			}
			return refusal(w.SpawnWith(w.now, caller, child, spec))
		},
		"delegate": func(t *rapid.T) error {
			return refusal(w.Delegate(w.now, w.mostlyPerson(t), pick(t, w.live).ID, w.checkedSpec(t)))
		},
		"set up": func(t *rapid.T) error {
			c := pick(t, w.unstarted())
			if c.SettingUp {
				w.FailedSetup(w.now, c.ID, Verdict{Interrupted: rarely(t), Reason: "its setup failed"})
			} else {
				w.makeWorktree(c)
				w.BeginSetup(w.now, c.ID)
			}
			return nil
		},
		"start": func(*rapid.T) error {
			for _, c := range w.unstarted() {
				w.makeWorktree(c)
				w.Observe(w.now, c.ID, 1, Report{})
			}
			return nil
		},
		"work": func(t *rapid.T) error {
			w.work(w.running(t))
			return nil
		},
		"inspect": func(t *rapid.T) error {
			work := anyWork(t)
			for _, c := range slices.SortedFunc(slices.Values(decodeAll[Child](w.disk, "child")), childOrder) {
				if c.Untidy() || len(w.Uninspected(c.ID)) > 0 {
					w.inspect(c.ID, work)
				}
			}
			return nil
		},
		"verdict": func(t *rapid.T) error {
			task := pick(t, w.stepsUnderWay())
			verdicts := []Verdict{{Passed: true}, {Code: codeCheckFailed}, {Interrupted: true}, {Code: "start_failed"}}
			if task.Phase() == Landing {
				verdicts = append(verdicts, Verdict{Code: codeConflict}, Verdict{Interrupted: true})
			}
			v := pick(t, verdicts)
			v.Work = anyWork(t)
			w.endStep(task, v)
			return nil
		},
		"land": func(t *rapid.T) error {
			order := LandOrder{Child: w.anyChild(t).ID, Task: TaskSpec{Land: landSpec(t), CheckAttempts: 2, MaxChecks: testMaxChecks, NoCheck: rarely(t)}}
			order.Task.Land.Keep, order.Task.Land.RebaseOnly = rarely(t), rarely(t)
			return refusal(w.Land(w.now, w.mostlyPerson(t), []LandOrder{order}))
		},
		"accept": func(t *rapid.T) error {
			caller, c, noCheck := w.mostlyPerson(t), pick(t, w.open).child, coin(t)
			task, err := w.Accept(w.now, caller, c.ID, "", noCheck)
			if err == nil && (caller.Party == c.ID || noCheck && caller.Party != Person) {
				t.Fatalf("%v accepted %+v", caller, task)
			} else if err == nil {
				w.history.earned[task.ID] = true
			}
			return err
		},
		"cancel a step": func(t *rapid.T) error {
			task := pick(t, filter(w.open, func(task *Task) bool { return task.Step != nil }))
			w.history.stopped[task.ID] = true
			return refusal(w.Cancel(w.now, Caller{Herd: task.Herd, Party: Person}, []string{task.ID}))
		},
		"mend": func(t *rapid.T) error {
			task := pick(t, filter(w.open, (*Task).AwaitsResume))
			w.mend(task)
			return nil
		},
		"conflict": func(t *rapid.T) error {
			c := pick(t, w.live)
			w.SetConflicts(w.now, c.ID, []Conflict{{With: "sibling", Files: []string{"file"}, Sibling: pick(t, w.Siblings(c)).ID}})
			return nil
		},
	})
	return commands
}

func (w *world) mend(task *Task) {
	if _, err := w.Rerun(w.now, Caller{Herd: task.Herd, Party: task.child.Parent}, RerunSpec{Mend: task.ID}); err != nil {
		w.CannotMend(w.now, task.ID, err.Error())
	}
}

// windUp has every child and step do its part, after which no task may be left.
func (w *world) windUp(t *rapid.T) {
	for _, herd := range w.Herds() {
		_ = w.Steer(w.now, Caller{Herd: herd, Party: Person}, Steering{Paused: new(false)})
	}
	for range 4 * (len(w.open) + 2) {
		for _, c := range w.unstarted() {
			w.makeWorktree(c)
			w.Observe(w.now, c.ID, 1, Report{})
		}
		for _, c := range slices.Clone(w.live) {
			if c.Closing {
				w.Exited(w.now, c.ID, Exit{Code: 1})
			} else if c.Started {
				w.work(c)
			}
		}
		for _, c := range w.allChildren() {
			if c.Untidy() && c.OpenTask() == nil || len(w.Uninspected(c.ID)) > 0 {
				w.inspect(c.ID, Work{Tree: "last"})
			}
		}
		for _, task := range filter(w.open, (*Task).AwaitsResume) {
			w.mend(task)
		}
		for _, task := range w.stepsUnderWay() {
			w.endStep(task, Verdict{Passed: !task.Step.Undo})
		}
		w.now = w.now.Add(time.Second)
		w.Tick(w.now)
		w.save(t)
	}
	w.checkRules(t)
	for _, task := range w.allTasks() {
		if !task.Final() {
			t.Fatalf("it never ends (%s): %s of %s", w.Hold(task), encode(task), encode(task.child))
		}
	}
}

func (w *world) checkSteps(t *rapid.T) {
	checks, landings := 0, map[string]int{}
	for _, task := range w.stepsUnderWay() {
		// One that was cut off starts again at once, whatever the limit.
		if task.Step.Command != "" && task.Step.Interruptions == 0 {
			checks++
		}
		if task.Phase() == Landing {
			if landings[task.Land.Into]++; landings[task.Land.Into] > 1 {
				t.Fatalf("two landings run on %s", task.Land.Into)
			}
		}
	}
	if checks > testMaxChecks {
		t.Fatalf("%d checks run", checks)
	}
	for _, task := range w.allTasks() {
		step, passed := task.Step, w.history.passed[task.ID]
		for rule, holds := range map[string]bool{
			"it has a step only once it has an outcome to give": step == nil || task.Claimed != nil && task.Claimed.State == Completed,
			"it completes only after its check":                 task.State != Completed || task.CheckCommand == "" || passed,
			"it lands only after the landing's check":           !w.history.landed[task.ID] || task.Land.Check == "" || passed,
			"it completes only after its landing":               task.State != Completed || task.Land == nil || task.onlyLands() || task.Landed != "",
			"a pass was earned":                                 task.Check == nil || !task.Check.Passed || passed,
			"it is mended only so often":                        task.Mendings <= task.attempts(),
			"no landing comes between the runs of another":      step == nil || step.Phase != Landing || step.Interruptions == 0 || step.Run != 0 || step.Mend != nil,
		} {
			if !holds {
				t.Fatalf("broken: %s: %s", rule, encode(task))
			}
		}
	}
}
