package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"go.etcd.io/bbolt"

	"shepherd/internal/launch"
	"shepherd/internal/launch/agentdef"
	"shepherd/tasks"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func opened(t *testing.T, path string) *Store {
	t.Helper()
	s, err := Open(path)
	check(t, err)
	s.db.NoSync = true
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func fresh(t *testing.T) *Store { return opened(t, filepath.Join(t.TempDir(), "state.db")) }

// oneRun is the batch of a run command.
func oneRun(t *testing.T) Batch {
	registry := tasks.New(tasks.Records{})
	task, err := registry.Run(time.Unix(1, 0).UTC(), tasks.Caller{Herd: "default", Party: tasks.Person}, tasks.ChildSpec{Name: "job"}, tasks.TaskSpec{Text: "work"})
	check(t, err)
	return Batch{
		Changes: registry.Flush(), Request: "request", Answer: json.RawMessage(`"answer"`),
		Plans: map[string]launch.Plan{task.Child: {Request: launch.Request{Command: launch.Words{"not UTF-8 \xff", ""}, Role: &agentdef.Role{Tools: []string{}}}}},
	}
}

func TestCommitIsReadBackAndForgotten(t *testing.T) {
	s, batch := fresh(t), oneRun(t)
	child := batch.Children[0].ID
	check(t, s.Commit(batch))
	check(t, s.Close())

	s = opened(t, s.path)
	records, err := s.All()
	check(t, err)
	batch.Salt = records.Salt
	got, _ := json.Marshal(records)
	if want, _ := json.Marshal(batch.Records); string(got) != string(want) {
		t.Errorf("read %s, wrote %s", got, want)
	}
	if plan, err := s.Plan(child); err != nil || !reflect.DeepEqual(plan, batch.Plans[child]) {
		t.Errorf("the plan is %+v, %v", plan, err)
	}

	check(t, s.Commit(Batch{Changes: tasks.Changes{Forgotten: []string{child, batch.Tasks[0].ID}}}))
	records, err = s.All()
	check(t, err)
	if _, err := s.Plan(child); err == nil || len(records.Children)+len(records.Tasks) > 0 {
		t.Errorf("not forgotten: %+v, %v", records, err)
	}
}

func TestFailedCommitLeavesNothing(t *testing.T) {
	s, batch := fresh(t), oneRun(t)
	batch.Events = append(batch.Events, tasks.Event{Herd: ""})
	if s.Commit(batch) == nil {
		t.Fatal("an event of no herd was stored")
	}
	records, err := s.All()
	check(t, err)
	events, _ := s.Events("default", 0)
	if answer, _ := s.Answer(batch.Request); len(records.Children)+len(events)+len(answer) > 0 {
		t.Errorf("it left %+v, %v and %s", records, events, answer)
	}
}

func TestEventsAreNumberedByHerdAndPruned(t *testing.T) {
	s := fresh(t)
	events := []tasks.Event{{Herd: "quiet"}}
	for range eventBatch {
		events = append(events, tasks.Event{Herd: "busy"})
	}
	const commits = keptEvents/eventBatch + 1
	for range commits {
		check(t, s.Commit(Batch{Changes: tasks.Changes{Events: events}}))
	}
	for _, test := range []struct {
		herd               string
		since, first, size uint64
	}{{"busy", 0, eventBatch + 1, eventBatch}, {"busy", commits*eventBatch - 1, commits * eventBatch, 1}, {"quiet", 0, 1, commits}} {
		got, err := s.Events(test.herd, test.since)
		check(t, err)
		if uint64(len(got)) != test.size || got[0].Seq != test.first || got[len(got)-1].Seq != test.first+test.size-1 {
			t.Errorf("%+v: %d events", test, len(got))
		}
	}
}

func TestABatchOfMoreEventsThanAreKeptLeavesItsLatest(t *testing.T) {
	s := fresh(t)
	for _, size := range []int{5, keptEvents + 10} {
		check(t, s.Commit(Batch{Changes: tasks.Changes{Events: slices.Repeat([]tasks.Event{{Herd: "busy"}}, size)}}))
	}
	got, err := s.Events("busy", 0)
	check(t, err)
	if got[0].Seq != 16 || got[len(got)-1].Seq != 15+eventBatch {
		t.Errorf("the first events are %d to %d", got[0].Seq, got[len(got)-1].Seq)
	}
}

func TestLatestAnswersAreKeptWhenTheClockRunsBackwards(t *testing.T) {
	s := fresh(t)
	const total = 3*keptAnswers + 50
	id := func(i int) string { return fmt.Sprintf("%06d", total-i) }
	for from := 0; from < total; from += 50 {
		check(t, s.update(func(tx *bbolt.Tx) (err error) {
			for i := from; i < from+50 && err == nil; i++ {
				err = rememberAnswer(tx, id(i), json.RawMessage(id(i)))
			}
			return err
		}))
	}
	for i := total - keptAnswers; i < total; i++ {
		if answer, err := s.Answer(id(i)); err != nil || string(answer) != id(i) {
			t.Fatalf("the answer to %s is %s, %v", id(i), answer, err)
		}
	}
	check(t, s.view(func(tx *bbolt.Tx) error {
		if kept := answersBucket.in(tx).Stats().KeyN; kept > 2*keptAnswers {
			t.Errorf("%d answers are kept", kept)
		}
		return nil
	}))
}

func TestTaskWithoutItsChildIsDamage(t *testing.T) {
	s, batch := fresh(t), oneRun(t)
	batch.Children = nil
	check(t, s.Commit(batch))
	check(t, s.Close())
	if err := Check(s.path); err == nil || !strings.Contains(err.Error(), "damaged (the child of") {
		t.Errorf("Check says %v", err)
	}
}

func TestDeletedFileTakesNoWrite(t *testing.T) {
	s := fresh(t)
	check(t, os.Remove(s.path))
	if err := s.Commit(oneRun(t)); !errors.Is(err, ErrGone) {
		t.Errorf("Commit says %v", err)
	}
}
