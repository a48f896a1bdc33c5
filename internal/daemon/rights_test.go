package daemon

import (
	"encoding/json"
	"strings"
	"testing"

	"shepherd/internal/wire"
	"shepherd/pane"
	"shepherd/tasks"
)

func TestAFieldThatTheDaemonDoesNotKnowIsRefused(t *testing.T) {
	s := newStage(t)
	newer := s.with(func(r *wire.Request) { r.Body = json.RawMessage(`{"all":true,"except":["precious"]}`) })
	refused(newer, wire.Clear, wire.ClearRequest{}, "the daemon is older")
}

func TestAChildRerunsOnlyWhatIsBelowIt(t *testing.T) {
	s := newStage(t)
	meddler := s.by(s.run("meddler", lasting).id)
	s.ran("tests", 1)
	s.run("server", lasting).exit(pane.Exit{})
	s.until("server", wire.Child.Ended)
	s.run("lost").exit(pane.Exit{Evicted: true})
	s.wait("lost")
	refused(meddler, wire.Retry, again("tests"), "a child may retry only what is below it")
	refused(meddler, wire.Resume, again("tests"), "a child may resume only")
	refused(meddler, wire.Resume, again("server"), "a child may resume only")
	equal(s, len(do(meddler, wire.Resume, wire.RerunRequest{Selection: wire.Selection{All: true}}).Children), 0)
	refused(meddler, wire.Permit, wire.PermitRequest{Act: tasks.Type, Child: s.status("server").ID}, "a child may type in only")
	refused(meddler, wire.Permit, wire.PermitRequest{Act: tasks.Trust}, "a child cannot trust")

	// Its retry leaves the person's blocked task to the person.
	own := meddler.run("own")
	s.run("ship", after("own"))
	own.exit(pane.Exit{Code: 1})
	s.wait("ship")
	tooDeep := again("own")
	tooDeep.MaxDepth = 1
	refused(meddler, wire.Retry, tooDeep, "nested 1 deep")
	refused(meddler, wire.Resume, tooDeep, "nested 1 deep")
	equal(s, len(do(meddler, wire.Retry, again("own")).Tasks), 1)
}

func TestAClearedFailureHoldsItsDependantBackOnEveryRoute(t *testing.T) {
	for name, clearing := range map[string][]int{"no retry": {0}, "the first try first": {0, 1}, "the retry first": {1, 0}} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t)
			tries := []string{s.ran("tests", 1).ID}
			if len(clearing) > 1 {
				s.host.child(do(s, wire.Retry, again("tests")).Children[0].ID).exit(pane.Exit{Code: 1})
				tries = append(tries, s.wait("tests").ID)
			}
			s.run("ship", after(tries[0]))
			for _, try := range clearing {
				do(s, wire.Clear, wire.ClearRequest{Selection: selection(tries[try])})
			}
			refused(s, wire.Retry, again("ship"), "was cleared")
			refused(s, wire.Resume, again("ship"), "was cleared")
		})
	}
}

func TestARetryFollowsTheNewestAttempt(t *testing.T) {
	s := newStage(t)
	first := s.ran("build", 1)
	s.run("ship", after("build"))
	for range 2 {
		reran := do(s, wire.Retry, again(first.ID))
		equal(s, len(reran.Tasks), 2)
		refused(s, wire.Retry, again(first.ID), "still running")
		s.host.child(reran.Children[0].ID).exit(pane.Exit{Code: 1})
		s.wait("ship")
	}
}

func TestATaskThatWaitsForAnotherChildHoldsNoPlace(t *testing.T) {
	s := newStage(t)
	one := func(q *wire.LaunchRequest) { q.Limits = wire.Limits{MaxRunning: 1, Queues: true} }
	client, server := s.run("client", one), s.run("server", one)
	do(s.by(client.id), wire.AwaitState, wire.StateRequest{Child: server.id, States: []tasks.ProcessState{tasks.Working}})
}

func TestAScriptThatComesBackMakesItsOwnSubtasksAgain(t *testing.T) {
	s := newStage(t)
	script, shell := s.run("script"), s.run("shell", lasting)
	awaited := func(q *wire.LaunchRequest) { q.Task.Urgent = true }
	subtask := s.by(script.id).run("subtask", awaited)
	for _, holder := range []*fakeChild{
		script, shell, subtask, s.by(subtask.id).run("nested"), s.by(shell.id).run("awaited", awaited), s.by(shell.id).run("started"),
	} {
		holder.exit(pane.Exit{Evicted: true})
		s.until(holder.id, wire.Child.Ended)
	}
	all := wire.RerunRequest{Selection: wire.Selection{All: true}}
	reran := do(s, wire.Resume, all)
	var names []string
	for _, child := range reran.Children {
		names = append(names, child.Name)
	}
	equal(s, strings.Join(names, " "), "shell script started")
	equal(s, reran.Notes[0], "subtask's task is left to script, which made it and starts again")
	equal(s, len(do(s, wire.Resume, all).Children), 0)
}

func TestResumeSaysWhenItTakesANameForText(t *testing.T) {
	s := newStage(t)
	s.run("web", lasting)
	s.run("worker", lasting)
	do(s, wire.Close, selection("web", "worker"))
	request := again("web")
	request.Task.Text = "worker"
	equal(s, strings.HasPrefix(do(s, wire.Resume, request).Notes[0], `"worker" was taken as the text of a task for web`), true)
}

func TestAChildSettlesCollectsAndCancelsOnlyItsOwn(t *testing.T) {
	simulate(t, func(s *stage) {
		over, meddler := s.ran("over", 0), s.by(s.run("meddler").id)
		refused(meddler, wire.Done, tasks.Completion{Task: over.ID, State: tasks.Completed}, "a child settles only its own")
		do(meddler, wire.Collect, refs(over.ID))
		do(s.inHerd("other"), wire.Collect, refs(over.ID))
		equal(s, s.wait("over").Collected, false)
		refused(meddler, wire.Permit, wire.PermitRequest{Act: tasks.Type}, "name a child")
		s.host.hold("end")
		open(meddler, wire.Cancel, refs("meddler")).answer()
	})
}
